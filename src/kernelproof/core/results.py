"""The content of `results.json`. A field that is marked transient stays out of the file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .case import Array
from .coverage import Coverage, ModelCoverage
from .harm import HARMS, Harm, harm_of
from .predicates import Predicate, Traits
from .shard import Shard
from .trial import Trial

FORMAT_VERSION = 1
TRANSIENT = {"transient": True}

Verdict = Literal["passed", "failed", "declined", "disputed", "known", "not run"]
VERDICTS: tuple[Verdict, ...] = ("passed", "failed", "declined", "disputed", "known", "not run")
JUDGED: tuple[Verdict, ...] = ("passed", "failed", "known")
Vote = Literal["agreed", "known fault", "disagreed", "abstained"]
"""onnxruntime against the reference."""
SHARE_BINS = 10


def _derived(compute: Callable[[Any], object]) -> Any:
    """A property that is also a field, so that it is stored."""
    return field(init=False, compare=False, default=property(compute))


@dataclass
class Evidence:
    """What each party computed for one output of one case. Whatever is absent or does not apply is None."""

    expected: Array | None = None
    low: Array | None = None
    high: Array | None = None
    """`low` and `high` bound each element; None where bits must match."""
    got: Array | None = None
    """It may differ from `expected` in shape or dtype, and then `wrong` is None."""
    wrong: NDArray[np.bool_] | None = None
    unwritten: NDArray[np.bool_] | None = None
    oracle: Array | None = None
    oracle_wrong: NDArray[np.bool_] | None = None
    oracle_note: str = ""
    """Why onnxruntime did not vote, or the known fault that it showed."""
    name: str = ""
    """The output's, where the case has several."""

    @property
    def is_wrong(self) -> bool:
        got, expected = self.got, self.expected
        if (
            got is not None
            and expected is not None
            and (got.shape, got.dtype) != (expected.shape, expected.dtype)
        ):
            return True
        return any(mask is not None and mask.any() for mask in (self.wrong, self.unwritten))


@dataclass(frozen=True)
class Kinship:
    """What an operator's record says of a fault, by which it is merged with others."""

    family: str
    first_sibling: str
    """The first operator of the family that is described by the same code."""
    has_general_defect: bool
    """Whether the witness is invalid by its signature alone."""
    traits: Traits
    """The witness's."""


@dataclass
class Fault:
    """Failures that have one cause, as far as their symptoms and traits show."""

    id: str
    op: str
    check: str
    verdict: Literal["failed", "known"]
    symptom: str
    count: int
    where: Predicate
    case: str
    """The smallest case, as text."""
    message: str
    """What went wrong on it: count and place of wrong elements, got, expected and allowed."""
    command: str = ""
    """Reproduces it; quoted for a POSIX shell."""
    folder: str = ""
    """The saved case, relative to the output folder."""
    reason: str = ""
    """From the known-faults file."""
    nodes: list[str] = field(default_factory=list)
    """The nodes of the user's model that it concerns."""
    witness: Trial | None = field(default=None, metadata=TRANSIENT)
    evidence: tuple[Evidence, ...] = field(default=(), metadata=TRANSIENT)
    """For each output."""
    harm: Harm = _derived(lambda fault: harm_of(fault.symptom, fault.check))  # noqa: RUF009
    diagnosis: str = ""
    """What the data shows of the cause, in a sentence."""
    cause: str = ""
    """The name of the way in which values are lost, where the wrong ones show it."""
    erratic: bool = False
    """Whether one case has gone in different ways from run to run."""
    is_echo: bool = field(default=False, metadata=TRANSIENT)
    """A fault under capture or rejection that plain runs of valid cases show too."""
    other_causes: tuple[str, ...] = field(default=(), metadata=TRANSIENT)
    """Those that would account for all its failures as well."""
    notes: list[str] = field(default_factory=list)
    """Doubts about the smallest case, such as that shrinking was cut short."""
    repro: str = ""
    """The script that shows it without kernelproof, relative to the output folder."""
    also: "list[Fault]" = field(default_factory=list)
    """The same fault under other checks and operators. Their sections do not list it again."""
    kinship: Kinship | None = field(default=None, metadata=TRANSIENT)
    """Filled in for another process, which may not know the operator."""

    @property
    def places(self) -> "list[Fault]":
        return [self, *self.also]

    @property
    def total(self) -> int:
        """The cases that hit it, in all its places."""
        return sum(place.count for place in self.places)

    @property
    def ops(self) -> list[str]:
        return list(dict.fromkeys(place.op for place in self.places))


