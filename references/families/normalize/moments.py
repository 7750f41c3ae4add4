"""Means and variances, whether taken in two passes or updated as in Welford's method, and their use.

docs/numerics.md derives the bounds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kernelproof.core.dtypes import BY_CODE

from ...arrays import Array, DType, is_float, is_half
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...rulings import HALF_ARITHMETIC
from ...ulps import ULPS
from ..reduce.axes import Rows

_STEP = 2 * ULPS["divide"] + 3
"""The roundings that a term meets outside the sum: a division, and three for a difference and its square."""


def mean_of(x: Inexact, rows: Rows) -> Inexact:
    """It is lost where it is infinite, since a running mean makes NaN of that."""
    precision, size = x.arithmetic.precision, _average(np.abs(x.value), rows)
    error = _average(x.error, rows) + (rows.length + _STEP) * (precision.u * size + x.arithmetic.underflow)
    mean = Inexact(x.arithmetic, _average(x.value, rows), 0).widened(error)
    return _lost_where((max(2, rows.length) * size > precision.largest) | (rows.length == 0), mean)


def variance_of(x: Inexact, mean: Inexact, rows: Rows) -> Inexact:
    precision, variance = x.arithmetic.precision, _average((x.value - mean.value) ** 2, rows)
    off = mean.error + np.sqrt(_average(x.error**2, rows))
    # Each deviation is from some mean of earlier terms. E[x²] - E[x]² has an error of u mean² instead.
    error = 2.5 * np.sqrt(variance) * off + off**2
    size = variance + error
    error = error + (rows.length + _STEP) * (precision.u * size + x.arithmetic.underflow)
    overflows = np.isfinite(variance) & (2 * rows.length * size > precision.largest)
    return _lost_where(overflows | (rows.length == 0), Inexact(x.arithmetic, variance, 0).widened(error))


def inverse_deviation(variance: Inexact, epsilon: float) -> Inexact:
    """No rounding makes a variance negative."""

    def inverse(array: Array) -> Array:
        return np.asarray(1 / np.sqrt(np.where(variance.value < 0, array, np.maximum(array, 0)) + epsilon))

    # The sum with a rounded epsilon costs one more ulp.
    held = variance.widened(variance.arithmetic.of(epsilon).error)
    return held.through(inverse, 1 + ULPS["sqrt"] + ULPS["divide"])


def normalized(
    x: Inexact, mean: Inexact, inverse: Inexact, scale: Inexact, bias: Inexact | None, staged: bool = False
) -> Inexact:
    """In the arithmetic of `scale`. If `staged`, the text has each of the last steps round to its dtype."""
    last = scale.arithmetic

    def stored(number: Inexact) -> Inexact:
        return number.stored_as(last.dtype) if staged else number

    y = stored(stored(last.of((x - mean) * inverse)) * scale)
    if bias is None:
        bias = last.of(0)
    # A kernel may fold all this into x·a + (bias - mean·a), whose two products can cancel.
    a, reach = last.of(inverse) * scale, np.where(np.isfinite(x.value), abs(x.value), 0) + abs(mean.value)
    size, precision = np.abs(a.value) + a.error, last.precision
    y = (y + bias.rounded()).widened(reach * (2 * precision.u * size + last.underflow))
    return _lost_where(np.maximum(reach, 1) * size > precision.largest, y)


def stash_type(node: CheckedNode) -> DType:
    dtype = BY_CODE.get(code := node.attribute("stash_type"))
    if dtype is None or not is_float(dtype):
        raise node.invalid(f"stash_type must name a floating-point type of 16 bits or more, not {code}")
    return dtype


def stashed(arithmetic: Arithmetic, dtype: DType) -> Arithmetic:
    """A 16-bit `stash_type` asks for arithmetic in 16 bits."""
    return replace(
        arithmetic,
        dtype=dtype,
        readings=arithmetic.readings | ({HALF_ARITHMETIC} if is_half(dtype) else set()),
    )


def check_vectors(node: CheckedNode, positions: Sequence[int], length: int) -> None:
    for position in positions:
        if (shape := node.required(position).shape) != (length,):
            name = node.signature.inputs[position].name
            raise node.invalid(f"{name} must have the shape [{length}], not {list(shape)}")


def _average(array: Array, rows: Rows) -> Array:
    return np.asarray(rows.gather(np.add, array) / rows.length)


def _lost_where(lost: Array, number: Inexact) -> Inexact:
    return Inexact(number.arithmetic, number.value, np.where(lost, np.nan, number.error))
