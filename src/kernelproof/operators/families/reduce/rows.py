"""Data for an operator that works along `axes`. A row holds the elements that differ only along them."""

import math
from collections.abc import Callable

import ml_dtypes
import numpy as np

from ....core.case import Array
from ....core.dtypes import DType, is_float
from ....references.families.reduce.axes import Rows
from ....references.families.reduce.choosing import ends_of
from ...choices import Choices
from ...tensors import addends, cast, numbers, require_room

RowData = Callable[[Choices, DType, Rows], Array]
_SHORT = 12
"""A product of so many ordinary numbers stays in range."""


def terms(choices: Choices, dtype: DType, rows: Rows) -> Array:
    return addends(choices, dtype, rows.whole)


def positive_terms(choices: Choices, dtype: DType, rows: Rows) -> Array:
    """Mostly, so that their sum has a logarithm."""
    data = terms(choices, dtype, rows)
    with np.errstate(invalid="ignore"):
        return data if choices.rarely(8) else np.asarray(np.abs(data))


def factors(choices: Choices, dtype: DType, rows: Rows) -> Array:
    """A long row is mostly 1 and -1, so that its product stays in range and each sign counts."""
    if choices.one_in(2) if rows.length <= _SHORT else choices.rarely(8):
        return numbers(choices, dtype, rows.whole)
    matrix, rng = _matrix(rows) + 1, choices.rng()
    if is_float(dtype) and choices.one_in(2):
        matrix += rng.uniform(-1, 1, matrix.shape) / max(4, rows.length)
    for place in _some_places(rng, rows, 4):
        matrix[place] = rng.choice([2, 3, 0.5] if is_float(dtype) else [2, 3], len(matrix))
    if dtype.kind != "u":
        matrix *= rng.choice([1, -1], matrix.shape)
    return _tensor(matrix, dtype, rows)


def contestants(choices: Choices, dtype: DType, rows: Rows) -> Array:
    """For a maximum or a minimum: rows of one sign, rows at an end of the type, and late winners."""
    style = choices.weighted(("any", 4), ("late", 2), ("one sign", 2), ("at an end", 2 * (not choices.plain)))
    data = numbers(choices, dtype, rows.whole)
    if style == "any" or not data.size:
        return data
    rng, matrix = choices.rng(), _matrix(rows)
    if style == "at an end" or dtype == np.bool_:
        end = np.array(choices.pick(ends_of(dtype)), dtype)
        return np.where(rng.random(rows.whole) * rows.length < 0.5, data, end)
    matrix += rng.integers(10, 100, matrix.shape)
    if style == "late":
        matrix[:, -2:] = rng.choice([1, 120], matrix[:, -2:].shape)
    return _tensor(-matrix if dtype.kind != "u" and choices.one_in(2) else matrix, dtype, rows)


def logits(choices: Choices, dtype: DType, rows: Rows) -> Array:
    """Rows whose exponentials overflow or vanish, that keep rising, have one peak, or are masked."""
    style = choices.weighted(("any", 3), ("far", 3), ("rising", 1), ("masked", 3), ("peak", 2))
    if style == "any" or not is_float(dtype):
        return numbers(choices, dtype, rows.whole)
    matrix, rng = _matrix(rows), choices.rng()
    matrix += rng.integers(-16, 16, matrix.shape) / 4
    if style == "far":
        matrix += rng.choice([-1000, -120, 100, 1000], (len(matrix), 1))
    elif style == "rising":
        matrix.sort()
    elif style == "peak":  # Only so does a maximum that misses an element show: the exponential overflows.
        for place in _some_places(rng, rows, 1)[1:]:
            matrix[place] = 1000
    else:
        mask = choices.pick([-np.inf, -1e4, float(ml_dtypes.finfo(dtype).min)])
        seen = np.zeros(matrix.shape, bool)
        for place in _some_places(rng, rows, min(30, rows.length // 2)):
            seen[place] = True
        seen[:1] &= not choices.rarely(4)
        matrix[~seen] = mask
    return _tensor(matrix, dtype, rows)


def samples(choices: Choices, dtype: DType, rows: Rows) -> Array:
    """For a mean and a variance: rows that are constant, tiny, or far from 0 with a small spread."""
    style = choices.weighted(("any", 5), ("apart", 3), ("tiny", 1), ("far", 2 * (not choices.plain)))
    if style == "any":
        return numbers(choices, dtype, rows.whole)
    matrix, rng = _matrix(rows), choices.rng()
    matrix += rng.uniform(-2, 2, matrix.shape)
    if style == "far":
        # As far as leaves the spread well above a rounding, and above the bound of the mean.
        digits = ml_dtypes.finfo(dtype).nmant
        matrix += choices.pick([1, -1]) * min(2.0 ** (digits - 3), 2.0**17 / (rows.length + 8))
    elif style == "tiny":
        matrix /= 512
    else:
        matrix += np.linspace(0, 3, rows.length)  # So that a part of a row has another mean.
        matrix *= rng.choice([0.25, 1, 4], (len(matrix), 1))
    if choices.rarely(8):
        matrix[:1] = choices.pick([0, 3, 0.1])
    return _tensor(matrix, dtype, rows)


def _matrix(rows: Rows) -> Array:
    require_room(rows.whole)
    return np.zeros((math.prod(rows.shape), rows.length))


def _tensor(matrix: Array, dtype: DType, rows: Rows) -> Array:
    return cast(rows.tensor(matrix), dtype).copy()


def _some_places(rng: np.random.Generator, rows: Rows, count: int) -> list[tuple[Array, Array | int]]:
    """Each indexes one element in every row of a matrix. The first is the rows' end."""
    every = np.arange(math.prod(rows.shape))
    if not rows.length:
        return []
    return [(every, -1), *((every, rng.integers(0, rows.length, every.size)) for _ in range(count))]
