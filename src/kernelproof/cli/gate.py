"""`kernelproof gate`."""

import contextlib
import sys
import time
from dataclasses import replace
from pathlib import Path

from ..core.errors import BuildError
from ..core.files import json_text, plain, prepare_folder, results_document, write_files
from ..core.gate_results import Change, GateResults
from ..core.results import FORMAT_VERSION, Results
from ..core.text import printable
from ..core.trial import CHECKS, Check
from ..gate import compare
from ..gate.speed import compare_speed
from ..report import gate_page, gate_summary, junit_xml
from ..report.terminal import counts_text, fault_text, header_text
from ..run.progress import Progress
from ..run.record import Record
from ..run.runner import Runner
from ..run.settings import Settings
from ..run.summary import summarise
from ..targets.git import checked_out
from ..targets.spec import TargetSpec


def gate(settings: Settings, base_text: str) -> int:
    assert settings.out is not None
    started, base = time.monotonic(), TargetSpec.parse(base_text)
    with contextlib.ExitStack() as stack:
        if base.kind == "git":
            base = stack.enter_context(checked_out(base.argument, settings.target))
        prepare_folder(settings.out)
        with contextlib.closing(Runner(replace(settings, base=base), Progress(sys.stdout))) as runner:
            found = _compare(runner, base, base_text)
        if not (base.uses_device and settings.target.uses_device):
            found.not_run["compilation"] = found.not_run["speed"] = "a target has no CUDA source of its own"
        elif runner.device != "cuda":
            found.not_run["speed"] = "it is measured only on a GPU"
        else:
            print("timing the workloads", flush=True)
            found.timings, skipped = compare_speed(base, settings.target, runner.scope.ops)
            found.changes += compare.speed(found.timings)
            found.not_run |= {"speed": skipped} if skipped else {}
        found.not_judged = _host_code_changes(base, settings.target)
    for change in found.changes:
        if change.direction == "worse":
            change.accepted = change.accepted or runner.known.regressions.get(change.key, "")
    found.base.seconds = found.target.seconds = round(time.monotonic() - started, 1)
    _write(found, settings.out)
    print(_closing_text(found, runner.known.regressions))
    print(printable(f"report: {settings.out}/index.html"))
    return int(found.verdict != "passed")


def _compare(runner: Runner, base: TargetSpec, base_text: str) -> GateResults:
    assert runner.base_info is not None
    found = GateResults(
        Results(replace(runner.base_info, target=base_text), []), Results(runner.info, []), []
    )
    print(printable(f"base: {base_text}"), header_text(runner.info), "", sep="\n", flush=True)
    for op in runner.scope.ops:
        if base.uses_device and runner.settings.target.uses_device:
            before, after = runner.compiled(base, op), runner.compiled(runner.settings.target, op)
            found.changes += compare.compilation(op, before, after)
            if skipped := [result.not_run for result in after if result.not_run]:
                found.not_run["compilation"] = skipped[0]
        try:
            runner.build(op)
            for check in CHECKS:
                _compare_cases(runner, op, check, found)
        except BuildError as error:
            key = f"{op} does not compile for {runner.device}"
            found.changes.append(Change(key, "compilation", "worse", op, str(error), "", "does not compile"))
    passing = {s.op for s in found.target.sections if s.check == "agreement" and s.counts.get("passed")}
    if not passing:
        found.problems.append("no agreement case passed, so nothing was compared")
    elif runner.settings.ops:
        found.problems += [
            f"no agreement case of {op} passed" for op in runner.scope.ops if op not in passing
        ]
    return found


def _compare_cases(runner: Runner, op: str, check: Check, found: GateResults) -> None:
    by_id: dict[str, Record] = {}
    runner.judge(op, check, by_id)
    records = list(by_id.values())
    known, problems = runner.triage.apply_known(op, check, records)
    found.problems += problems
    worse = [record for record in records if compare.got_worse(record)]
    faults = runner.triage.faults(
        op, check, [record for record in worse if record.verdict != "known"], records
    )
    for fault, witness in zip(
        faults, runner.triage.examine([f.witness for f in faults if f.witness]), strict=True
    ):
        found.changes.append(compare.regression(fault, witness))
    for fault in known:
        count = sum(r.verdict == "known" and r.is_part_of(fault) for r in worse)
        if count and fault.witness:
            witness = runner.triage.examine([fault.witness])[0]
            found.changes.append(compare.regression(replace(fault, count=count), witness, fault.reason))
    found.changes += compare.fixes(op, check, records)
    if check == "agreement":
        settings = runner.settings
        same_bounds = settings.strict or settings.target.is_ours == (settings.base or settings.target).is_ours
        found.changes += compare.accuracy(op, records, same_bounds)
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


def _write(found: GateResults, out: Path) -> None:
    document = {"format_version": FORMAT_VERSION, "verdict": found.verdict, **plain(found)}
    # Old faults do not fail the gate, so JUnit gets only what does.
    failing = [f"{change.op}: {change.summary}" for change in found.regressions] + found.problems
    texts = {
        "gate.json": json_text(document),
        "results.json": json_text(results_document(found.target)),
        "index.html": gate_page(found),
        "summary.md": gate_summary(found),
        "junit.xml": junit_xml(replace(found.target, sections=[], problems=failing)),
    }
    write_files(out, texts)


def _closing_text(found: GateResults, accepted: dict[str, str]) -> str:
    lines = [""]
    for change in sorted(found.changes, key=lambda change: (change.direction, not change.accepted)):
        label = (
            "accepted"
            if change.accepted
            else change.direction.upper()
            if change.direction == "worse"
            else change.direction
        )
        lines.append(
            f"{label} {change.op}, {change.summary} [base: {change.base or '-'}; target: {change.target}]"
        )
        if change.accepted:
            lines.append(f"    because: {change.accepted}")
        elif change.direction == "worse":
            lines += [fault_text(change.fault).partition("\n")[2]] if change.fault else []
            lines.append(f"    to accept it, name this key in a [[regression]] entry: {change.key}")
    unused = accepted.keys() - {change.key for change in found.changes}
    lines += [f"the [[regression]] entry {key!r} accepts nothing now, and can go" for key in sorted(unused)]
    lines += [f"not run: {aspect}: {reason}" for aspect, reason in found.not_run.items()]
    lines += [f"not judged: {text}" for text in found.not_judged]
    lines += [f"FAILED {problem}" for problem in found.problems]
    run = found.target
    lines.append(
        f"{found.verdict.upper()} on {run.run.device} in {run.seconds:.0f} s: {len(found.regressions)} "
        f"regressions over {sum(run.counts.values()):,} cases"
    )
    return printable("\n".join(lines))
