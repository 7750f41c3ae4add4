"""Faults as text for a terminal, a CI log or a pytest failure."""

from ..core.printable import hanging, one_line
from ..core.results import Fault, Section, by_harm
from ..core.text import some_of
from .commands import repro_from_the_start
from .digest import IN_FULL, split_by_harm
from .wording import at_most, elsewhere, outputs_text, plural, reach

_MOST_NODES = 5
IN_BRIEF = 50
"""Items of one kind that a terminal gives a line or two each."""


def heading(fault: Fault, label: str = "FAILED") -> str:
    title = f"{label} {fault.op} {fault.check}: {fault.symptom} ({reach(fault)})"
    return one_line(f"{title}. {fault.diagnosis}" if fault.diagnosis else title)


def details(fault: Fault) -> list[str]:
    """What goes under the heading."""
    labelled = [
        outputs_text(fault),
        elsewhere(fault),
        f"nodes: {some_of(fault.nodes, _MOST_NODES)}" * bool(fault.nodes),
        *(f"note: {note}" for note in fault.notes),
        f"reproduce: {fault.command}" * bool(fault.command),
        f"without kernelproof: {repro_from_the_start(fault)}" * bool(fault.repro),
    ]
    return [text for text in (fault.case, fault.message, *map(one_line, labelled)) if text]


def with_other_places(line: str, fault: Fault) -> str:
    return one_line(f"{line.removesuffix('.')}; {elsewhere(fault)}" if fault.also else line)


def failures_text(sections: list[Section]) -> str:
    """The faults, the gravest first, and then the problems."""
    failed = by_harm(fault for section in sections for fault in section.faults if fault.verdict == "failed")
    grave, invalid = split_by_harm(failed)
    blocks = [hanging("\n".join([heading(fault), *details(fault)])) for fault in grave[:IN_FULL]]
    blocks.append("\n".join(at_most(list(map(_in_brief, grave[IN_FULL:])), IN_BRIEF, "faults")))
    if invalid:
        lines = [f"{plural(len(invalid), 'fault')} in refusing invalid input:"]
        lines += at_most([with_other_places(heading(fault), fault) for fault in invalid], IN_BRIEF, "faults")
        if command := invalid[0].command:
            lines.append(one_line(f"    reproduce{' the first' * (len(invalid) > 1)}: {command}"))
        blocks.append("\n".join(lines))
    shown = {fault.id for fault in failed}
    for section in sections:
        ids = [*section.merged_into, *(fault.id for fault in section.faults)]
        if section.counts.get("failed") and section.merged_into and shown.isdisjoint(ids):
            blocks.append(f"FAILED {section.op} {section.check}: see {', '.join(section.merged_into)}")
    problems = [hanging(f"FAILED {problem}") for section in sections for problem in section.problems]
    blocks += at_most(problems, IN_BRIEF, "problems")
    return "\n\n".join(filter(None, blocks))


def _in_brief(fault: Fault) -> str:
    command = one_line(f"    reproduce: {fault.command}") * bool(fault.command)
    return f"{with_other_places(heading(fault), fault)}\n{command}".rstrip()
