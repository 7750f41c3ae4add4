"""The HTML pages. Each is one file that loads nothing."""

from ..core.gate_results import GateResults
from ..core.results import Results
from . import digest, gaps
from .evidence import FaultToDraw, draw_all
from .templating import render

MAX_LISTED = 500
"""Faults or changes of one kind on a page."""


def html_page(results: Results) -> str:
    groups = {
        "failed": digest.faults(results, "failed"),
        "known": digest.faults(results, "known"),
        "oracle": digest.oracle_faults(results),
    }
    subjects = {
        (name, position): FaultToDraw(fault, results.run.target)
        for name, faults in groups.items()
        for position, fault in enumerate(faults[:MAX_LISTED])
    }
    return render(
        "run",
        results=results,
        verdict=results.verdict,
        headline=digest.headline(results),
        problems=digest.problems(results),
        operators=list(dict.fromkeys(section.op for section in results.sections)),
        groups=groups,
        drawings=draw_all(subjects),
        max_listed=MAX_LISTED,
        **_gaps(results),
    )


def _gaps(results: Results) -> dict[str, object]:
    return {
        "not_checked": gaps.not_checked(results),
        "warnings": gaps.warnings(results),
        "declines": gaps.main_declines(results),
        "unproven": gaps.unproven(results),
    }


def gate_page(gate: GateResults) -> str:
    groups = digest.change_groups(gate)
    pairs = digest.section_pairs(gate)
    subjects = {
        (group.name, position): FaultToDraw(change.fault, gate.target.run.target, change.base_evidence)
        for group in groups
        for position, change in enumerate(group.changes[:MAX_LISTED])
        if change.fault
    }
    operators = [each.op for items in (pairs, gate.changes, gate.timings) for each in items]
    return render(
        "gate",
        gate=gate,
        verdict=gate.verdict,
        headline=digest.gate_headline(gate),
        problems=digest.gate_problems(gate),
        aspects=digest.aspects(gate),
        operators=list(dict.fromkeys(operators)),
        groups=groups,
        pairs=pairs,
        base_unproven=gaps.unproven(gate.base),
        drawings=draw_all(subjects),
        max_listed=MAX_LISTED,
        **_gaps(gate.target),
    )
