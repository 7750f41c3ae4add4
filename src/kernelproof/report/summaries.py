"""`summary.md`, for a CI job or a pull request. What matters most comes first, since the end may be cut."""

from collections.abc import Iterator

from ..core.gate_results import Change, GateResults
from ..core.results import VERDICTS, Fault, Results, Section, counts_text, total_counts
from ..core.text import clip, some_of
from ..run.progress import FEW_OPERATORS
from . import digest, gaps
from .accepting import HOW_TO_ACCEPT, regression_entries
from .commands import commands_of
from .digest import IN_FULL
from .families import table_rows
from .markdown import block, bullets, code, document, table, text
from .wording import elsewhere, glossary, kernels_text, outputs_text, plural, reach, worst_error

_MOST_LINES = 100
_WHERE_TO_RUN = (
    "Paths in commands start at this file's folder. If the target is a module or a relative path, run them "
    "from your project's root, with that folder before `failures/`."
)
_SIGNS = {"passed": "✅", "failed": "❌", "incomplete": "⚠️"}


def markdown_summary(results: Results) -> str:
    return document(_run_blocks(results))


def gate_summary(gate: GateResults) -> str:
    return document(_gate_blocks(gate))


def _run_blocks(results: Results) -> Iterator[str]:
    yield f"## {_SIGNS[results.verdict]} kernelproof: {results.verdict}"
    yield f"{digest.headline(results)}."
    facts = [f"**Cases:** {counts_text(results.counts)}", f"**Target:** {code(results.run.target)}"]
    yield bullets([*facts, *_settings(results), *_not_checked(results)])
    yield _listed("Problems", [text(problem) for problem in digest.problems(results)])
    yield _listed("Warnings", [text(warning) for warning in gaps.warnings(results)])
    yield _listed("Nodes that were not judged", [text(line, 1000) for line in gaps.skipped_nodes(results)])
    grave, invalid = digest.split_by_harm(digest.faults(results, "failed"))
    for fault in grave[:IN_FULL]:
        yield f"### {_fault_title(fault)}\n\n{text(reach(fault))}\n\n{_fault_body(fault)}"
    yield _WHERE_TO_RUN * any(fault.folder for fault in grave[:IN_FULL])
    yield _listed("More faults", [_fault_line(fault) for fault in grave[IN_FULL:]], _MOST_LINES)
    yield _folded(
        f"{_SIGNS['failed']} {plural(len(invalid), 'fault')} in refusing invalid input, failing the run too",
        bullets([_fault_line(fault) for fault in invalid], _MOST_LINES),
    )
    yield from _declines(results)
    yield f"### Checks\n\n{_counts_table(results)}"
    yield _glossary(results)
    known = digest.faults(results, "known")
    yield _listed("Known faults", [f"{_fault_line(fault)}: {text(fault.reason)}" for fault in known])
    yield _reasons(results)
    theirs = [_fault_line(fault) for fault in digest.oracle_faults(results)]
    yield _folded("onnxruntime's own faults, which do not count against the target", bullets(theirs))


def _glossary(results: Results) -> str:
    return bullets([f"**{word}:** {meaning}" for word, meaning in glossary(results).items()])


def _not_checked(results: Results) -> list[str]:
    return [f"**Not checked:** {text(note, 3000)}" for note in gaps.not_checked(results)]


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


def _settings(results: Results) -> list[str]:
    run = results.run
    flags = [name for name, chosen in {"strict": run.strict, "sanitized": run.sanitize}.items() if chosen]
    lines = {
        "Device": text(": ".join(filter(None, [run.device, run.device_detail]))),
        "Scope": text(run.scope),
        "Kernels that ran": text("".join(kernels_text(results, 20)), 2000),
        "Models": text(some_of(run.models)),
        "Profile": ", ".join([text(run.profile), f"seed {run.seed}", *flags]),
        "Versions": text(", ".join(f"{name} {version}" for name, version in run.versions.items())),
    }
    return [f"**{label}:** {value}" for label, value in lines.items() if value]


def _counts_table(results: Results) -> str:
    def row(label: str, check: str, sections: list[Section], unproven: str) -> list[str]:
        counts = sections[0].counts if check else total_counts(sections)
        return [
            text(label + f" ({unproven})" * bool(unproven)),
            (check or "all") + " (incomplete)" * (not all(section.complete for section in sections)),
            *(f"{count:,}" if (count := counts.get(verdict)) else "" for verdict in VERDICTS),
            text(worst_error(sections)),
        ]

    if results.coverage.operators > FEW_OPERATORS:
        rows = [
            row(label.replace("  ", "↳ "), "", sections, unproven)
            for label, sections, unproven in table_rows(results)
        ]
    else:
        doubts = gaps.unproven(results)
        rows = [row(each.op, each.check, [each], doubts.get(each.op, "")) for each in results.sections]
    rows.append(["**All cases**", "", *(f"**{count:,}**" for count in results.counts.values()), ""])
    return table(["Operator", "Check", *map(str.capitalize, VERDICTS), "Worst error / bound"], rows, 2)


