"""Sums of products of inputs, which a kernel may take in any order. docs/numerics.md derives the bound.

`Inexact` would give it too, at several times the cost, since it cannot assume that its operands are exact.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...arrays import Array, DType, Shape, is_half, is_integer
from ...expectation import Expectation
from ...inexact import Arithmetic
from ...interval import around
from ...precision import precision_of
from ...result import Result, Whole
from ...rulings import HALF_ARITHMETIC, INTEGER_OVERFLOW, SUBNORMALS, TF32, Readings, Ruling, touched

_TF32_DIGITS = 11


@dataclass(frozen=True)
class Estimate:
    value: Array
    error: Array
    may_be_non_finite: Array | bool
    graded: Array | bool = True

    def allowing_non_finite(self, where: Array | bool) -> Estimate:
        return replace(self, may_be_non_finite=self.may_be_non_finite | where)


@dataclass(frozen=True)
class Products:
    """alpha * product(*factors) + beta * bias, where `product` sums products of an element of each factor."""

    product: Callable[..., Array]
    factors: Sequence[Array]
    bias: Array = field(default_factory=lambda: np.zeros(()))
    alpha: float = 1.0
    beta: float = 1.0
    in_stages: bool = False
    """Whether a kernel may multiply partial sums by further factors."""

    def estimate(self, arithmetic: Arithmetic) -> Estimate:
        precision, alpha, beta = arithmetic.precision, abs(self.alpha), abs(self.beta)
        *sizes, bias = map(magnitudes, (*self.factors, self.bias))
        unscaled = self._sum(sizes)
        size = alpha * unscaled + beta * bias
        peak, greatest = np.fmax(size, unscaled), [float(one.max(initial=1)) for one in sizes]
        is_cut = TF32 in arithmetic.readings

        # Whole numbers add up without rounding in any order, as long as every partial sum fits.
        grain = max(scale.as_integer_ratio()[1] if math.isfinite(scale) else 1 for scale in (alpha, beta))
        is_exact = all(map(is_whole, (*sizes, bias))) & (peak * grain <= 2.0**precision.digits)
        if is_cut:
            is_exact &= (peak if self.in_stages else max(greatest)) <= 2**_TF32_DIGITS
        wide = np.dtype(np.float64) if is_exact.all() else precision.wide
        value = self.product(*(factor.astype(wide) for factor in self.factors))
        value = np.asarray(self.alpha * value + self.beta * self.bias.astype(wide))

        # What an intermediate result may still be multiplied by.
        is_regrouped = self.in_stages or alpha != 1
        reach = max(1, alpha, beta) * (math.prod(greatest) if is_regrouped else 1)
        error = np.zeros(())
        if not is_exact.all():
            error = np.where(is_exact, 0, self._error(arithmetic, sizes, bias, size, reach))
        non_finite = peak + error > precision.largest
        if is_regrouped:
            non_finite |= reach * math.prod(float(one.size) for one in sizes) > precision.largest
        if self.in_stages or is_cut:
            non_finite |= ~np.isfinite(value)
        if is_cut:
            non_finite |= max(greatest) * (1 + 2.0**-_TF32_DIGITS) > precision.largest
        return Estimate(value, error, non_finite)

    def _error(
        self, arithmetic: Arithmetic, sizes: list[Array], bias: Array, size: Array, reach: float
    ) -> Array:
        u, multiplications = arithmetic.precision.u, len(sizes) - 1
        terms = self._sum([(one > 0).astype(np.float64) for one in sizes]) + (bias > 0)
        error = np.maximum(terms - 1 + multiplications + self.in_stages, 0) * u * size
        scalings = 0 if self.alpha == self.beta == 1 else 2
        if scalings:
            error += (scalings + 1) * u * (size + error)
        if TF32 in arithmetic.readings:
            error += ((1 + 2.0 ** (1 - _TF32_DIGITS)) ** (2 * multiplications) - 1) * (size + error)
        flushes = bool({SUBNORMALS, TF32} & arithmetic.readings)
        error += terms * (multiplications + scalings + flushes) * arithmetic.underflow * reach
        for index, one in enumerate(sizes) if flushes else ():
            if (flushed := one * (one < precision_of(arithmetic.dtype).smallest_normal)).any():
                error += abs(self.alpha) * self._sum([*sizes[:index], flushed, *sizes[index + 1 :]])
        return np.asarray(np.where(np.isnan(error), np.inf, error))

    def _sum(self, sizes: Sequence[Array]) -> Array:
        return np.asarray(self.product(*sizes))

    def wrapped(self, dtype: DType, readings: Readings) -> Expectation:
        """Of integers, with a whole alpha and beta."""
        size = self._sum(list(map(magnitudes, self.factors)))
        if size.max() < 2**53:  # BLAS is exact.
            total = self._sum([factor.astype(np.float64) for factor in self.factors]).astype(np.int64)
        else:
            total = self._sum([factor.astype(np.int64) for factor in self.factors])
        alpha, beta = (np.array(int(scale) % 2**64, np.uint64) for scale in (self.alpha, self.beta))
        value = np.asarray(alpha * total.astype(np.uint64) + beta * self.bias.astype(np.uint64)).astype(dtype)
        size = np.maximum(size, abs(self.alpha) * size + abs(self.beta) * magnitudes(self.bias))
        fits = (size < np.iinfo(dtype).max + 1.0) & (dtype.kind == "i" or min(self.alpha, self.beta) >= 0)
        return Expectation(value, np.asarray(fits) if INTEGER_OVERFLOW in readings else None)


Amendment = Callable[[Estimate, Arithmetic], Estimate]


def summed(
    shape: Shape,
    dtype: DType,
    products: Callable[[], Products],
    amended: Amendment = lambda estimate, _: estimate,
    rulings: Sequence[Ruling] = (),
) -> Result:
    """`amended` adds what an operator leaves open to a float result, under its further `rulings`."""
    if is_integer(dtype):
        return Whole(shape, dtype, lambda readings: products().wrapped(dtype, readings), [INTEGER_OVERFLOW])

    def estimate(readings: Readings) -> Estimate:
        arithmetic = Arithmetic(dtype, readings)
        return amended(products().estimate(arithmetic), arithmetic)

    usual = touched({SUBNORMALS: True, HALF_ARITHMETIC: is_half(dtype), TF32: dtype == np.float32})
    return _Estimated(shape, dtype, estimate, [*usual, *rulings])


class _Estimated(Result):
    """An interval costs more than the sums do, so only the elements that are asked for get one."""

    def __init__(
        self, shape: Shape, dtype: DType, estimate: Callable[[Readings], Estimate], rulings: list[Ruling]
    ) -> None:
        self.shape, self.dtype, self._estimate, self._rulings = shape, dtype, estimate, rulings

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        found = self._estimate(readings)
        parts = (found.value, found.error, found.graded, found.may_be_non_finite)
        wholes = [np.broadcast_to(part, self.shape) for part in parts]
        value, error, graded, non_finite = wholes if at is None else [whole.flat[at] for whole in wholes]
        return around(value, error, self.dtype, graded, non_finite)

    def rulings(self) -> list[Ruling]:
        return self._rulings


def magnitudes(array: Array) -> Array:
    """0 for an infinity or NaN."""
    sizes = np.asarray(np.abs(array.astype(np.float64)))
    return sizes if np.isfinite(sizes.max(initial=0)) else np.where(np.isfinite(sizes), sizes, 0)


def is_whole(sizes: Array) -> bool:
    return bool((sizes == np.rint(sizes)).all())
