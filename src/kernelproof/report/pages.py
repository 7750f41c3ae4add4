"""The HTML pages. Each is one file that loads nothing."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable

from markupsafe import Markup

from ..core.gate_results import GateResults
from ..core.results import Fault, Results, Section
from ..run.progress import FEW_OPERATORS
from . import digest, gaps
from .evidence import FaultToDraw, draw_all
from .families import OperatorResult, by_family, operator_results
from .matrix import CellExplanations
from .templating import render
from .wording import glossary

MAX_LISTED = 500
"""Faults or changes of one kind on a page."""
MAX_REASONS = 3000
MAX_PLACES = 2000
"""Other places of merged faults."""
CELL_BYTES = 4_000_000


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
    operators = operator_results(results)
    urgent_first = sorted(operators, key=lambda operator: not operator.needs_attention)
    skipped = results.model_coverage.not_judged if results.model_coverage else {}
    return render(
        "run",
        results=results,
        verdict=results.verdict,
        headline=digest.headline(results),
        problems=digest.problems(results),
        groups=groups,
        places=digest.places(results),
        anchored={fault.id for name in ("failed", "known") for fault in groups[name][:MAX_LISTED]},
        drawings=draw_all(subjects),
        cells=_draw_cells({(s.op, "target"): s for one in urgent_first for s in one.sections if s.cells}),
        **_shared(results, operators, results.faults, list(skipped)[:MAX_LISTED]),
    )


def gate_page(gate: GateResults) -> str:
    groups = digest.change_groups(gate)
    subjects = {
        (group.name, position): FaultToDraw(change.fault, gate.target.run.target, change.base_evidence)
        for group in groups
        for position, change in enumerate(group.changes[:MAX_LISTED])
        if change.fault
    }
    changed: dict[str, Counter[str]] = {}
    for group in groups:
        for change in group.changes:
            for op in change.fault.ops if change.fault else [change.op]:
                changed.setdefault(op, Counter())[group.name] += 1
    pairs: dict[str, list[digest.SectionPair]] = {}
    for pair in digest.section_pairs(gate):
        pairs.setdefault(pair.op, []).append(pair)
    operators = {op: OperatorResult(op, "") for op in pairs}
    operators |= {operator.name: operator for operator in operator_results(gate.target)}
    sides = {}
    for op in sorted(pairs, key=lambda op: op not in changed):
        for pair in pairs[op]:
            if pair.base.cells and pair.base.cells != pair.target.cells:
                sides[op, "base"] = pair.base
            if pair.target.cells:
                sides[op, "target"] = pair.target
    faults = [change.fault for change in gate.changes if change.fault]
    return render(
        "gate",
        gate=gate,
        verdict=gate.verdict,
        headline=digest.gate_headline(gate),
        problems=digest.gate_problems(gate),
        aspects=digest.aspects(gate),
        groups=groups,
        changed=changed,
        pairs=pairs,
        base_unproven=gaps.unproven(gate.base),
        drawings=draw_all(subjects),
        cells=_draw_cells(sides),
        **_shared(gate.target, list(operators.values()), faults, [*changed, *(t.op for t in gate.timings)]),
    )


def _shared(
    results: Results, operators: list[OperatorResult], faults: list[Fault], more_names: list[str]
) -> dict[str, object]:
    families = by_family(operators)
    known = {operator.name for operator in operators}
    return {
        "families": families,
        "other_names": [name for name in dict.fromkeys(more_names) if name not in known],
        "is_short": len(operators) <= FEW_OPERATORS,
        "is_single": len(operators) == 1,
        "glossary": glossary(results),
        "not_checked": gaps.not_checked(results),
        "warnings": gaps.warnings(results),
        "declines": gaps.main_declines(results),
        "other_declines": gaps.other_declines(results),
        "unproven": gaps.unproven(results),
        "is_folded": digest.is_folded,
        "reason_text": gaps.reason_text,
        "max_listed": MAX_LISTED,
        "max_reasons": _fair_limit((len(section.reasons) for section in results.sections), MAX_REASONS),
        "max_places": _fair_limit((len(fault.also) for fault in faults), MAX_PLACES),
    }


def _fair_limit(lengths: Iterable[int], total: int) -> int:
    """The longest that each list may be, for all to hold no more than `total` items."""
    every = list(lengths)
    return max(1, bisect_right(range(1, total + 1), total, key=lambda n: sum(min(n, one) for one in every)))


def _draw_cells(sections: dict[tuple[str, str], Section]) -> dict[tuple[str, str], Markup | None]:
    """By operator and side, while CELL_BYTES last. None for those that do not fit."""
    drawn: dict[tuple[str, str], Markup | None] = dict.fromkeys(sections)
    room = CELL_BYTES
    for key, section in sections.items():
        html = render("cells", section=section, explanations=CellExplanations(section))
        if (size := len(html.encode())) <= room:
            drawn[key], room = Markup(html), room - size
    return drawn