def by_harm(faults: Iterable[Fault]) -> list[Fault]:
    """The gravest first; then wrong shapes before wrong values, and the commonest first."""
    return sorted(
        faults, key=lambda f: (HARMS.index(f.harm), not f.symptom.startswith("wrong shape"), -f.total)
    )


@dataclass
class Cell:
    """The agreement cases of one version, dtype and mode."""

    version: int
    role: str
    """Whose dtype: `dtype` is the main one; others are `indices_dtype`, `grid_dtype` and the like."""
    dtype: str
    mode: str
    counts: dict[Verdict, int]
    """Empty when the profile drew no case for the cell."""
    state: str = ""
    """What the cases show of it: a verdict, or `not judged`. Empty where none was drawn."""
    note: str = ""
    """Why the state is not simply the gravest verdict."""
    reasons: list[tuple[int, int]] = field(default_factory=list, compare=False)
    """Positions in the section's `reasons`, each with its number of cases here."""
    symptoms: dict[str, int] = field(default_factory=dict)
    """Of the failed and known cases."""

    def __post_init__(self) -> None:
        self.state = self.state or gravest(self.counts)


def gravest(counts: Mapping[Verdict, int]) -> str:
    """The verdict that stands for several cases: passed only when all of them passed."""
    order: tuple[Verdict, ...] = ("failed", "known", "disputed", "declined", "not run", "passed")
    return next((verdict for verdict in order if counts.get(verdict)), "")


@dataclass
class Reason:
    """Why cases were declined, disputed or not run."""

    verdict: Verdict
    text: str
    count: int
    raised: str = ""
    """For a refusal, the exception's type and where it was raised."""
    case: str = ""
    """The smallest of the cases, as text."""
    size: int = field(default=0, metadata=TRANSIENT)
    """That case's."""
    refusal: str = ""
    """The target's message, where it refused a case that is disputed."""

    def __post_init__(self) -> None:
        # It may hold a node's name, which must not begin a line of its own wherever it is printed.
        self.text = " ".join(self.text.split())


@dataclass
class NodeResult:
    """Identical nodes of a user's model."""

    names: list[str]
    counts: dict[Verdict, int]
    judged: bool = False
    """Whether a non-empty output was held to the reference."""


@dataclass
class Section:
    """One check of one operator."""

    op: str
    check: str
    """`agreement`, `capture`, `rejection` or `compile`."""
    counts: dict[Verdict, int] = field(default_factory=dict)
    """Distinct cases by verdict."""
    complete: bool = True
    cases_digest: str = ""
    """A hash of the generated cases' ids: equal digests mean the same cases."""
    reasons: list[Reason] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    merged_into: list[str] = field(default_factory=list)
    """The ids of faults in other sections whose `also` holds the rest of this one's."""
    problems: list[str] = field(default_factory=list)
    """What fails the run without being a fault, such as a stale known entry."""
    warnings: list[str] = field(default_factory=list)
    """What the user should mend, though it fails nothing, such as a loose known entry."""
    graded: int = 0
    """Passed cases in which at least one element of an output was held to the reference."""
    graded_wrong: int = 0
    """The same for failed and known cases."""
    cells: list[Cell] = field(default_factory=list)
    nodes: list[NodeResult] = field(default_factory=list)
    worst_share: float | None = None
    """The worst error of a passed case, as a share of its bound. None where bits must match."""
    loose_share: float = 0
    """Of a passed case's elements, on average: those not graded, or with a bound wider than their value."""
    share_histogram: list[int] = field(default_factory=list)
    """Passed cases by their worst share, in SHARE_BINS equal bins from 0 to 1."""
    votes: dict[Vote, int] = field(default_factory=dict)
    oracle_faults: list[Fault] = field(default_factory=list)
    """Where onnxruntime disagreed outside its known faults. These do not count against the target."""
    launched: list[str] = field(default_factory=list)
    """The kernel entry points that ran."""
    family: str = field(default="", metadata=TRANSIENT)
    """Filled in for another process, which may not know the operator."""

    @property
    def failed(self) -> bool:
        return bool(self.counts.get("failed") or self.problems)


def deciding(sections: list[Section]) -> dict[str, list[Section]]:
    """By operator, the sections that show whether it computes: agreement, or else the other cases."""
    found: dict[str, list[Section]] = {section.op: [] for section in sections}
    agreeing = {section.op for section in sections if section.check == "agreement"}
    for section in sections:
        if section.check == "agreement" or (section.check != "compile" and section.op not in agreeing):
            found[section.op].append(section)
    return found


