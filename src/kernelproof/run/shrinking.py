"""Makes a failure as small as it can be while it stays the same failure."""

import time
from dataclasses import replace

from ..core.predicates import Predicate, matches
from ..core.trial import Trial
from ..generate.draws import redraw, shrink
from ..generate.plan import Draws
from ..generate.trim import trim
from ..judge.evidence import completed
from ..judge.solved import SolvedTrial
from ..operators.traits import traits_of
from .examiner import Examiner
from .record import Record
from .settings import Settings

_HYPOTHESIS_SHARE = 0.7
"""Of the time for shrinking."""


def recall(record: Record) -> Trial:
    assert record.origin is not None
    return record.origin if isinstance(record.origin, Trial) else redraw(record.origin, record.id)


def smallest(
    examiner: Examiner, settings: Settings, record: Record, avoid: list[Predicate], seconds: float
) -> tuple[Trial, Record]:
    """The smallest trial that fares as `record` did, and its record with the evidence."""

    def fails(trial: Trial) -> bool:
        traits = traits_of(trial)
        if any(matches(where, traits) for where in avoid):
            return False
        return _outcome(examiner.record(trial, trial)) == _outcome(record)

    end = time.monotonic() + seconds
    with examiner.persisting():
        if seconds > 0 and isinstance(record.origin, Draws):
            trial = shrink(record.origin, record.id, fails, seconds * _HYPOTHESIS_SHARE)
        else:
            trial = recall(record)
        # A model fixes dimensions and constants, which trimming would not keep.
        trial = trial if settings.models else trim(trial, fails, end)
    if record.finding.symptom.startswith("hang"):
        evidence = completed((), SolvedTrial(trial), settings.target.is_ours)
        finding = replace(record.finding, evidence=evidence)
        return trial, Record(trial.id, traits_of(trial), 0, finding, record.base)
    examined = examiner.examine(trial)
    if _outcome(examined) == _outcome(record):
        return trial, examined
    message = f"{record.finding.message}\nIt does not do so on every run."
    return recall(record), replace(record, finding=replace(record.finding, message=message))


def _outcome(record: Record) -> object:
    base = record.base and (record.base.verdict, record.base.symptom)
    return record.verdict, record.finding.symptom, base
