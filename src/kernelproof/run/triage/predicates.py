"""From the traits of the cases that failed, and of those that did not, to what a fault needs."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from ...core.predicates import Predicate, Trait, Traits, matches
from ...operators.traits import SMALLNESS
from ..record import Record

CHANCE = 0.005
LOWER = 4
"""A failure rate counts as another only when it is this many times lower."""


def in_order(values: Iterable[Trait]) -> list[Trait]:
    return sorted(set(values), key=lambda value: (isinstance(value, str), value))


def flags_of(traits: Traits) -> Predicate:
    return {name: [True] for name, value in traits.items() if value is True and name not in SMALLNESS}


def densest(failures: list[Record], passes: list[Record], hidden: set[str]) -> tuple[str, list[Trait]]:
    """The trait, and its values, that tell the failures from the passes best. Empty if it could be chance."""
    options = []
    for name in sorted({name for record in failures for name in record.traits} - hidden):
        failed, tried = _tally(name, {}, failures, passes)
        ranked = sorted(in_order(failed), key=lambda value: -failed[value] / tried[value])
        for count in range(1, len(ranked) + 1):
            hit, inside = (sum(counts[value] for value in ranked[:count]) for counts in (failed, tried))
            rest = failed.total() - hit, tried.total() - inside
            gain = likelihood(hit, inside) + likelihood(*rest) - likelihood(failed.total(), tried.total())
            options.append((gain - count, name, ranked[:count]))
    gain, name, values = max(options, key=lambda option: option[0], default=(0, "", []))
    return (name, values) if gain > -math.log(CHANCE) else ("", [])


def likelihood(failed: int, tried: int) -> float:
    """The logarithm, at the rate that fits best."""
    return sum(count * math.log(count / tried) for count in (failed, tried - failed) if count)


def generalise(witness: Traits, failures: list[Record], passes: list[Record], needed: str = "") -> Predicate:
    """The flags that survived shrinking, and the versions, dtypes and modes that the counts show."""
    flags = flags_of(witness)
    where = _with_categories(flags, witness, failures, passes)
    for name in [name for name in flags if name != needed]:
        # Shrinking may be cut short, or be unable to drop a flag that the fault does not need.
        rest = {other: values for other, values in where.items() if other != name}
        failed, tried = _tally(name, rest, failures, passes)
        if (
            failed[False] >= 3
            and LOWER * failed[False] * (tried[True] + 1) >= (failed[True] + 1) * tried[False]
        ):
            where = rest
    kept: Predicate = {name: [True] for name in flags if name in where}
    return where if kept == flags else _with_categories(kept, witness, failures, passes)


def common_to(members: Sequence[Record], witness: Traits, others: Sequence[Record]) -> Predicate:
    """For failures that are known to be one fault: what they all have, where that is no accident."""
    where: Predicate = {}
    terms = widened({name: [value] for name, value in witness.items() if value is not False}, members)
    while terms:
        inside = {name: [r for r in others if r.traits.get(name) in terms[name]] for name in terms}
        name = min(terms, key=lambda name: (len(inside[name]) // 2, len(terms[name])))
        values = terms.pop(name)
        share = (len(members) + len(inside[name])) / (len(members) + len(others))
        if share ** max(0, len(members) - len(values)) < CHANCE and (len(values) == 1 or share < 0.5):
            where[name], others = values, inside[name]
    return where


def widened(where: Predicate, members: Sequence[Record]) -> Predicate:
    """So that it holds for all of them."""
    seen = {name: {*values, *(r.traits.get(name) for r in members)} for name, values in where.items()}
    return {
        name: in_order(value for value in values if value is not None)
        for name, values in seen.items()
        if None not in values and not (isinstance(where[name][0], bool) and len(values) > 1)
    }


def without_implied(where: Predicate, records: Sequence[Record]) -> Predicate:
    """Drops each term that rules out no case beyond the others, the commonest first."""
    known = [record.traits for record in records if len(record.traits) > 2]
    kept = dict(where)
    for name in sorted(where, key=lambda name: -sum(traits.get(name) in where[name] for traits in known)):
        rest = {other: values for other, values in kept.items() if other != name}
        inside = [traits for traits in known if matches(rest, traits)]
        if inside and all(traits.get(name) in where[name] for traits in inside):
            kept = rest
    return kept


def _with_categories(
    flags: Predicate, witness: Traits, failures: list[Record], passes: list[Record]
) -> Predicate:
    """Narrow by one category at a time, first by the one that rules out most."""
    where = dict(flags)
    # The witness is no evidence for what shrinking gives to any.
    small = [n for n in SMALLNESS if witness.get(n) and sum(bool(r.traits.get(n)) for r in failures) > 1]
    while True:
        options = [
            (*_affected(name, value, where, failures, passes), name)
            for name, value in witness.items()
            if name not in where and (name in small or not isinstance(value, bool))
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
    agree = hit == {value} and (tried[value] / max(1, tried.total())) ** (failed[value] - 1) < CHANCE
    if agree or len(hit) <= len(spared):
        spared = tried.keys() - hit
    return sum(tried[other] for other in spared), in_order({value, *tried} - spared)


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
    if seen * LOWER > rate:
        return False
    divergence = (1 - seen) * math.log((1 - seen) / (1 - min(rate, 0.999)))
    divergence += seen * math.log(seen / rate) if seen else 0
    return math.exp(-tried * divergence) < CHANCE