def total_counts(sections: list[Section]) -> dict[Verdict, int]:
    """Distinct cases by verdict. Compiled variants are not cases."""
    total: Counter[Verdict] = Counter()
    for section in sections:
        if section.check != "compile":
            total.update(section.counts)
    return {verdict: total[verdict] for verdict in VERDICTS}


def coverage_of(sections: list[Section]) -> Coverage:
    counts, operators = total_counts(sections), deciding(sections)
    cases, judged = sum(counts.values()), sum(counts[verdict] for verdict in JUDGED)
    not_judged = {
        op: ungraded_text(total_counts(own))
        for op, own in operators.items()
        if not any(section.graded or section.graded_wrong for section in own)
    }
    return Coverage(cases, judged, judged / max(cases, 1), len(operators), not_judged)


@dataclass
class RunInfo:
    target: str
    device: str
    device_detail: str
    device_reason: str
    """Why `--device auto` chose it."""
    scope: str
    """What this result does not cover."""
    profile: str
    seed: int
    strict: bool
    sanitize: bool
    versions: dict[str, str]
    started: str
    """ISO 8601."""
    models: list[str] = field(default_factory=list)


def joined_scope(scopes: Iterable[str]) -> str:
    """Each sentence once."""
    sentences = (sentence for scope in scopes for sentence in re.split(r"(?<=\.) ", scope) if sentence)
    return " ".join(dict.fromkeys(sentences))


@dataclass
class Results:
    run: RunInfo
    sections: list[Section]
    complete: bool = True
    seconds: float = 0.0
    problems: list[str] = field(default_factory=list)
    """What fails the run as a whole, such as no agreement case having passed."""
    not_checked: list[str] = field(default_factory=list)
    """The operators and checks that the run left out, in words."""
    coverage: Coverage = _derived(lambda results: coverage_of(results.sections))  # noqa: RUF009
    model_coverage: ModelCoverage | None = None
    shard: Shard | None = None
    """Set if these are the results of one shard."""

    @property
    def verdict(self) -> Literal["passed", "failed", "incomplete"]:
        if not self.complete:
            return "incomplete"
        return "failed" if self.problems or any(section.failed for section in self.sections) else "passed"

    @property
    def counts(self) -> dict[Verdict, int]:
        return total_counts(self.sections)

    @property
    def launched(self) -> list[str]:
        return sorted({entry for section in self.sections for entry in section.launched})

    @property
    def faults(self) -> list[Fault]:
        return by_harm(fault for section in self.sections for fault in section.faults)


def counts_text(counts: Mapping[Verdict, int]) -> str:
    return ", ".join(f"{counts[name]:,} {name}" for name in VERDICTS if counts.get(name)) or "no cases"


def ungraded_text(counts: Mapping[Verdict, int]) -> str:
    """For cases of which none had an element to judge."""
    return counts_text(counts).replace("passed", "passed with an empty output")


def unjudged_notes(sections: list[Section]) -> list[str]:
    """For `not_checked`. Operators whose cases fared alike, such as having none, share a note."""
    alike: dict[str, list[str]] = {}
    for op, fate in coverage_of(sections).not_judged.items():
        alike.setdefault(fate, []).append(op)
    return [f"{', '.join(ops)}: no non-empty output was judged ({fate})" for fate, ops in alike.items()]


def without_numbers(reason: str, op: str = "") -> str:
    """What messages that differ only in sizes, shapes or indices have in common.

    A number that names a dtype or a version stays: `uint4`, `4-bit`, `opset 13`, or one after `op`.
    """
    joined = r"(?:(?: of | is |[ =:-]{1,2})\d+|\(\d+\))"
    named = rf"(?:opsets?|versions?|d?type)(?:_\d+|{joined})|\d+[ -]?bits?"
    named += rf"|{re.escape(op)}{joined}" * bool(op)
    number = r"0x[\da-f]+|(?:dim|axis|input|output|arg)\d+|\d+(?:\.\d+)?(?:e[-+]?\d+)?x?"
    kept = re.sub(
        rf"({named})|{number}|([a-z][a-z\d]*)", lambda found: found[1] or found[2] or " ", reason, flags=re.I
    )
    return re.sub(r" (?=[])}])", "", re.sub(r"[-, ]+", " ", kept))
