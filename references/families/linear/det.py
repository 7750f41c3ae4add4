"""Det. docs/numerics.md derives its bound."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from ...arrays import Array, is_half
from ...expectation import Expectation
from ...inexact import Arithmetic
from ...interval import around
from ...node import CheckedNode
from ...result import Result, Whole
from ...rulings import HALF_ARITHMETIC, SUBNORMALS, Readings, touched
from ...ulps import ULPS

_LARGEST_BY_COFACTORS = 4


def det(node: CheckedNode) -> Result:
    x = node.array(0)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise node.invalid(f"X must hold square matrices, not have the shape {list(x.shape)}")
    rulings = touched({SUBNORMALS: True, HALF_ARITHMETIC: is_half(x.dtype)})
    return Whole(x.shape[:-2], x.dtype, partial(_expect, x), rulings)


def _eliminated(matrices: Array) -> Array:
    """The signed product of the pivots, each the greatest that is left in its column."""
    left, each = matrices.copy(), np.arange(len(matrices))
    result = np.ones(len(left), left.dtype)
    while left.shape[1]:
        chosen = np.abs(left[:, :, 0]).argmax(1)
        row = left[each, chosen]
        left[each, chosen] = left[:, 0]
        result *= np.where(chosen, -1, 1) * row[:, 0]
        multiples = left[:, 1:, :1] / np.where(row[:, 0] == 0, 1, row[:, 0])[:, None, None]
        left = left[:, 1:, 1:] - multiples * row[:, None, 1:]
    return result


def _expect(x: Array, readings: Readings) -> Expectation:
    arithmetic, shape, n = Arithmetic(x.dtype, readings), x.shape[:-2], x.shape[-1]
    precision, matrices = arithmetic.precision, x.astype(np.float64).reshape(math.prod(shape), n, n)
    sizes, u = np.abs(matrices), precision.u
    # Beyond these, a pivot, its reciprocal or a product of pivots may leave the range of normal numbers.
    least, most = math.sqrt(precision.smallest_normal), math.sqrt(precision.largest)
    graded = ((sizes == 0) | ((least < sizes) & (sizes < most))).all((1, 2))
    matrices = np.where(graded[:, None, None], matrices, 0)

    # Elimination is exact for a matrix this near, whose singular values are no further from ours.
    singular = np.linalg.svd(matrices, compute_uv=False).astype(precision.wide)
    raised = singular + n * (n + 1) * u * singular[:, :1]
    highest, peak = raised.prod(1), np.maximum(raised, 1).prod(1)
    error = highest - singular.prod(1)
    # The pivots may be multiplied by way of their logarithms.
    logarithms = np.abs(np.log(np.where(raised > 0, raised, 1))).sum(1)
    error += (n + 2 * ULPS["exp"]) * u * (1 + logarithms) * highest + n * arithmetic.underflow * peak
    if n <= _LARGEST_BY_COFACTORS:
        error += (n + math.factorial(n)) * u * sizes.sum(2).prod(1)
    value, graded = _eliminated(matrices.astype(precision.wide)), graded & (peak < most)
    return around(
        value.reshape(shape), np.where(graded, error, 0).reshape(shape), x.dtype, graded.reshape(shape)
    )
