"""Judges a sweep of large cases, so that no size goes unchecked because of its case's dtype or version."""

from collections.abc import Iterator

from ..core.case import Case
from ..core.trial import Trial
from ..generate.plan import Draws
from ..generate.sweeps import Goal, Sweep, planned_trials, sweep_cases
from ..judge.finding import Finding
from .examiner import Examiner
from .record import Record


def sweep_records(examiner: Examiner, draws: Draws, sweep: Sweep, vote: bool) -> Iterator[Record]:
    """The planned cases, which every target gets, and then stand-ins for those that this one refused."""
    met: set[Goal] = set()
    refused = False
    for goals, planned in planned_trials(draws.op, sweep, draws.seed, draws.claims):
        yield (record := examiner.record(planned, draws, vote))
        if record.finding.is_refusal:
            refused |= bool(goals)
        else:
            met |= goals

    probes: list[Record] = []

    def runs(case: Case) -> bool:
        trial = Trial("agreement", case)
        probes.append(examiner.record(trial, trial))
        return not probes[-1].finding.is_refusal

    if refused and draws.seeks_stand_ins:
        for _, case in sweep_cases(draws.op, sweep, draws.seed, met, runs):
            trial = Trial("agreement", case)
            yield examiner.record(trial, trial, vote)
        yield from (probe for probe in probes if probe.death)
    elif not (refused or met) and sweep.of != "input":
        finding = Finding("not run", message=f"no case of {draws.op} could be grown to {sweep.text}")
        yield Record(f"{draws.seed:012x}"[:12], {"version": 0}, 0, finding, base=finding, origin=draws)
