"""Results as text for a terminal or a CI log."""

import textwrap
from collections import Counter

from rich import box
from rich.console import Console
from rich.table import Table

from ..core.gate_results import GateResults
from ..core.predicates import predicate_text
from ..core.printable import printable
from ..core.results import VERDICTS, Fault, Results, RunInfo, Section, Verdict, counts_text
from . import gaps
from .wording import clip

_MOST_NODES = 5
_MOST_REASONS = 8


def header_text(run: RunInfo) -> str:
    flags = ", strict" * run.strict + ", sanitized" * run.sanitize
    lines = [
        f"target: {run.target}",
        f"device: {run.device} ({run.device_detail})"
        + (f", because {run.device_reason}" if run.device_reason else ""),
        f"profile: {run.profile}, seed {run.seed}{flags}",
        "versions: " + ", ".join(f"{name} {version}" for name, version in run.versions.items()),
    ]
    return printable("\n".join(lines + [f"scope: {run.scope}"] * bool(run.scope)))


def cases_text(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"


def fault_text(fault: Fault, label: str = "") -> str:
    title = f"{label or fault.verdict.upper()} {fault.op} {fault.check}: {fault.symptom}"
    where = f", where {predicate_text(fault.where)}" if fault.where else ""
    lines = [fault.case, fault.message]
    if fault.nodes:
        more = len(fault.nodes) - _MOST_NODES
        lines.append("nodes: " + ", ".join(fault.nodes[:_MOST_NODES]) + f" and {more} more" * (more > 0))
    if fault.command:
        lines.append(f"reproduce: {fault.command}")
    return printable(
        f"{title} ({cases_text(fault.count)}{where})\n" + textwrap.indent("\n".join(lines), "    ")
    )


def failure_text(section: Section) -> str:
    faults = [fault_text(fault) for fault in section.faults if fault.verdict == "failed"]
    return "\n\n".join(faults + [printable(f"FAILED {problem}") for problem in section.problems])


def table_text(table: Table) -> str:
    # The console is on stdout, so that its rules are ones that stdout can encode.
    console = Console(
        force_terminal=False, width=160, markup=False, emoji=False, highlight=False, color_system=None
    )
    with console.capture() as captured:
        console.print(table)
    return printable("\n".join(line.rstrip() for line in captured.get().splitlines() if line.strip()))


def plain_table(*headings: str, left: int = 1) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index < left else "right")
    return table


def _verdict_table(results: Results) -> str:
    table = plain_table("operator", *VERDICTS, "worst error / bound", "onnxruntime voted")
    unproven = gaps.unproven(results)
    for op in dict.fromkeys(section.op for section in results.sections):
        sections = [
            section for section in results.sections if section.op == op and section.check != "compile"
        ]
        counts = sum((Counter(section.counts) for section in sections), Counter[Verdict]())
        shares = [section.worst_share for section in sections if section.worst_share is not None]
        votes = sum(n for section in sections for vote, n in section.votes.items() if vote != "abstained")
        worst = unproven.get(op) or (f"{max(shares):.2f}" if shares else "exact")
        table.add_row(op, *(f"{counts[verdict]:,}" for verdict in VERDICTS), worst, f"{votes:,}")
    return table_text(table)


def _decline_lines(results: Results) -> list[str]:
    lines = []
    for group in gaps.main_declines(results):
        lines.append(f"declined: {group.title}")
        # Our own kernels fail if they decline anything but their documented limits.
        if results.run.target != "builtin":
            lines += [f"    {clip(line, 120)}" for line in group.smallest.case.splitlines()[:8]]
    if others := gaps.other_declines(results):
        lines.append(f"declined: {cases_text(others)} for other reasons")
    return lines


def _not_run_lines(results: Results) -> list[str]:
    skipped: Counter[tuple[str, str]] = Counter()
    for section in results.sections:
        skipped.update({(section.check, r.text): r.count for r in section.reasons if r.verdict == "not run"})
    lines = [
        f"not run: {check}{f' ({n:,})' * bool(n)}: {clip(text, 400)}"
        for (check, text), n in skipped.most_common(_MOST_REASONS)
    ]
    more = len(skipped) - _MOST_REASONS
    return lines + [f"not run: the report has more reasons ({more:,})"] * (more > 0)


def _gap_lines(results: Results) -> list[str]:
    return [
        *_decline_lines(results),
        *_not_run_lines(results),
        *(f"not checked: {text}" for text in gaps.not_checked(results)),
        *(f"not judged: {text}" for text in gaps.skipped_nodes(results)),
        *(f"warning: {text}" for text in gaps.warnings(results)),
    ]


def _notes(results: Results) -> list[str]:
    notes = [
        f"known: {fault.op} {fault.symptom} ({cases_text(fault.count)}): {fault.reason}"
        for fault in results.faults
        if fault.verdict == "known"
    ]
    notes += [
        f"onnxruntime, not the target, disagreed with the reference on {fault.count:,} {fault.op} cases "
        f"({fault.symptom}): see {fault.command}"
        for section in results.sections
        for fault in section.oracle_faults
    ]
    notes += _gap_lines(results)
    if compiled := sum(s.counts.get("passed", 0) for s in results.sections if s.check == "compile"):
        notes.append(f"compiled with NVRTC: {compiled} builds")
    return [printable(note) for note in notes]


def closing_text(results: Results) -> str:
    problems = [printable(f"FAILED {problem}") for problem in results.problems]
    device = results.run.device
    last = f"{results.verdict.upper()} on {device} in {results.seconds:.0f} s: {counts_text(results.counts)}"
    last += f"; {gaps.judged_text(results)}"
    return "\n".join([_verdict_table(results), "", *_notes(results), *problems, last])


def gate_closing_text(found: GateResults, accepted: dict[str, str]) -> str:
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
    lines += _gap_lines(found.target)
    lines += [f"not judged: {text}" for text in found.not_judged]
    lines += [f"FAILED {problem}" for problem in found.problems]
    run = found.target
    lines.append(
        f"{found.verdict.upper()} on {run.run.device} in {run.seconds:.0f} s: {len(found.regressions)} "
        f"regressions over {sum(run.counts.values()):,} cases; {gaps.gate_judged_text(found)}"
    )
    return printable("\n".join(lines))
