"""Results as text for a terminal or a CI log."""

from collections import Counter
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from ..core.gate_results import Change, GateResults
from ..core.printable import hanging, one_line, printable
from ..core.results import VERDICTS, Fault, Results, RunInfo, Section, counts_text, total_counts
from ..core.text import clip, some_of
from . import digest, gaps
from .accepting import HOW_TO_ACCEPT, regression_entries
from .families import table_rows
from .fault_text import IN_BRIEF, details, failures_text, with_other_places
from .wording import at_most, glossary, kernels_text, plural, worst_error

_MOST_REASONS = 8
_MOST_KERNELS = 20
_UNREVIEWED = ": not reviewed"


def header_text(run: RunInfo) -> str:
    flags = ", strict" * run.strict + ", sanitized" * run.sanitize
    lines = [
        f"target: {run.target}",
        f"device: {run.device} ({run.device_detail})"
        + (f", because {run.device_reason}" if run.device_reason else ""),
        f"profile: {run.profile}, seed {run.seed}{flags}",
        "versions: " + ", ".join(f"{name} {version}" for name, version in run.versions.items()),
    ]
    return "\n".join(map(one_line, lines + [f"scope: {run.scope}"] * bool(run.scope)))


def header_news(header: str, run: RunInfo) -> str:
    """The lines that have changed since `header` was printed, as when the target starts CUDA late."""
    lines = [line for line in header_text(run).split("\n") if line not in header.split("\n")]
    return "".join(f"\n{line}" for line in lines) + "\n" * bool(lines)


def failure_text(section: Section) -> str:
    return failures_text([section])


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
    for label, sections, unproven in table_rows(results):
        counts = (f"{count:,}" for count in total_counts(sections).values())
        votes = sum(n for section in sections for vote, n in section.votes.items() if vote != "abstained")
        table.add_row(label, *counts, unproven or worst_error(sections, "exact"), f"{votes:,}")
    return table_text(table)


def _decline_lines(results: Results) -> list[str]:
    lines = []
    for group in gaps.main_declines(results):
        lines.append(f"declined: {clip(group.title, 600)}")
        # Our own kernels fail if they decline anything but their documented limits.
        if results.run.target != "builtin":
            lines += [f"    {clip(line, 120)}" for line in group.smallest.case.split("\n")[:8]]
    if others := gaps.other_declines(results):
        lines.append(f"declined: {plural(others, 'case')} for other reasons, which the report lists")
    return lines


def _not_run_lines(results: Results) -> list[str]:
    skipped: Counter[tuple[str, str]] = Counter()
    for section in results.sections:
        skipped.update({(section.check, r.text): r.count for r in section.reasons if r.verdict == "not run"})
    versions = [text.removesuffix(_UNREVIEWED) for _, text in skipped if text.endswith(_UNREVIEWED)]
    if len(versions) > 2:
        skipped = Counter({key: count for key, count in skipped.items() if not key[1].endswith(_UNREVIEWED)})
        skipped["agreement", f"versions that are not reviewed: {some_of(versions)}"] = 0
    lines = [
        f"not run: {check}{f' ({n:,})' * bool(n)}: {clip(text, 400)}"
        for (check, text), n in skipped.most_common(_MOST_REASONS)
    ]
    more = len(skipped) - _MOST_REASONS
    return lines + [f"not run: the report has more reasons ({more:,})"] * (more > 0)


def _gap_lines(results: Results) -> list[str]:
    lines = [
        *(f"kernels that ran: {text}" for text in kernels_text(results, _MOST_KERNELS)),
        *_decline_lines(results),
        *_not_run_lines(results),
        *(f"not checked: {text}" for text in gaps.not_checked(results)),
        *(f"not judged: {text}" for text in gaps.skipped_nodes(results)),
    ]
    warnings = [hanging(f"warning: {text}") for text in gaps.warnings(results)]
    return [*map(one_line, lines), *at_most(warnings, IN_BRIEF, "warnings")]


def _glossary_lines(results: Results) -> list[str]:
    """The scope line says what the device is."""
    return [f"({word}: {text})" for word, text in glossary(results).items() if word != results.run.device]


