"""Tells apart the faults behind failures that have one symptom.

A small failure is shrunk. The flags that survive shrinking are what the fault needs, and the pass and
fail counts show which versions, dtypes and modes it spares. The failures that this predicate leaves over
are another fault's, and are shrunk in turn while being kept outside it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

from ...core.predicates import Predicate, matches
from ...core.signature import MAIN_ROLE
from ...core.text import case_text
from ...generate.plan import Draws
from ..record import Record
from ..visibility import visible
from .predicates import CHANCE, LOWER, densest, flags_of, generalise, in_order, likelihood, widened
from .shrinking import Witness

MOST_FAULTS = 6
"""For one symptom of one operator. The last takes all that is left."""

Shrink = Callable[[Record, list[Predicate]], Witness]
"""Gives a smaller trial that fails alike and matches none of the predicates."""


@dataclass(eq=False)
class Group:
    """The failures of one fault."""

    witness: Witness
    where: Predicate
    members: list[Record]
    cause: str = ""
    is_erratic: bool = False
    rate: float = 1.0
    """The share of the cases inside `where` that failed."""


def separate(failures: list[Record], passes: list[Record], shrink: Shrink, hidden: set[str]) -> list[Group]:
    groups: list[Group] = []
    remaining = most_promising_first(failures, hidden)
    rounds, every_pass = 0, passes
    while remaining:
        rounds += 1
        name, values = densest(remaining, passes, hidden)
        start = next(record for record in remaining if not name or record.traits.get(name) in values)
        # Shrinking must not carry it into the fault of another dtype or mode.
        others = in_order({r.traits[name] for r in (*remaining, *passes) if name in r.traits} - {*values})
        fence = [{name: others}] if name and not isinstance(values[0], bool) else []
        witness = shrink(start, [group.where for group in groups] + fence)
        where = generalise(visible(witness.record.traits, hidden), remaining, passes, needed=name)
        members = [other for other in remaining if matches(where, other.traits)]
        if fence and all(r.traits.get(name) in values for r in (witness.record, *remaining)):
            where.setdefault(name, in_order(values))
        if rounds == MOST_FAULTS or not members:
            members = remaining if rounds == MOST_FAULTS else [start]
            where = widened(where, members)
        taken = {member.id for member in members}
        remaining = [other for other in remaining if other.id not in taken]
        outside = [other for other in passes if not matches(where, other.traits)]
        group = Group(
            witness, where, members, rate=len(members) / (len(members) + len(passes) - len(outside))
        )
        for earlier in [earlier for earlier in groups if _explains(group, earlier)]:
            groups.remove(earlier)
            group.members += earlier.members
            if matches(where, earlier.witness.record.traits):
                group.witness = earlier.witness  # It was the simpler one.
        groups.append(group)
        passes = outside
    for index, group in enumerate(groups):
        for later in groups[index + 1 :]:
            _hand_over(group, later, every_pass)
    while _join_two(groups, every_pass, hidden):
        pass
    for group in groups:
        _clear_witness(group, [other.where for other in groups if other is not group], shrink)
    return groups


def _join_two(groups: list[Group], passes: list[Record], hidden: set[str]) -> bool:
    """From few failures, one fault is cut into corners. Join two that one predicate describes as well."""

    def tried(where: Predicate, members: list[Record]) -> int:
        return len(members) + sum(matches(where, record.traits) for record in passes)

    def fit(where: Predicate, members: list[Record]) -> float:
        return likelihood(len(members), tried(where, members))

    options = []
    for first, second in combinations(groups, 2):
        members, traits = first.members + second.members, [g.witness.record.traits for g in (first, second)]
        simpler, other = sorted(traits, key=lambda own: len(flags_of(own)))
        shared = {name: value for name, value in simpler.items() if value is not True or other.get(name)}
        where = widened(generalise(visible(shared, hidden), members, passes), members)
        loss = fit(first.where, first.members) + fit(second.where, second.members) - fit(where, members)
        beyond = _in_other_dtypes(first, second) or _in_other_dtypes(second, first)
        if beyond and 2 * len(members) > tried(beyond, members):
            where, loss = beyond, 0
        elif _have_twin_witnesses(first, second):
            where, loss = widened(first.where, members), 0
        joined = Group((first if simpler is traits[0] else second).witness, where, members)
        options.append((loss, first, second, replace(joined, rate=len(members) / tried(where, members))))
    if not options or (best := min(options, key=lambda option: option[0]))[0] > -math.log(CHANCE):
        return False
    groups[groups.index(best[1])] = best[3]
    groups.remove(best[2])
    return True


def _have_twin_witnesses(first: Group, second: Group) -> bool:
    """The same wrong answer to the same inputs, under other attributes."""
    seen = [
        (case_text(witness.trial.case).partition("\n")[2], witness.record.finding.message)
        for witness in (first.witness, second.witness)
    ]
    return seen[0] == seen[1] and bool(flags_of(first.witness.record.traits))


def _in_other_dtypes(group: Group, other: Group) -> Predicate:
    """What sets off both, if only their dtypes differ. A fault shows less often in a coarser type."""
    rest = {name: values for name, values in group.where.items() if not name.endswith(MAIN_ROLE)}
    fits = all(matches(rest, record.traits) for record in (other.witness.record, *other.members))
    return rest if fits and rest != group.where else {}


def _clear_witness(group: Group, others: list[Predicate], shrink: Shrink) -> None:
    """A witness that has two faults would go on failing when its own is mended."""

    def is_clear(record: Record) -> bool:
        return not any(matches(where, record.traits) for where in others)

    if not is_clear(group.witness.record) and (start := next(filter(is_clear, group.members), None)):
        witness = shrink(start, others)
        if matches(group.where, witness.record.traits):
            group.witness = witness


def _hand_over(group: Group, later: Group, passes: list[Record]) -> None:
    """Drop a mode, dtype or version that the fault seemed to have only because a later one is there too."""
    for name, values in group.where.items():
        for value in [
            value for value in values if later.where and value != group.witness.record.traits.get(name)
        ]:
            alike = [member for member in group.members if member.traits.get(name) == value]
            corner = group.where | {name: [value]}
            explained = alike and all(matches(later.where, member.traits) for member in alike)
            if explained and any(matches(corner, other.traits) for other in passes):
                values.remove(value)
                group.members = [member for member in group.members if member.traits.get(name) != value]
                later.members += alike


def _explains(group: Group, earlier: Group) -> bool:
    """Whether an earlier group was only a corner of this one, drawn too narrowly from too few cases."""
    covers = bool(group.where) and all(matches(group.where, member.traits) for member in earlier.members)
    return covers and earlier.rate < LOWER * group.rate


def most_promising_first(failures: list[Record], hidden: set[str]) -> list[Record]:
    """By how far a failure can shrink: Hypothesis cannot shrink a saved case, or leave a cell."""

    def promise(record: Record) -> tuple[int, bool, bool, bool, int, int, str]:
        saved = not isinstance(record.origin, Draws)
        confined = isinstance(record.origin, Draws) and record.origin.cell is not None
        unusual = len(flags_of(visible(record.traits, hidden)))
        is_disputed = record.verdict == "disputed"
        return len(record.finding.causes), saved, confined, is_disputed, unusual, record.size, record.id

    return sorted(failures, key=promise)
