"""What became of one trial."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..core.predicates import Traits, matches
from ..core.results import Fault, Verdict, Vote
from ..core.trial import Trial
from ..generate.plan import Draws
from ..judge.finding import Finding

OF_DEATH = " later"


@dataclass(frozen=True)
class Death:
    finding: Finding
    history: list[Trial]
    """What the process had been given, up to the trial that it died on."""


@dataclass(slots=True)
class Record:
    id: str
    traits: Traits
    size: int
    finding: Finding
    base: Finding | None = None
    """Under the gate, the base's finding."""
    has_house_bound: bool = False
    """Under the gate: whether our own kernels are held to a tighter bound here than other targets."""
    vote: Vote | None = None
    oracle: Finding | None = None
    """What onnxruntime got wrong, if it disagreed."""
    text: str = ""
    """The case as text, where it neither passed nor failed."""
    origin: Draws | Trial | None = field(default=None, repr=False)
    """The trial, or the draws that give it again."""
    redrawn: list[Draws] = field(default_factory=list, repr=False)
    """Later draws that gave the same trial."""
    death: Death | None = field(default=None, repr=False)
    """The process died on this trial, and `finding` is that of a fresh one, which did not."""
    base_died: bool = False
    """Under the gate, the same of the base."""
    drawn_id: str = ""
    """The trial's, if it has one."""
    layouts: tuple[str, ...] = ()
    """Those that the target was given, in words."""
    claimed: tuple[Sequence[str], Sequence[str]] = ((), ())
    """Under the gate, if both sides ran it: all that the target and the base say they take of such a case."""

    @property
    def case_id(self) -> str:
        """Of the trial that was run. The record of a death has that of its victim, and a word more."""
        return self.id.removesuffix(OF_DEATH)

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict

    def is_part_of(self, fault: Fault) -> bool:
        is_alike = self.finding.symptom == fault.symptom and fault.cause in ("", *self.finding.causes)
        return is_alike and matches(fault.where, self.traits)

    @property
    def nodes(self) -> tuple[str, ...]:
        return self.origin.nodes if isinstance(self.origin, Draws) else ()
