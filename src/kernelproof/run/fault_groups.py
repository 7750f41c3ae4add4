"""Tells apart the faults behind failures that have one symptom.

The smallest failure is shrunk. The flags that survive shrinking are what the fault needs, and the pass and
fail counts show which versions, dtypes and modes it spares. The failures that this predicate leaves over
are another fault's, and are shrunk in turn while being kept outside it.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ..core.predicates import Predicate, Trait, Traits, matches
from ..core.trial import Trial
from ..generate.plan import Draws
from .record import Record

MOST_FAULTS = 6
"""For one symptom of one operator. The last takes all that is left."""
_CHANCE = 0.005
_LOWER = 4
"""A failure rate counts as another only when it is this many times lower."""

Shrink = Callable[[Record, list[Predicate]], tuple[Trial, Record]]
"""Gives a smaller trial that fails alike and matches none of the predicates, with its record."""


@dataclass(eq=False)
class Group:
    witness: Trial
    record: Record
    where: Predicate
    members: list[Record]
    rate: float = 1.0
    """The share of the cases inside `where` that failed."""


def separate(failures: list[Record], passes: list[Record], shrink: Shrink) -> list[Group]:
    groups: list[Group] = []
    remaining = sorted(failures, key=_promise)
    rounds, every_pass = 0, passes
    while remaining:
        rounds += 1
        witness, record = shrink(remaining[0], [group.where for group in groups])
        where = generalise(record.traits, remaining, passes)
        members = [other for other in remaining if matches(where, other.traits)]
        if rounds == MOST_FAULTS or not members:
            members = remaining if rounds == MOST_FAULTS else remaining[:1]
            where = _widened(where, members)
        taken = {member.id for member in members}
        remaining = [other for other in remaining if other.id not in taken]
        outside = [other for other in passes if not matches(where, other.traits)]
        rate = len(members) / (len(members) + len(passes) - len(outside))
        group = Group(witness, record, where, members, rate)
        for earlier in [earlier for earlier in groups if _explains(group, earlier)]:
            groups.remove(earlier)
            group.members += earlier.members
            group.witness, group.record = earlier.witness, earlier.record  # It was the simpler one.
        groups.append(group)
        passes = outside
    for index, group in enumerate(groups):
        for later in groups[index + 1 :]:
            _hand_over(group, later, every_pass)
    return groups


def _hand_over(group: Group, later: Group, passes: list[Record]) -> None:
    """Drop a mode, dtype or version that the fault seemed to have only because a later one is there too."""
    for name, values in group.where.items():
        for value in [value for value in values if later.where and value != group.record.traits.get(name)]:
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
    return covers and earlier.rate < _LOWER * group.rate


def generalise(witness: Traits, failures: list[Record], passes: list[Record]) -> Predicate:
    flags: Predicate = {name: [True] for name, value in witness.items() if value is True}
    where = _with_categories(flags, witness, failures, passes)
    for name in flags:
        # Shrinking may run out of time, or be unable to drop a flag that the fault does not need.
        rest = {other: values for other, values in where.items() if other != name}
        failed, tried = _tally(name, rest, failures, passes)
        if (
            failed[False] >= 3
            and _LOWER * failed[False] * (tried[True] + 1) >= (failed[True] + 1) * tried[False]
        ):
            where = rest
    needed: Predicate = {name: [True] for name in flags if name in where}
    return where if needed == flags else _with_categories(needed, witness, failures, passes)


def _with_categories(
    flags: Predicate, witness: Traits, failures: list[Record], passes: list[Record]
) -> Predicate:
    """Narrow by one category at a time, first by the one that rules out most."""
    where = dict(flags)
    while True:
        options = [
            (*_affected(name, value, where, failures, passes), name)
            for name, value in witness.items()
            if not isinstance(value, bool) and name not in where
        ]
        spared, values, name = max(options, key=lambda option: option[0], default=(0, [], ""))
        if not spared:
            return where
        where[name] = values


def _affected(
    name: str, value: Trait, where: Predicate, failures: list[Record], passes: list[Record]
) -> tuple[int, list[Trait]]:
    """The number of cases with a value that the fault clearly spares, and the other values."""
    failed, tried = _tally(name, where, failures, passes)
    if not failed[value]:
        failed[value], tried[value] = 1, tried[value] + 1  # The witness itself.
    rate = failed[value] / (tried[value] + 1)
    spared = {
        other for other in tried if other != value and _clearly_fewer(failed[other], tried[other], rate)
    }
    hit = {value, *failed} - spared
    # No single value need stand out for it to be no accident that every failure has the witness's.
    agree = hit == {value} and (tried[value] / max(1, tried.total())) ** (failed[value] - 1) < _CHANCE
    if agree or len(hit) <= len(spared):
        spared = tried.keys() - hit
    return sum(tried[other] for other in spared), sorted({value, *tried} - spared, key=str)


def _tally(
    name: str, where: Predicate, failures: list[Record], passes: list[Record]
) -> tuple[Counter[Trait], Counter[Trait]]:
    failed, passed = (
        Counter(r.traits[name] for r in records if name in r.traits and matches(where, r.traits))
        for records in (failures, passes)
    )
    return failed, failed + passed


def _clearly_fewer(failed: int, tried: int, rate: float) -> bool:
    """Far below the rate, and by more than chance (Chernoff's bound on the binomial tail)."""
    seen = failed / tried
    if seen * _LOWER > rate:
        return False
    divergence = (1 - seen) * math.log((1 - seen) / (1 - min(rate, 0.999)))
    divergence += seen * math.log(seen / rate) if seen else 0
    return math.exp(-tried * divergence) < _CHANCE


def _widened(where: Predicate, members: list[Record]) -> Predicate:
    widened = {}
    for name, values in where.items():
        seen = {*values, *(member.traits.get(name, False) for member in members)}
        if not (isinstance(values[0], bool) and len(seen) > 1):
            widened[name] = sorted(seen, key=str)
    return widened


def _promise(record: Record) -> tuple[bool, bool, bool, int, int, str]:
    """By how far a failure can shrink: Hypothesis cannot shrink a saved case, or leave a cell."""
    saved = not isinstance(record.origin, Draws)
    confined = isinstance(record.origin, Draws) and record.origin.cell is not None
    unusual = sum(value is True for value in record.traits.values())
    return saved, confined, record.verdict == "disputed", unusual, record.size, record.id
