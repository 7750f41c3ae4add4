"""The values that an output may have, as plain arrays.

They are found by putting values to the reference's expectations, so a plugin's own kind needs no code here.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import ml_dtypes
import numpy as np

from ...core.case import Array
from ...core.dtypes import STRING, DType, bits_of, is_float, is_integer
from ...references.expectation import AnyNaN, Expectation, bits_differ

Accepts = Callable[[Array], Array]
"""Marks the elements of an output that are allowed."""
_MOST_INPUT_VALUES = 256


@dataclass
class Allowed:
    """An element is right if any field allows it."""

    value: Array
    ranges: list[tuple[Array, Array]] = field(default_factory=list)
    """Least and greatest values."""
    others: list[Array] = field(default_factory=list)
    """Further answers, bit for bit."""
    any_nan: Array | None = None
    ungraded: Array | None = None
    in_parts: bool = False
    """The output is complex, and every array has a last axis for the real and the imaginary part."""


@np.errstate(all="ignore")
def allowed_by(options: Sequence[Expectation], inputs: Sequence[Array]) -> Allowed:
    """Each element may meet any of the options, of which the first is the best."""
    best = options[0].value

    def accepts(got: Array) -> Array:
        return np.asarray(~np.all([option.wrong(np.asarray(got)) for option in options], axis=0))

    ungraded = np.any(
        [np.zeros(best.shape, bool) if o.graded is None else ~o.graded for o in options], axis=0
    )
    ends = [end for o in options for end in (o.low, o.high) if end is not None and end.shape == best.shape]
    values = [option.value for option in options]
    if best.dtype.kind == "c" and ends:
        found = _probe(
            _by_part(accepts, best),
            list(map(_parts, values)),
            [np.stack([end.real, end.real], -1).astype(best.real.dtype) for end in ends],
            np.stack([ungraded, ungraded], -1),
            [],
        )
        found.in_parts = True
        return found
    # Another kind of expectation may let an element be one of several that the inputs hold.
    is_plain = all(type(option) in (Expectation, AnyNaN) for option in options)
    copied = [] if is_plain else _input_values(inputs, best)
    return _probe(accepts, values, [end.astype(best.dtype) for end in ends], np.asarray(ungraded), copied)


def _probe(
    accepts: Accepts, values: list[Array], ends: list[Array], ungraded: Array, copied: list[Array]
) -> Allowed:
    best = values[0]
    found = Allowed(best, ungraded=ungraded if ungraded.any() else None)
    if not best.size:
        return found
    if ends:
        found.ranges = _ranges(accepts, best, [*values, *ends], ungraded)
    if (nans := _nans(best)) and (any_nan := np.all([*map(accepts, nans), ~ungraded], axis=0)).any():
        found.any_nan = np.asarray(any_nan)
    for candidate in [*values[1:], *ends, *_special_values(best), *copied]:
        if (unlisted := ~_covers(found, candidate)).any():
            _add_other(found, candidate, unlisted & accepts(candidate))
    return found


def _covers(allowed: Allowed, got: Array) -> Array:
    masks = [~bits_differ(got, value) for value in (allowed.value, *allowed.others)]
    masks += [(low <= got) & (got <= high) for low, high in allowed.ranges]
    if allowed.any_nan is not None:
        masks.append(allowed.any_nan & np.isnan(got))
    if allowed.ungraded is not None:
        masks.append(allowed.ungraded)
    return np.asarray(np.any(masks, axis=0))


def _add_other(allowed: Allowed, candidate: Array, wanted: Array) -> None:
    """Each element goes into the first array that has room for it."""
    for other in allowed.others:
        room = wanted & ~bits_differ(other, allowed.value)
        np.copyto(other, candidate, where=room)
        wanted = wanted & ~room
    if wanted.any():
        allowed.others.append(np.where(wanted, candidate, allowed.value))


def _ranges(accepts: Accepts, best: Array, seeds: list[Array], ungraded: Array) -> list[tuple[Array, Array]]:
    """The stretches of allowed values round the seeds. The reference's `low` and `high` may span gaps."""
    stacked = np.array(seeds)
    stacked = np.take_along_axis(stacked, np.argsort(_wide(stacked), axis=0), axis=0)
    points = [stacked[0, ...]]
    for index in range(1, len(stacked)):
        points += [_middle(points[-1], stacked[index, ...]), stacked[index, ...]]
    marked = [(point, accepts(point) & ~np.isnan(_wide(point)) & ~ungraded) for point in points]
    starts, stops = [marked[0]], []
    for (below, was_allowed), (above, is_allowed) in pairwise(marked):
        last, first = _edge(accepts, below, np.where(was_allowed != is_allowed, above, below), was_allowed)
        stops.append((last, was_allowed & ~is_allowed))
        starts.append((first, is_allowed & ~was_allowed))
    stops.append(marked[-1])
    # Nothing lies between NaNs, and no integer but the best answer lies between that and itself.
    nothing = best if is_integer(best.dtype) else np.full(best.shape, np.nan, best.dtype)
    ranges = []
    for low, high in zip(_in_turn(starts, nothing), _in_turn(stops, nothing), strict=True):
        # A range cannot tell the zeros apart.
        one_zero = (low == 0) & (high == 0) & ~(accepts(low) & accepts((-low).astype(low.dtype)))
        low, high = np.where(one_zero, nothing, low), np.where(one_zero, nothing, high)
        if ((low < high) | ((low == high) & ((low != best) | (low == 0)))).any():
            ranges.append((low, high))
    return ranges


