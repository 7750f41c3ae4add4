"""Makes a failure as small as it can be while it stays the same, and confirms it in a fresh process."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...core.predicates import Predicate, matches
from ...core.results import Evidence
from ...core.sampling import LARGEST_WHOLE
from ...core.trial import Trial
from ...generate.draws import redraw, shrink
from ...generate.plan import Draws
from ...generate.trim import trim
from ...judge.evidence import completed
from ...judge.judge import differs
from ...judge.solved import SolvedTrial
from ...operators.traits import traits_of
from ..examiner import Examiner
from ..record import Record
from ..settings import Settings
from ..visibility import as_seen

_HYPOTHESIS_SHARE, _SHARE_BEFORE_TRIMMING = 0.6, 0.35
_REPEAT_COST, _DEATH_COST, _HANG_COST = 0.2, 10, 150
"""In attempts on a small case."""
CUT_SHORT = "Shrinking was cut short, so a smaller case may show this too."
NOT_CONFIRMED = "This case did not fail so in a fresh process: the fault rests on chance or on earlier cases."


@dataclass(frozen=True)
class Witness:
    trial: Trial
    record: Record
    """With the evidence."""
    notes: tuple[str, ...] = ()


class _OutOfAttempts(BaseException):
    """Not an `Exception`, so that Hypothesis lets it through."""


@dataclass
class _Search:
    """Attempts are counted, and not timed, so that a busy machine finds the same witness."""

    examiner: Examiner
    settings: Settings
    start: Record
    avoid: list[Predicate]
    best: tuple[Trial, Record]
    spent: float = 0
    limit: float = 0
    tried: dict[object, Record] = field(default_factory=dict)

    def fails(self, trial: Trial) -> bool:
        if self.spent >= self.limit:
            raise _OutOfAttempts
        self.spent += _REPEAT_COST
        trial = as_seen(trial, self.settings)
        traits = traits_of(trial)
        if any(matches(where, traits) for where in self.avoid):
            return False
        if (key := (trial.id, trial.parent and trial.parent.id)) not in self.tried:
            self.tried[key] = self.examiner.record(trial, trial)
            self.tried[key].finding.evidence = ()
            self.spent += _cost(trial, self.tried[key])
        if alike := fares_alike(self.start, self.tried[key]):
            self.best = trial, self.tried[key]
        return alike

    def finishes(self, limit: float, step: Callable[[], object]) -> bool:
        self.limit = limit
        with contextlib.suppress(_OutOfAttempts):
            step()
            return True
        return False


def _cost(trial: Trial, record: Record) -> float:
    if record.finding.symptom.startswith(("hang", "exhausted")):
        return _HANG_COST
    judged = min(record.size, LARGEST_WHOLE) / math.prod(trial.case.tile_counts)
    restarts = record.finding.is_death + bool(trial.then)
    return 1 + judged / 20_000 + record.size / 1e6 + _DEATH_COST * restarts


def recall(record: Record) -> Trial:
    assert record.origin is not None
    return record.origin if isinstance(record.origin, Trial) else redraw(record.origin, record.id)


def smallest(
    examiner: Examiner, settings: Settings, record: Record, avoid: list[Predicate], attempts: float
) -> Witness:
    start = as_seen(recall(record), settings)
    search = _Search(examiner, settings, record, avoid, (start, record))
    with examiner.persisting():
        # A model fixes dimensions and constants, which trimming would not keep.
        is_done, trims = True, not settings.models and start.check != "rejection"
        if isinstance(draws := record.origin, Draws):
            share = _SHARE_BEFORE_TRIMMING if trims else _HYPOTHESIS_SHARE
            is_done = search.finishes(attempts * share, lambda: shrink(draws, record.id, search.fails))
        if trims:
            is_done = search.finishes(attempts, lambda: trim(search.best[0], search.fails))
    for trial, seen in {trial.id: (trial, seen) for trial, seen in (search.best, (start, record))}.values():
        if confirmed := _confirmed(examiner, settings, trial, seen):
            return Witness(trial, confirmed, (CUT_SHORT,) * (not is_done or trial.id != search.best[0].id))
    finding = replace(record.finding, is_erratic=True, evidence=_reference_only(start, settings))
    return Witness(start, replace(record, finding=finding), (NOT_CONFIRMED,))


def _confirmed(examiner: Examiner, settings: Settings, trial: Trial, seen: Record) -> Record | None:
    if seen.finding.symptom.startswith("hang"):
        # The examiner has seen it in a fresh process already, and each look takes seconds.
        finding = replace(seen.finding, evidence=_reference_only(trial, settings))
        return Record(trial.id, traits_of(trial), seen.size, finding, seen.base)
    fresh = examiner.examine(trial, fresh=True)
    fresh.finding.is_erratic |= differs(SolvedTrial(trial), seen.finding, fresh.finding)
    return fresh if fares_alike(seen, fresh) else None


def _reference_only(trial: Trial, settings: Settings) -> tuple[Evidence, ...]:
    return completed((), SolvedTrial(trial), settings.target.is_ours)


def fares_alike(first: Record, other: Record) -> bool:
    """`other` may have lost some of the first's causes, but not all, and has gained none."""

    def outcome(record: Record) -> object:
        base = record.base and (record.base.verdict, record.base.symptom)
        return record.verdict, record.finding.symptom, record.finding.is_echo, base

    mine, theirs = set(first.finding.causes), set(other.finding.causes)
    return outcome(first) == outcome(other) and theirs <= mine and bool(theirs) == bool(mine)
