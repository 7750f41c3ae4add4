"""`summary.md`, for a CI job or a pull request. What matters most comes first, since the end may be cut."""

from collections.abc import Iterator

from ..core.gate_results import Change, GateResults
from ..core.results import VERDICTS, Fault, Results, RunInfo, counts_text
from . import digest, gaps
from .markdown import block, bullets, code, document, table, text
from .wording import clip, plural, share, some_of, unit, where

_IN_FULL = 10
_SIGNS = {"passed": "✅", "failed": "❌", "incomplete": "⚠️"}


def markdown_summary(results: Results) -> str:
    return document(_run_blocks(results))


def gate_summary(gate: GateResults) -> str:
    return document(_gate_blocks(gate))


def _run_blocks(results: Results) -> Iterator[str]:
    yield f"## {_SIGNS[results.verdict]} kernelproof: {results.verdict}"
    yield f"{digest.headline(results)}."
    facts = [f"**Cases:** {counts_text(results.counts)}", f"**Target:** {code(results.run.target)}"]
    yield bullets([*facts, *_settings(results.run), *_not_checked(results)])
    yield _listed("Problems", [text(problem) for problem in digest.problems(results)])
    yield _listed("Warnings", [text(warning) for warning in gaps.warnings(results)])
    yield _listed("Nodes that were not judged", [text(line, 1000) for line in gaps.skipped_nodes(results)])
    failed = digest.faults(results, "failed")
    for fault in failed[:_IN_FULL]:
        yield f"### {_fault_title(fault)}\n\n{_fault_reach(fault)}\n\n{_fault_body(fault)}"
    yield _listed("More faults", [_fault_line(fault) for fault in failed[_IN_FULL:]], 50)
    yield from _declines(results)
    yield f"### Checks\n\n{_counts_table(results)}"
    known = digest.faults(results, "known")
    yield _listed("Known faults", [f"{_fault_line(fault)}: {text(fault.reason)}" for fault in known])
    yield _reasons(results)
    theirs = [_fault_line(fault) for fault in digest.oracle_faults(results)]
    yield _folded("onnxruntime's own faults, which do not count against the target", bullets(theirs))


def _not_checked(results: Results) -> list[str]:
    return [f"**Not checked:** {text(note)}" for note in gaps.not_checked(results)]


def _declines(results: Results) -> Iterator[str]:
    if groups := gaps.main_declines(results):
        yield "### Main reasons for declines"
    for group in groups:
        yield f"{text(group.title, 600)}\n\n{block(clip(group.smallest.case, 1000))}"


def _reasons(results: Results) -> str:
    reasons = [
        f"{text(section.op)} {section.check}, {reason.count:,} {reason.verdict}: "
        + text(gaps.reason_text(reason))
        for section in results.sections
        for reason in section.reasons
    ]
    return _folded("Why cases were declined, disputed or not run", bullets(reasons, 40))


def _settings(run: RunInfo) -> list[str]:
    flags = [name for name, chosen in {"strict": run.strict, "sanitized": run.sanitize}.items() if chosen]
    lines = {
        "Device": text(": ".join(filter(None, [run.device, run.device_detail]))),
        "Scope": text(run.scope),
        "Models": text(some_of(run.models)),
        "Profile": ", ".join([text(run.profile), f"seed {run.seed}", *flags]),
        "Versions": text(", ".join(f"{name} {version}" for name, version in run.versions.items())),
    }
    return [f"**{label}:** {value}" for label, value in lines.items() if value]


def _counts_table(results: Results) -> str:
    unproven = {op: f" ({words})" for op, words in gaps.unproven(results).items()}
    rows = [
        [
            text(section.op + unproven.get(section.op, "")),
            section.check + ("" if section.complete else " (incomplete)"),
            *(f"{count:,}" if (count := section.counts.get(verdict)) else "" for verdict in VERDICTS),
            text(share(section.worst_share)),
        ]
        for section in results.sections
    ]
    rows.append(["**All cases**", "", *(f"**{count:,}**" for count in results.counts.values()), ""])
    return table(["Operator", "Check", *map(str.capitalize, VERDICTS), "Worst error / bound"], rows, 2)


