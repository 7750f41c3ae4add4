"""Gives each death of a process that did not repeat to the case that caused it."""

from dataclasses import replace

from ...core.predicates import Predicate, matches
from ...core.trial import Trial
from ...judge.finding import UNREPEATED
from ...operators.registry import operator_of
from ...operators.traits import traits_of
from ..record import OF_DEATH, Record
from ..visibility import as_seen
from .shrinking import NOT_CONFIRMED, Witness
from .triage import Triage

_MOST_SEARCHES = 6


def blame_deaths(triage: Triage, records: list[Record]) -> list[Record]:
    """A failure for each. From here on, what is like a culprit gets a process that is then ended."""
    deaths = sorted(triage.take_deaths(), key=lambda pair: (len(pair[1].history), pair[0].id))
    culprits: list[tuple[str, Predicate, Witness]] = []
    failures, searches = [], 0
    for victim, death in deaths:
        history = death.history
        witness = next((w for op, where, w in culprits if any(_is_like(t, op, where) for t in history)), None)
        if witness is None and searches < _MOST_SEARCHES:
            triage.progress.status(
                f"{history[-1].case.op}: looking for the cause of a {death.finding.symptom}"
            )
            searches += 1
            if witness := _search(triage, history):
                op, where = operator_of(witness.trial.case).name, triage.damaging(witness, records)
                culprits.append((op, where, witness))
                triage.pool.each("avoid", [(op, where)] if where else [])
        if witness is not None:
            failure = replace(witness.record, id=victim.id + OF_DEATH, origin=witness.trial)
            failure.finding = replace(failure.finding, graded=0)
        else:
            victim.finding.is_erratic = True
            message = f"{death.finding.message}\nNo earlier case was found that makes this repeat."
            finding = replace(death.finding, symptom=UNREPEATED, message=message, is_erratic=True)
            # Chance picks other victims in the base.
            base = finding if any(record.base_died for record in records) else victim.base
            trial = as_seen(history[-1], triage.settings)
            failure = Record(victim.id + OF_DEATH, victim.traits, victim.size, finding, base, origin=trial)
            witness = Witness(trial, failure, (NOT_CONFIRMED,))
        triage.witnesses[failure.id] = witness
        failures.append(failure)
    return failures


def _search(triage: Triage, history: list[Trial]) -> Witness | None:
    culprit = triage.pool.call("culprit", history)
    return triage.shrink(culprit, [], 2 * triage.attempts) if culprit else None


def _is_like(trial: Trial, op: str, where: Predicate) -> bool:
    return operator_of(trial.case).name == op and matches(where, traits_of(trial))
