"""Plain facts of a trial, and predicates over them. Faults are told apart, and recorded, by these."""

import json

Trait = str | int | bool
Traits = dict[str, Trait]
Predicate = dict[str, list[Trait]]
"""Holds for a case when each trait that it names has one of the listed values."""


def matches(where: Predicate, traits: Traits) -> bool:
    return all(traits.get(name) in values for name, values in where.items())


def predicate_text(where: Predicate) -> str:
    parts = [
        name if values[0] is True and len(values) == 1 else f"{name} is {' or '.join(map(_word, values))}"
        for name, values in where.items()
    ]
    return ", ".join(parts)


def _word(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