def _fault_title(fault: Fault) -> str:
    diagnosis = f". {text(fault.diagnosis.removesuffix('.'))}" * bool(fault.diagnosis)
    return f"{text(fault.op)} {fault.check}: {text(fault.symptom, 200)}{diagnosis}"


def _fault_line(fault: Fault) -> str:
    facts = [text(reach(fault)), text(elsewhere(fault)), code(fault.folder or fault.id)]
    return f"{_fault_title(fault)} ({'; '.join(filter(None, facts))})"


def _fault_body(fault: Fault) -> str:
    commands = "\n".join(command.text() for command in commands_of(fault))
    parts = [
        text(elsewhere(fault), 1000),
        text(outputs_text(fault)),
        block(f"{clip(fault.case, 1000)}\n{clip(fault.message, 1000)}".strip()),
        f"Nodes: {text(some_of(fault.nodes, 5))}" * bool(fault.nodes),
        *(f"Note: {text(note)}" for note in fault.notes[:5]),
        block(commands, "sh") * bool(commands),
    ]
    return "\n\n".join(filter(None, parts))


def _gate_blocks(gate: GateResults) -> Iterator[str]:
    yield f"## {_SIGNS[gate.verdict]} kernelproof gate: {gate.verdict}"
    yield f"{digest.gate_headline(gate)}."
    sides = [f"**Base:** {code(gate.base.run.target)}", f"**Target:** {code(gate.target.run.target)}"]
    cases = f"**Cases:** {counts_text(gate.target.counts)}"
    yield bullets([*sides, cases, *_settings(gate.target), *_not_checked(gate.target)])
    yield _listed("Problems", [text(problem) for problem in digest.gate_problems(gate)])
    yield _listed("Warnings", [text(warning) for warning in gaps.warnings(gate.target)])
    rows = [[aspect, verdict, text(words)] for aspect, verdict, words in digest.aspects(gate)]
    yield table(["Aspect", "Result", "Detail"], rows, 3)
    yield _listed("Not judged", [text(difference) for difference in gate.not_judged], 50)
    regressions, *others = digest.change_groups(gate)
    yield from _regressions(regressions.changes)
    for group in others:
        yield _listed(group.title, [_change_line(change) for change in group.changes])
    yield from _declines(gate.target)
    yield from _gate_tables(gate)
    yield _glossary(gate.target)
    yield _reasons(gate.target)


def _regressions(changes: list[Change]) -> Iterator[str]:
    """The folded ones come last in `changes`."""
    grave = [change for change in changes if not digest.is_folded(change.fault)]
    first, invalid = grave[:IN_FULL], changes[len(grave) :]
    yield from map(_regression, first)
    yield _WHERE_TO_RUN * any(change.fault and change.fault.folder for change in first)
    yield _listed("More regressions", [_change_line(each) for each in grave[IN_FULL:]], 40)
    yield _folded(
        f"{_SIGNS['failed']} {plural(len(invalid), 'regression')} in refusing invalid input",
        bullets([_change_line(each) for each in invalid], 40),
    )
    if rest := changes[len(first) :]:
        entries = block(regression_entries(rest[:_MOST_LINES]), "toml")
        more = "\n\nThe HTML report has the rest." * (len(rest) > _MOST_LINES)
        yield _folded(HOW_TO_ACCEPT, entries + more)


def _regression(change: Change) -> str:
    sides = {"Base": text(change.base), "Target": text(change.target), "Key": code(change.key)}
    facts = bullets([f"**{label}:** {value}" for label, value in sides.items() if value])
    if fault := change.fault:
        parts = [_fault_title(fault), text(reach(fault)), facts, _fault_body(fault)]
    else:
        parts = [f"{text(change.op)} {change.aspect}", text(change.summary, 1000), facts]
    parts += [f"{HOW_TO_ACCEPT}:", block(regression_entries([change]), "toml")]
    return "### Regression in " + "\n\n".join(parts)


def _change_line(change: Change) -> str:
    line = f"{text(change.op)} {change.aspect}: {text(change.summary)}"
    line += f" ({text(change.base)} → {text(change.target)})"
    if fault := change.fault:
        line += "".join(f"; {text(fact)}" for fact in (fault.diagnosis, elsewhere(fault)) if fact)
    return f"{line.removesuffix('.')}. **Reason:** {text(change.accepted)}" if change.accepted else line


def _gate_tables(gate: GateResults) -> Iterator[str]:
    counts = [
        [text(pair.op), pair.check, counts_text(pair.base.counts), counts_text(pair.target.counts)]
        for pair in digest.section_pairs(gate)
    ]
    title = "Cases on both sides"
    if gate.target.coverage.operators > FEW_OPERATORS:
        counts, title = [row for row in counts if row[2] != row[3]], f"{title}, where their counts differ"
    if counts:
        yield _folded(title, table(["Operator", "Check", "Base", "Target"], counts, 4))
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
