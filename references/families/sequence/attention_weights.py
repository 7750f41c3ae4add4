"""From queries and keys to the weights of attention, with room for each usual way to get there."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ...arrays import Array, DType
from ...inexact import Inexact
from ...precision import precision_of
from ...rulings import Ruling
from .shared import EXP_ROUNDINGS, lost_unless

FLOAT32_SCALE = Ruling(
    "float32 scale",
    refusable=False,
    ours="float64 Attention works out its scale in float64",
    other="In float32, the type of the attribute",
)
_EXPONENT_ROUNDINGS = 8
"""Of the logit and of its row's greatest, as both are taken to base 2 and subtracted in stages."""


def stored(number: Inexact, dtypes: Iterable[DType]) -> Inexact:
    for dtype in dtypes:
        number = number.stored_as(dtype)
    return number


def scaled_products(queries: Inexact, keys: Inexact, scale: float | None) -> Inexact:
    """Both are scaled by the root, as the text has it. That errs more than to scale the product."""
    arithmetic = of_scale = queries.arithmetic
    if arithmetic.dtype == np.float64 and arithmetic.takes(FLOAT32_SCALE):
        of_scale = arithmetic.in_type(np.dtype(np.float32))
    factor = 1 / of_scale.of(keys.shape[3]).sqrt() if scale is None else of_scale.of(scale)
    root = arithmetic.of(factor.sqrt()).stored_as(arithmetic.dtype)
    a, b = ((one * root).stored_as(arithmetic.dtype) for one in (queries, keys))
    products = (a @ b.moved(lambda array: array.swapaxes(2, 3))).stored_as(arithmetic.dtype)
    q_norms, k_norms = (np.sqrt(np.square(one.value).sum(3)) for one in (queries, keys))
    # The unscaled product must not overflow either.
    return lost_unless(q_norms[..., None] * k_norms[:, :, None] < arithmetic.precision.largest, products)


def capped(scores: Inexact, cap: float) -> Inexact:
    dtype = scores.arithmetic.dtype
    limit = scores.arithmetic.of(cap).stored_as(dtype)
    return ((scores / limit).stored_as(dtype).tanh().stored_as(dtype) * limit).stored_as(dtype)


def biased(scores: Inexact, bias: Array) -> Inexact:
    """Unlike a plain sum, it is not lost where it may overflow downward, as next to the lowest value."""
    value, u = scores.value + bias, precision_of(scores.arithmetic.dtype).u
    rounding = np.where(np.isfinite(value) & (bias != 0), u * abs(bias) + u * (abs(value) + scores.error), 0)
    return lost_unless(bias < np.inf, Inexact(scores.arithmetic, value, scores.error + rounding))


def softmax(logits: Inexact, dtype: DType) -> Inexact:
    """Along the last axis, as computed in `dtype`. A row with nothing but -inf gives zeros."""
    arithmetic, x, error = logits.arithmetic, logits.value, logits.error
    narrowing = precision_of(dtype).u if dtype != arithmetic.dtype else 0
    if narrowing > precision_of(arithmetic.dtype).u:
        arithmetic = arithmetic.in_type(dtype)
    precision, attended = arithmetic.precision, x > -np.inf
    # No shift changes the result, so a kernel's own maximum matters only by the roundings that it causes.
    shift = np.where(attended.any(-1, keepdims=True), x.max(-1, keepdims=True, initial=-np.inf), 0)
    unit = _EXPONENT_ROUNDINGS * precision.u
    merging = 2 * math.log(max(1, x.shape[-1]))  # Parts of a row may be merged by their sums' logarithms.
    error = error + (unit + narrowing) * abs(np.where(attended, x, 0)) + unit * (abs(shift) + merging)
    vanishes = x - shift + error < math.log(precision.smallest_subnormal) - 1
    terms = Inexact(arithmetic, np.where(vanishes, 0, x - shift), np.where(vanishes, 0, error)).exp()
    terms = terms.where(~vanishes, 0)
    # An online softmax rescales a term for each greater one, and only so many of those fit in the sum.
    most, least = (terms.value + terms.error).sum(-1, keepdims=True), np.maximum(terms.value - terms.error, 0)
    rescalings = np.where(vanishes, 0, np.fmin((~vanishes).sum(-1, keepdims=True), most / least))
    terms = terms.rounded(EXP_ROUNDINGS * rescalings)
    weights = terms / terms.sum(-1, keepdims=True).where(~vanishes.all(-1, keepdims=True), 1)
    weights = stored(weights, {dtype, logits.arithmetic.dtype})
    return logits.arithmetic.of(weights).where(~vanishes | np.isnan(weights.error), 0)
