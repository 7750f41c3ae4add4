"""Puts the same cases to the base and the target, and gathers what changed."""

import contextlib
import time
from dataclasses import replace

from ..core.errors import BuildError
from ..core.gate_results import Change, GateResults
from ..core.results import Results, counts_text
from ..core.text import printable
from ..core.trial import CHECKS, Check
from ..report.terminal import header_text
from ..run.conclusion import idle_parts
from ..run.progress import Progress
from ..run.record import Record
from ..run.runner import Runner
from ..run.scope import Scope
from ..run.settings import Settings
from ..run.summary import summarise
from ..targets.git import checked_out
from ..targets.spec import TargetSpec
from . import changes
from .speed import compare_speed


def compare(settings: Settings, base_text: str, progress: Progress) -> tuple[GateResults, dict[str, str]]:
    """What was found, and the known file's reasons for accepting regressions, by key."""
    started, base = time.monotonic(), TargetSpec.parse(base_text)
    with contextlib.ExitStack() as stack:
        if base.kind == "git":
            base = stack.enter_context(checked_out(base.argument, settings.target))
        scope = Scope.of(replace(settings, base=base))
        with contextlib.closing(Runner(scope, progress)) as runner:
            found = _compare_operators(runner, base, base_text)
        if not (base.uses_device and settings.target.uses_device):
            found.not_run["compilation"] = found.not_run["speed"] = "a target has no CUDA source of its own"
        elif runner.device != "cuda":
            found.not_run["speed"] = "it is measured only on a GPU"
        else:
            progress.line("timing the workloads")
            found.timings, skipped = compare_speed(base, settings.target, scope.ops, settings.plugins)
            found.changes += changes.speed(found.timings)
            found.not_run |= {"speed": skipped} if skipped else {}
        found.not_judged = _host_code_changes(base, settings.target)
    accepted = runner.known.regressions
    for change in found.changes:
        if change.direction == "worse":
            change.accepted = change.accepted or accepted.get(change.key, "")
    found.base.seconds = found.target.seconds = round(time.monotonic() - started, 1)
    return found, accepted


def _compare_operators(runner: Runner, base: TargetSpec, base_text: str) -> GateResults:
    assert runner.base_info is not None
    scope = runner.scope
    target = Results(runner.info, [], not_checked=scope.not_checked)
    found = GateResults(Results(replace(runner.base_info, target=base_text), []), target, [])
    runner.progress.line(printable(f"base: {base_text}\n{header_text(runner.info)}\n"))
    new = [op for op in scope.ops if scope.base_has is not None and op not in scope.base_has]
    for op in scope.ops:
        if not (lack := scope.lack(op)):
            _compare_operator(runner, base, op, op in new, found)
        elif op in (scope.base_has or ()):
            found.changes.append(
                Change(f"{op} is lost", "correctness", "worse", op, lack, "has it", "lacks it")
            )
        else:
            found.problems.append(lack)
    passing = {s.op for s in target.sections if s.check == "agreement" and s.counts.get("passed")}
    if passing:
        # With no base to be worse than, a new operator has to pass something itself.
        demands = {op: [op] for op in new} | scope.demands
        found.problems += idle_parts(replace(scope, demands=demands), target.sections)
    elif not found.problems:
        found.problems.append("no agreement case passed, so nothing was compared")
    return found


def _compare_operator(runner: Runner, base: TargetSpec, op: str, is_new: bool, found: GateResults) -> None:
    if is_new:
        runner.progress.line(f"the base lacks the operator {op}, so any failure of it is a regression")
    if base.uses_device and runner.settings.target.uses_device:
        before, after = (
            [] if is_new else runner.compiled(base, op),
            runner.compiled(runner.settings.target, op),
        )
        found.changes += changes.compilation(op, before, after)
        if skipped := [result.not_run for result in after if result.not_run]:
            found.not_run["compilation"] = skipped[0]
    try:
        runner.build(op)
        for check in CHECKS:
            _compare_cases(runner, op, check, found)
    except BuildError as error:
        key = f"{op} does not compile for {runner.device}"
        found.changes.append(Change(key, "compilation", "worse", op, str(error), "", "does not compile"))


def _compare_cases(runner: Runner, op: str, check: Check, found: GateResults) -> None:
    by_id: dict[str, Record] = {}
    runner.judge(op, check, by_id)
    records = list(by_id.values())
    known, problems = runner.triage.apply_known(op, check, records)
    found.problems += problems
    worse = [record for record in records if changes.got_worse(record)]
    faults = runner.triage.faults(
        op, check, [record for record in worse if record.verdict != "known"], records
    )
    for fault, witness in zip(
        faults, runner.triage.examine([f.witness for f in faults if f.witness]), strict=True
    ):
        found.changes.append(changes.regression(fault, witness))
    for fault in known:
        count = sum(r.verdict == "known" and r.is_part_of(fault) for r in worse)
        if count and fault.witness:
            witness = runner.triage.examine([fault.witness])[0]
            found.changes.append(changes.regression(replace(fault, count=count), witness, fault.reason))
    found.changes += changes.fixes(op, check, records)
    if check == "agreement":
        settings = runner.settings
        same_bounds = settings.strict or settings.target.is_ours == (settings.base or settings.target).is_ours
        found.changes += changes.accuracy(op, records, same_bounds)
    section = replace(summarise(op, check, records), faults=faults + known)
    found.target.sections.append(section)
    found.base.sections.append(summarise(op, check, [replace(r, finding=r.base) for r in records if r.base]))
    runner.progress.line(f"{op} {check}: {counts_text(section.counts)}; {len(worse):,} worse than the base")


def _host_code_changes(base: TargetSpec, target: TargetSpec) -> list[str]:
    if not base.kind == target.kind == "upstream":
        return []
    from ..targets.upstream import host_code

    before, after = host_code(base.folder), host_code(target.folder)
    return [
        f"{name}: the Rust outside the CUDA string changed, and host code does not run"
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name)
    ]
