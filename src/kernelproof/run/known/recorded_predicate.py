"""From the predicate that describes a fault in one run to one that is fit to keep."""

from collections import Counter

from ...core.predicates import Predicate, Trait, matches
from ...core.signature import signatures
from ...judge.finding import OF_PARENT
from ...operators.traits import traits_of
from ..record import Record
from ..triage.groups import Group
from ..triage.predicates import in_order, widened

_BY_LUCK = 1e-4
"""A value counts as spared when so many of its cases passing has less than this chance."""
_OFTEN = 5
"""If every listed value has failed so often, hardly any other waits to be seen."""


def recorded_predicate(group: Group, records: list[Record]) -> Predicate:
    witness = group.witness.trial
    # A file in which a predicate contradicts its witness does not load.
    seen = widened(
        group.where, [*group.members, Record("", traits_of(witness), 0, group.witness.record.finding)]
    )
    where = {name: values for name in seen if (values := _with_the_lucky(name, seen, group, records))}
    if witness.defect and not group.witness.record.finding.symptom.endswith(OF_PARENT):
        return {"defect": [witness.defect], **where}
    # Where no trait narrows a fault, the entry at least leaves out later versions.
    return where or {"version": [found.version for found in signatures(witness.case.op, witness.case.domain)]}


def _with_the_lucky(name: str, where: Predicate, group: Group, records: list[Record]) -> list[Trait]:
    """A fault misses a few values by luck, and hits them on another seed. Empty for all values."""
    values, others = where[name], {key: listed for key, listed in where.items() if key != name}
    failed = Counter(member.traits.get(name) for member in group.members)
    if isinstance(values[0], bool):
        return values
    ids = {member.id for member in group.members}
    judged = [r for r in records if name in r.traits and (r.verdict == "passed" or r.id in ids)]
    tried = Counter(record.traits[name] for record in judged if matches(others, record.traits))
    rate = len(group.members) / (1 + sum(tried[value] for value in values))
    is_sharp = rate > 0.5 or (len(values) == 1 and len(ids) > 4 * _OFTEN)
    if is_sharp and min(failed[value] for value in values) >= _OFTEN:
        return values
    spared = {value for value in tried.keys() - values if (1 - min(rate, 0.9)) ** tried[value] < _BY_LUCK}
    # A cause narrows an entry better than a long list would.
    return (
        in_order({*(r.traits[name] for r in judged), *values} - spared) if spared and not group.cause else []
    )
