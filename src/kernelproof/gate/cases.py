"""Puts the cases of one check to both sides, and finds those that fare differently."""

from dataclasses import replace

from ..core.gate_results import GateResults
from ..core.results import counts_text
from ..core.trial import Check
from ..run.known.excusing import excuse, set_aside_echoes
from ..run.record import Record
from ..run.runner import Runner
from ..run.summary import summarise
from ..run.triage.merging import is_same
from . import changes
from .harm import got_worse, is_beyond
from .keys import key_of, plain_key


def compare_cases(runner: Runner, op: str, check: Check, found: GateResults) -> None:
    by_id: dict[str, Record] = {}
    runner.judge(op, check, by_id)
    records = list(by_id.values())
    reported = runner.reported.get((op, "agreement"), [])
    set_aside = set_aside_echoes(runner.triage, op, check, records, reported, is_beyond)
    excuses = excuse(runner.triage, op, check, records, is_beyond)
    # Growth that the base shares is no regression, and the rest is one below.
    warnings = excuses.warnings + excuses.growths
    worse = [record for record in records if got_worse(record) and record.id not in set_aside]
    groups = runner.triage.faults(op, check, [r for r in worse if r.verdict != "known"], records, reported)
    section, own = summarise(op, check, records), []
    for fault, group in groups:
        if plain := next((other for other in reported if fault.is_echo and is_same(other, fault)), None):
            plain.also.append(fault)
            section.merged_into += [plain.id] * (plain.id not in section.merged_into)
            continue
        own.append(fault)
        key, warning = key_of(fault, group.members, records, runner.known.regressions)
        found.changes.append(changes.regression(key, fault, group.witness.record))
        warnings += filter(None, [warning])
    for one in excuses.each:
        if count := sum(map(got_worse, one.taken)):
            fault = replace(one.fault, count=count)
            found.changes.append(changes.regression(plain_key(fault), fault, one.witness, fault.reason))
    found.changes += changes.fixes(op, check, records)
    found.changes += changes.other_failures(op, check, records)
    if check == "agreement":
        settings = runner.settings
        same_bounds = settings.strict or settings.target.is_ours == (settings.base or settings.target).is_ours
        found.changes += changes.accuracy(op, records, same_bounds)
        if settings.base and settings.base.is_like(settings.target):
            found.changes += changes.layouts(op, records)
    runner.reported[op, check], section.faults = own, own + excuses.faults
    section.warnings += warnings
    base = summarise(op, check, [replace(r, finding=r.base, layouts=()) for r in records if r.base])
    found.problems += excuses.problems
    for side, problems in (("base", base.problems), ("target", section.problems)):
        found.problems += [f"in the {check} check of the {side}: {problem}" for problem in problems]
    found.target.sections.append(section)
    found.base.sections.append(base)
    text = f"{op} {check}: {counts_text(section.counts)}; {len(worse):,} worse than the base"
    runner.progress.step(op, runner.scope.ops, text, bool(worse))
