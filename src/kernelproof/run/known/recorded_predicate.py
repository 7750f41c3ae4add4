"""From the predicate that describes a fault in one run to one that is fit to keep."""

from collections import Counter

from ...core.predicates import Predicate, Trait, matches
from ...core.results import Fault
from ...core.signature import signatures
from ...operators.traits import traits_of
from ..triage.groups import Group
from ..record import Record

_BY_LUCK = 1e-4
"""A value counts as spared when so many of its cases passing has less than this chance."""


def recorded_predicate(fault: Fault, group: Group, records: list[Record]) -> Predicate:
    witness, where = group.witness, {}
    traits = traits_of(witness)
    for name, values in fault.where.items():
        # A file in which a predicate contradicts its witness, or mixes types, does not load.
        if traits.get(name) in values and len(set(map(type, values))) == 1:
            where[name] = _with_the_lucky(name, fault, records)
    if where := {name: values for name, values in where.items() if values}:
        return where
    # Where no trait narrows a fault, the entry at least leaves out other defects or later versions.
    if fault.check == "rejection" and f"({witness.defect})" in fault.symptom:
        return {"defect": [witness.defect]}
    return {"version": [found.version for found in signatures(witness.case.op, witness.case.domain)]}


def _with_the_lucky(name: str, fault: Fault, records: list[Record]) -> list[Trait]:
    """A scattered fault misses a few values by luck, and hits them on another seed. Empty for all values."""
    values, others = fault.where[name], {key: listed for key, listed in fault.where.items() if key != name}
    tried = Counter(r.traits[name] for r in records if name in r.traits and matches(others, r.traits))
    inside = sum(tried[value] for value in values)
    if 2 * fault.count >= inside or 2 * len(values) <= len(tried):
        return values
    spared = {
        value for value in tried.keys() - values if (1 - fault.count / inside) ** tried[value] < _BY_LUCK
    }
    return sorted({*tried, *values} - spared, key=str) if spared else []
