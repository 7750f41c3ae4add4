"""Plain facts of a trial, and predicates over them. Faults are told apart, and recorded, by these."""

import json
import re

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


def predicate_from(text: str) -> Predicate:
    """The inverse of `predicate_text`."""
    terms = (term.partition(" is ") for term in text.split(", ") if term)
    return {name: list(map(_value, words.split(" or "))) if words else [True] for name, _, words in terms}


def _value(word: str) -> Trait:
    value: Trait = json.loads(word) if re.fullmatch(r"true|false|0|-?[1-9]\d*", word) else word
    return value


def _word(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
