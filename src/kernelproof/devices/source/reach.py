"""Which declarations some code needs, going by names alone. One too many is mostly harmless."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TypeVar

from .declarations import Declaration

Placed = TypeVar("Placed")


def unreached(
    candidates: Sequence[tuple[Declaration, Placed]],
    mentioned: Iterable[str],
    mentions: Callable[[Declaration, Placed], set[str]],
) -> list[tuple[Declaration, Placed]]:
    """Those that neither `mentioned` names, nor anything that it leads to."""
    words, left = set(mentioned), list(candidates)
    while True:
        is_named = _naming(frozenset(words))
        reached = [not one.names or any(map(is_named, one.names)) for one, _ in left]
        if not any(reached):
            return left
        words = words.union(*(mentions(*one) for one, found in zip(left, reached, strict=True) if found))
        left = [one for one, found in zip(left, reached, strict=True) if not found]


def _naming(words: frozenset[str]) -> Callable[[str], bool]:
    """Where a macro pastes words together, any name that can be spelled with them is named."""

    @cache
    def is_spelled(name: str) -> bool:
        return name in words or any(name[:n] in words and is_spelled(name[n:]) for n in range(1, len(name)))

    return is_spelled if "##" in words else words.__contains__
