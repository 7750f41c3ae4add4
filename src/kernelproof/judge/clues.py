"""What is left of a wrong output once its tensors are dropped, and what many of those say together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.case import Array
from ..core.dtypes import bits_of, is_float, is_integer
from ..operators.tensors import cast

_SENTENCES = {
    "empty": "The output is empty.",
    "reshaped": "The output has the right number of elements.",
    "longer by one": "An axis is one too long.",
    "shorter by one": "An axis is one too short.",
    "nan": "NaN stands where a number is due.",
    "shuffled": "The right values stand in the wrong places.",
    "rounded": "Each wrong element is one too far from zero, as if rounded and not truncated.",
    "off by one": "Each wrong element is off by one.",
    "negated": "The wrong elements have the opposite sign.",
    "zeros": "The wrong elements are all 0.",
    "ones": "The wrong elements are all 1.",
    "float32 errors": "The errors are of the size that float32 arithmetic gives.",
    "16-bit errors": "The errors are of the size that arithmetic in the 16-bit type gives.",
    "close": "The values are close, but beyond the bound.",
}
"""The most telling first."""
_FAR_IN = 32
_TELLING = 4
"""Wrong elements at one end say something only if some output has so many times as many right ones."""


@dataclass(frozen=True, slots=True)
class Clues:
    signs: frozenset[str] = frozenset()
    size: int = 0
    """Of the output. 0 where the places of the wrong elements are not known."""
    first: int = 0
    last: int = 0
    """The flat indices of the first and the last wrong element."""


NO_CLUES = Clues()


def shape_clues(expected: tuple[int, ...], got: tuple[int, ...]) -> Clues:
    steps = set(np.subtract(got, expected)) - {0} if len(got) == len(expected) else set()
    signs = {
        "empty": 0 in got and 0 not in expected,
        "reshaped": np.prod(got) == np.prod(expected),
        "longer by one": steps == {1},
        "shorter by one": steps == {-1},
    }
    return Clues(frozenset(name for name, holds in signs.items() if holds))


def place_clues(wrong: Array, signs: frozenset[str] = frozenset()) -> Clues:
    places = np.flatnonzero(wrong)
    return Clues(signs, wrong.size, int(places[0]), int(places[-1])) if places.size else Clues(signs)


@np.errstate(all="ignore")
def value_signs(expected: Array, got: Array, wrong: Array) -> frozenset[str]:
    if not (is_float(got.dtype) or is_integer(got.dtype)):
        return frozenset()
    due, seen = (cast(array[wrong], np.dtype(np.float64)) for array in (expected, got))
    error, scale = abs(seen - due).max(), abs(cast(expected, np.dtype(np.float64))).max()
    signs = {
        "nan": (np.isnan(seen) & ~np.isnan(due)).all(),
        "shuffled": np.array_equal(np.sort(bits_of(expected[wrong])), np.sort(bits_of(got[wrong]))),
        "rounded": is_integer(got.dtype) and (abs(seen) - abs(due) == 1).all(),
        "off by one": is_integer(got.dtype) and (abs(seen - due) == 1).all(),
        "negated": (seen == -due).all(),
        "zeros": (seen == 0).all(),
        "ones": (seen == 1).all(),
        "float32 errors": got.dtype == np.float64 and 1e-12 * scale < error < 1e-5 * scale,
        "16-bit errors": is_float(got.dtype) and got.dtype.itemsize == 2 and error < 0.1 * scale < np.inf,
        "close": is_float(got.dtype) and error < 1e-2 * scale < np.inf,
    }
    return frozenset(name for name, holds in signs.items() if holds)


def sentences(witness: Clues, every: Sequence[Clues]) -> list[str]:
    """What the witness shares with most failures of its fault, since some have a second fault too."""
    usual = {sign for sign in witness.signs if 3 * sum(sign in one.signs for one in every) >= 2 * len(every)}
    what = [sentence for sign, sentence in _SENTENCES.items() if sign in usual]
    return [*filter(None, [_places([clues for clues in every if clues.size])]), *what[:1]]


def _places(every: list[Clues]) -> str:
    if not every:
        return ""
    largest, start = max(clues.size for clues in every), min(clues.first for clues in every)
    ends = {"last": max(c.size - c.first for c in every), "first": max(c.last + 1 for c in every)}
    for end, count in ends.items():
        if _TELLING * count < largest and (len(every) > 1 or count < _FAR_IN):
            some = "element is" if count == 1 else f"{count:,} elements are"
            return f"Only the {end} {some} wrong."
    if start >= _FAR_IN and sum(clues.first == start for clues in every) > 1:
        return f"The output is right up to element {start:,}."
    return ""