def _edge(accepts: Accepts, below: Array, above: Array, was_allowed: Array) -> tuple[Array, Array]:
    """Bisects down to the two neighbouring values between which the verdict changes."""
    while True:
        middle = _middle(below, above)
        is_open = (below < middle) & (middle < above)
        if not is_open.any():
            return below, above
        as_below = accepts(middle) == was_allowed
        below, above = (
            np.where(is_open & as_below, middle, below),
            np.where(is_open & ~as_below, middle, above),
        )


def _in_turn(marked: list[tuple[Array, Array]], filler: Array) -> Iterator[Array]:
    """Each element's first marked value, then its second, and so on."""
    counts = np.cumsum([mask for _, mask in marked], axis=0)
    for turn in range(1, int(counts.max()) + 1):
        row = filler
        for (values, mask), count in zip(marked, counts, strict=True):
            row = np.where(mask & (count == turn), values, row)
        yield row


def _middle(low: Array, high: Array) -> Array:
    if is_integer(low.dtype):
        return np.asarray((low.astype(object) + high.astype(object)) // 2, object).astype(low.dtype)
    largest = float(ml_dtypes.finfo(low.dtype).max)
    half, other_half = (np.clip(_wide(end), -largest, largest) / 2 for end in (low, high))
    middle = np.asarray(half + other_half).astype(low.dtype)
    return np.where((low < middle) & (middle < high), middle, low)


def _wide(array: Array) -> Array:
    return array if array.dtype.kind in "iu" else array.astype(np.float64)


def _nans(like: Array) -> list[Array]:
    """Two outputs of NaNs that differ in their bits, if the type has such."""
    if like.dtype.kind == "c":
        return [np.full(like.shape, complex(nan, nan), like.dtype) for nan in (np.nan, -np.nan)]
    if not is_float(like.dtype):
        return []
    nan = np.full(like.shape, np.nan, like.dtype)
    others = (np.asarray(bits_of(nan) ^ 1, f"u{like.itemsize}").view(like.dtype), np.asarray(-nan))
    return [nan, *others] if np.isnan(nan).all() and np.isnan(others[0]).all() else [nan, others[1]]


def _special_values(like: Array) -> list[Array]:
    numbers = (0.0, -0.0, np.inf, -np.inf) if is_float(like.dtype) else ()
    return [np.full(like.shape, number, like.dtype) for number in numbers]


def _input_values(inputs: Sequence[Array], like: Array) -> list[Array]:
    alike = [array.reshape(-1)[: 16 * _MOST_INPUT_VALUES] for array in inputs if array.dtype == like.dtype]
    flat = np.concatenate([_zero(like.dtype), *alike])
    places = {item if like.dtype == STRING else item.tobytes(): at for at, item in enumerate(flat)}
    chosen = list(places.values())[:_MOST_INPUT_VALUES]
    return [np.broadcast_to(flat[at, ...], like.shape) for at in chosen]


def _zero(dtype: DType) -> Array:
    return np.array([""], STRING) if dtype == STRING else np.zeros(1, dtype)


def _parts(array: Array) -> Array:
    return np.stack([array.real, array.imag], -1)


def _by_part(accepts: Accepts, best: Array) -> Accepts:
    def accepts_parts(parts: Array) -> Array:
        real, imaginary = best.copy(), best.copy()
        real.real, imaginary.imag = parts[..., 0], parts[..., 1]
        return np.stack([accepts(real), accepts(imaginary)], -1)

    return accepts_parts