def _fault_title(fault: Fault) -> str:
    return f"{text(fault.op)} {fault.check}: {text(fault.symptom, 200)}"


def _fault_reach(fault: Fault) -> str:
    return text(f"{plural(fault.count, unit(fault.check))} {where(fault)}")


def _fault_line(fault: Fault) -> str:
    return f"{_fault_title(fault)} ({_fault_reach(fault)}; {code(fault.id)})"


def _fault_body(fault: Fault) -> str:
    parts = [block(f"{clip(fault.case, 1000)}\n{clip(fault.message, 1000)}".strip())]
    if fault.nodes:
        parts.append(f"Nodes: {text(some_of(fault.nodes, 5))}")
    if fault.command:
        parts.append(block(fault.command, "sh"))
    return "\n\n".join(parts)


def _gate_blocks(gate: GateResults) -> Iterator[str]:
    yield f"## {_SIGNS[gate.verdict]} kernelproof gate: {gate.verdict}"
    yield f"{digest.gate_headline(gate)}."
    sides = [f"**Base:** {code(gate.base.run.target)}", f"**Target:** {code(gate.target.run.target)}"]
    cases = f"**Cases:** {counts_text(gate.target.counts)}"
    yield bullets([*sides, cases, *_settings(gate.target.run), *_not_checked(gate.target)])
    yield _listed("Problems", [text(problem) for problem in digest.gate_problems(gate)])
    yield _listed("Warnings", [text(warning) for warning in gaps.warnings(gate.target)])
    rows = [[aspect, verdict, text(words)] for aspect, verdict, words in digest.aspects(gate)]
    yield table(["Aspect", "Result", "Detail"], rows, 3)
    yield _listed("Not judged", [text(difference) for difference in gate.not_judged], 50)
    regressions, *others = digest.change_groups(gate)
    for change in regressions.changes[:_IN_FULL]:
        yield _regression(change)
    yield _listed("More regressions", [_change_line(each) for each in regressions.changes[_IN_FULL:]], 40)
    for group in others:
        yield _listed(group.title, [_change_line(change) for change in group.changes])
    yield from _declines(gate.target)
    yield from _gate_tables(gate)
    yield _reasons(gate.target)


def _regression(change: Change) -> str:
    sides = {"Base": text(change.base), "Target": text(change.target), "Key": code(change.key)}
    facts = bullets([f"**{label}:** {value}" for label, value in sides.items() if value])
    if fault := change.fault:
        parts = [_fault_title(fault), _fault_reach(fault), facts, _fault_body(fault)]
    else:
        parts = [f"{text(change.op)} {change.aspect}", text(change.summary, 1000), facts]
    return "### Regression in " + "\n\n".join(parts)


def _change_line(change: Change) -> str:
    line = f"{text(change.op)} {change.aspect}: {text(change.summary)}"
    line += f" ({text(change.base)} → {text(change.target)})"
    return f"{line}. **Reason:** {text(change.accepted)}" if change.accepted else line


def _gate_tables(gate: GateResults) -> Iterator[str]:
    counts = [
        [text(pair.op), pair.check, counts_text(pair.base.counts), counts_text(pair.target.counts)]
        for pair in digest.section_pairs(gate)
    ]
    if counts:
        yield _folded("Cases on both sides", table(["Operator", "Check", "Base", "Target"], counts, 4))
    timings = [
        [text(each.workload), each.verdict, f"{each.base_us:,.1f}", f"{each.target_us:,.1f}"]
        for each in gate.timings
    ]
    if timings:
        yield _folded("Timings", table(["Workload", "Result", "Base (µs)", "Target (µs)"], timings, 2))


def _listed(title: str, items: list[str], limit: int = 20) -> str:
    return f"### {title}\n\n{bullets(items, limit)}" if items else ""


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" if body else ""