def _known_line(fault: Fault) -> str:
    what = f"{fault.op} {fault.symptom} ({plural(fault.count, 'case')})"
    diagnosis = f". {fault.diagnosis.removesuffix('.')}" * bool(fault.diagnosis)
    return with_other_places(f"known: {what}{diagnosis}: {fault.reason}", fault)


def _notes(results: Results) -> list[str]:
    notes = at_most(list(map(_known_line, digest.faults(results, "known"))), IN_BRIEF, "known faults")
    theirs = [
        one_line(
            f"onnxruntime, not the target, disagreed with the reference on {fault.count:,} {fault.op} cases "
            f"({fault.symptom}): see {fault.command}"
        )
        for fault in digest.oracle_faults(results)
    ]
    notes += at_most(theirs, _MOST_REASONS, "disagreements of onnxruntime's")
    notes += _gap_lines(results)
    if compiled := sum(s.counts.get("passed", 0) for s in results.sections if s.check == "compile"):
        notes.append(f"compiled with NVRTC: {compiled} builds")
    return notes


def closing_text(results: Results) -> str:
    problems = at_most([hanging(f"FAILED {problem}") for problem in results.problems], IN_BRIEF, "problems")
    device = results.run.device
    last = f"{results.verdict.upper()} on {device} in {results.seconds:.0f} s: {counts_text(results.counts)}"
    last += f"; {gaps.judged_text(results)}" + f"; only {results.shard}" * bool(results.shard)
    return "\n".join(
        [_verdict_table(results), *_glossary_lines(results), "", *_notes(results), *problems, one_line(last)]
    )


def outcome_text(results: Results, out: Path) -> str:
    """All that a command prints once its run has ended."""
    blocks = filter(None, [failures_text(results.sections), closing_text(results)])
    return "".join(f"\n{block}\n" for block in blocks) + one_line(f"report: {out}/index.html")


def _change_text(label: str, change: Change, in_full: bool = False) -> str:
    line = f"{label} {change.op}, {change.summary} [base: {change.base or '-'}; target: {change.target}]"
    if fault := change.fault:
        line += f" {fault.diagnosis}" * bool(fault.diagnosis)
        line = "\n".join([line, *details(fault)]) if in_full else with_other_places(line, fault)
    return hanging(line + f"\nbecause: {change.accepted}" * bool(change.accepted))


def _regression_lines(regressions: list[Change]) -> list[str]:
    if not regressions:
        return []
    first, more = regressions[: digest.IN_FULL], len(regressions) - digest.IN_FULL
    lines = [
        _change_text("WORSE", change, number < len(first) and not digest.is_folded(change.fault))
        for number, change in enumerate(regressions)
    ]
    lines = at_most(lines, len(first) + IN_BRIEF, "regressions")
    lines += ["", f"{HOW_TO_ACCEPT}:", "", regression_entries(first), ""]
    return lines + [f"the report has the entries for {plural(more, 'more regression')}"] * (more > 0)


def gate_closing_text(found: GateResults, accepted: dict[str, str]) -> str:
    regressions, *others = digest.change_groups(found)
    lines = [*_glossary_lines(found.target), "", *_regression_lines(regressions.changes)]
    for group in others:
        texts = [_change_text("accepted" if one.accepted else one.direction, one) for one in group.changes]
        lines += at_most(texts, IN_BRIEF, "such changes")
    unused = accepted.keys() - {change.key for change in found.changes}
    lines += [f"the [[regression]] entry {key!r} accepts nothing now, and can go" for key in sorted(unused)]
    lines += [hanging(f"not run: {aspect}: {reason}") for aspect, reason in found.not_run.items()]
    lines += _gap_lines(found.target)
    lines += [one_line(f"not judged: {text}") for text in found.not_judged]
    lines += at_most([hanging(f"FAILED {problem}") for problem in found.problems], IN_BRIEF, "problems")
    run = found.target
    lines.append(
        f"{found.verdict.upper()} on {run.run.device} in {run.seconds:.0f} s: {len(found.regressions)} "
        f"regressions over {sum(run.counts.values()):,} cases; {gaps.gate_judged_text(found)}"
    )
    return printable("\n".join(lines))
