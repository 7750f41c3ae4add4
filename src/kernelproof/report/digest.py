"""What the pages and the summaries say first, worked out once for both."""

from dataclasses import dataclass

from ..core.gate_results import ASPECTS, Change, GateResults
from ..core.harm import HARMS
from ..core.results import Fault, Results, Section
from .gaps import gate_judged_text, judged_text
from .wording import INCOMPLETE, plural

IN_FULL = 10
"""Faults that a terminal or a summary gives with their cases."""


@dataclass
class ChangeGroup:
    name: str
    title: str
    changes: list[Change]


@dataclass
class SectionPair:
    op: str
    check: str
    base: Section
    target: Section


def faults(results: Results, verdict: str) -> list[Fault]:
    return [fault for fault in results.faults if fault.verdict == verdict]


def is_folded(fault: Fault | None) -> bool:
    return fault is not None and fault.harm == "invalid input"


def split_by_harm(found: list[Fault]) -> tuple[list[Fault], list[Fault]]:
    """Those to show, and those to fold away."""
    return [fault for fault in found if not is_folded(fault)], list(filter(is_folded, found))


def places(results: Results) -> dict[tuple[str, str], list[tuple[Fault, Fault]]]:
    """By operator and check, each fault seen there, with the entry that lists it."""
    found: dict[tuple[str, str], list[tuple[Fault, Fault]]] = {}
    for entry in results.faults:
        for place in entry.places:
            found.setdefault((place.op, place.check), []).append((place, entry))
    return found


def oracle_faults(results: Results) -> list[Fault]:
    return [fault for section in results.sections for fault in section.oracle_faults]


def problems(results: Results) -> list[str]:
    return [
        *([] if results.complete else [INCOMPLETE]),
        *results.problems,
        *(f"{each.op} {each.check}: {problem}" for each in results.sections for problem in each.problems),
    ]


def headline(results: Results) -> str:
    counts = results.counts
    parts = [f"{counts['passed']:,} of {plural(sum(counts.values()), 'case')} passed"]
    if failed := faults(results, "failed"):
        ops = {op for fault in failed for op in fault.ops}
        parts.insert(0, f"{plural(len(failed), 'fault')} in {plural(len(ops), 'operator')}")
    return f"Only {results.shard}: " * bool(results.shard) + "; ".join([*parts, judged_text(results)])


def gate_problems(gate: GateResults) -> list[str]:
    sides = {"base": gate.base, "target": gate.target}
    return [
        *gate.problems,
        *(f"The {name}'s run is incomplete." for name in sides if not sides[name].complete),
    ]


def gate_headline(gate: GateResults) -> str:
    regressions, accepted, fixes, inconclusive = (len(group.changes) for group in change_groups(gate))
    parts = [plural(regressions, "regression") if regressions else "No regressions"]
    parts += [f"{accepted:,} accepted"] * bool(accepted) + [plural(fixes, "fix", "fixes")] * bool(fixes)
    parts += [f"{inconclusive:,} inconclusive"] * bool(inconclusive)
    parts += [plural(len(gate.problems), "problem")] * bool(gate.problems)
    return f"{', '.join(parts)}; {gate_judged_text(gate)}"


def _gravity(change: Change) -> int:
    """What is no fault, such as a slower kernel, is seen by the caller, like an error."""
    return HARMS.index(change.fault.harm if change.fault else "error")


def change_groups(gate: GateResults) -> list[ChangeGroup]:
    def going(direction: str) -> list[Change]:
        return sorted((change for change in gate.changes if change.direction == direction), key=_gravity)

    return [
        ChangeGroup("regression", "Regressions", sorted(gate.regressions, key=_gravity)),
        ChangeGroup("accepted", "Accepted regressions", [each for each in going("worse") if each.accepted]),
        ChangeGroup("fix", "Fixes", going("better")),
        ChangeGroup("inconclusive", "Inconclusive", going("inconclusive")),
    ]


def aspects(gate: GateResults) -> list[tuple[str, str, str]]:
    """Each aspect with its verdict and a few words on it."""
    rows = []
    for aspect in ASPECTS:
        changes = [change for change in gate.changes if change.aspect == aspect]
        regressions = [change for change in gate.regressions if change.aspect == aspect]
        if regressions:
            gap = f"; not run: {gate.not_run[aspect]}" if aspect in gate.not_run else ""
            rows.append((str(aspect), "failed", plural(len(regressions), "regression") + gap))
        elif aspect in gate.not_run:
            rows.append((aspect, "not run", gate.not_run[aspect]))
        elif any(change.direction == "worse" for change in changes):
            rows.append((aspect, "accepted", "worse, with a recorded reason"))
        elif gate.problems or any(change.direction == "inconclusive" for change in changes):
            rows.append((aspect, "inconclusive", "no regression shown"))
        else:
            rows.append((aspect, "passed", "nothing got worse"))
    return rows


def section_pairs(gate: GateResults) -> list[SectionPair]:
    base, target = (
        {(each.op, each.check): each for each in side.sections} for side in (gate.base, gate.target)
    )
    return [
        SectionPair(*key, base.get(key, Section(*key)), target.get(key, Section(*key)))
        for key in target | base
    ]
