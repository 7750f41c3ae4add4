"""Numbers that carry their error, so that a formula's bound follows from writing the formula down.

docs/numerics.md gives the rule of each step.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .arrays import Array, DType, is_float, is_half
from .precision import Precision, precision_of, spacing
from .rulings import HALF_ARITHMETIC, NEAR_ZERO, SUBNORMALS, TF32, Readings, Ruling
from .ulps import ULPS

_TF32_ERROR = 2.0**-10
"""Relative, as an operand may be cut off and not rounded."""


@dataclass(frozen=True)
class Arithmetic:
    """How a kernel is taken to compute values of `dtype`, under some readings."""

    dtype: DType
    readings: Readings = frozenset()
    consulted: dict[Ruling, None] = field(default_factory=dict)
    """The rulings that the formula has met."""

    def takes(self, ruling: Ruling) -> bool:
        """Whether the other reading is in force. Asking makes the result rest on the ruling."""
        self.consulted[ruling] = None
        return ruling in self.readings

    @cached_property
    def working(self) -> DType:
        in_float32 = is_half(self.dtype) and not self.takes(HALF_ARITHMETIC)
        return np.dtype(np.float32) if in_float32 else self.dtype

    @cached_property
    def precision(self) -> Precision:
        return precision_of(self.working)

    @cached_property
    def underflow(self) -> float:
        """What a product may lose below the normal numbers."""
        if self.takes(SUBNORMALS):
            return precision_of(self.dtype).smallest_normal
        return self.precision.smallest_subnormal

    def of(self, given: Operand) -> Inexact:
        """An input, a constant or a number from another arithmetic. It is rounded unless it fits."""
        if isinstance(given, Inexact):
            return given if given.arithmetic is self else given.moved_to(self)
        array = np.asarray(given)
        value = array.astype(np.promote_types(self.precision.wide, np.float64))
        error = np.abs(value.astype(self.working).astype(value.dtype) - value)
        if is_float(array.dtype) and self.takes(SUBNORMALS):
            error = np.where(abs(value) < precision_of(array.dtype).smallest_normal, abs(value), error)
        return Inexact(self, value, _where_finite(value, error))

    def in_type(self, dtype: DType) -> Arithmetic:
        """For a stage that the operator computes in another type."""
        return replace(self, dtype=dtype)


class Inexact:
    """An exact `value`, and how far a right kernel may be from it.

    An `error` that is not finite means that the value is lost, as after an overflow, and so is all that
    depends on it. A value that is itself infinite or NaN has the error 0, unless it is lost.
    """

    __array_ufunc__ = None  # So that `array * inexact` comes here.

    def __init__(self, arithmetic: Arithmetic, value: Array, error: Array | float) -> None:
        self.arithmetic, self.value = arithmetic, np.asarray(value)
        error = np.asarray(error)
        self.error: Array = error if error.shape == self.shape else np.broadcast_to(error, self.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    # Steps that add no error.

    def moved(self, move: Callable[[Array], Array]) -> Inexact:
        """Reshaped, transposed, gathered or padded with zeros."""
        return Inexact(self.arithmetic, move(self.value), move(self.error))

    def __getitem__(self, index: Any) -> Inexact:
        return self.moved(lambda array: array[index])

    def __neg__(self) -> Inexact:
        return Inexact(self.arithmetic, -self.value, self.error)

    def __abs__(self) -> Inexact:
        return Inexact(self.arithmetic, np.abs(self.value), self.error)

    def where(self, kept: Array, other: Operand) -> Inexact:
        """Itself where `kept`, and `other` elsewhere."""
        return joined(lambda parts: np.where(kept, *parts), [self, self.arithmetic.of(other)])

    def clip(self, low: float | Array = -np.inf, high: float | Array = np.inf) -> Inexact:
        return self.through(lambda array: np.clip(array, low, high), ulps=0)

    def max(self, axis: int | tuple[int, ...], keepdims: bool = False) -> Inexact:
        value, low, high = (
            np.max(array, axis, keepdims=keepdims, initial=-np.inf) for array in (self.value, *self._ends())
        )
        return self._made(value, np.maximum(high - value, value - low), _any(self._lost, axis, keepdims))

    # Steps that round.

    def widened(self, error: Array | float) -> Inexact:
        """By an absolute error that the formula does not show."""
        return Inexact(self.arithmetic, self.value, self.error + _where_finite(self.value, error))

    def rounded(self, times: float | Array = 1) -> Inexact:
        """After so many further roundings, as in another way of writing the step."""
        return self.widened(times * (self.arithmetic.precision.u * self._size + self.arithmetic.underflow))

    def moved_to(self, arithmetic: Arithmetic) -> Inexact:
        """Handed to a stage that computes in another type."""
        value = self.value.astype(np.promote_types(self.value.dtype, arithmetic.precision.wide))
        moved = Inexact(arithmetic, value, np.where(self._lost, np.nan, self.error))
        return moved if arithmetic.precision.digits >= self.arithmetic.precision.digits else moved.rounded()

    def stored_as(self, dtype: DType) -> Inexact:
        """Rounded to a narrower type on the way, where the operator's text says so."""
        stored, size = precision_of(dtype), self._size
        error = np.where(size > stored.largest, np.nan, stored.u * size + stored.smallest_subnormal)
        return self if stored.digits >= self.arithmetic.precision.digits else self.widened(error)

    def __add__(self, operand: Operand) -> Inexact:
        other = self.arithmetic.of(operand)
        total = self._made(self.value + other.value, self.error + other.error, self._lost | other._lost)
        return total._rounded_unless_whole(self._is_whole & other._is_whole)

    def __mul__(self, operand: Operand) -> Inexact:
        other = self.arithmetic.of(operand)
        error = self._size * other.error + np.abs(_finite(other.value)) * self.error
        lost = self._lost | other._lost
        for first, second in ((self, other), (other, self)):
            if (infinite := np.isinf(first.value)).any():
                lost = lost | (infinite & second._may_be_zero())
        product = self._made(self.value * other.value, error, lost)
        return product._rounded_unless_whole(self._is_whole & other._is_whole)

    def __truediv__(self, operand: Operand) -> Inexact:
        """A kernel may multiply by a reciprocal, which can overflow or underflow by itself."""
        other = self.arithmetic.of(operand)
        value, least = self.value / other.value, np.abs(other.value) - other.error
        error = (self.error + np.abs(value) * other.error) / least + self._size * self.arithmetic.underflow
        too_small = (least * self.arithmetic.precision.largest < 1) & (other._size > 0)
        lost = self._lost | other._lost | too_small | ((other.value == 0) & self._may_be_zero())
        return self._made(value, error, lost)._off_by(ULPS["divide"])

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, operand: Operand) -> Inexact:
        return self + -self.arithmetic.of(operand)

    def __rsub__(self, operand: Operand) -> Inexact:
        return -self + operand

    def __rtruediv__(self, operand: Operand) -> Inexact:
        return self.arithmetic.of(operand) / self

    def through(self, function: Callable[[Array], Array], ulps: float) -> Inexact:
        """A function that only rises or only falls, computed to within `ulps`."""
        value = function(self.value)
        if not self.error.any():
            return self._made(value, 0, self._lost)._off_by(ulps)
        low, high = map(function, self._ends())
        # An infinite value that a nearby argument does not give is a pole.
        at_pole = ~np.isfinite(value) & ((np.isfinite(low) | np.isfinite(high)) | np.isnan(low))
        lost = self._lost | (at_pole & (self.error > 0))
        return self._made(value, np.maximum(abs(low - value), abs(high - value)), lost)._off_by(ulps)

    def exp(self) -> Inexact:
        return self.through(np.exp, ULPS["exp"])

    def log(self) -> Inexact:
        return self.through(np.log, ULPS["log"])

    def sqrt(self) -> Inexact:
        """Of a number that no rounding can make negative, such as a sum of squares."""
        return self.through(
            lambda array: np.sqrt(np.where(self.value < 0, array, np.maximum(array, 0))), ULPS["sqrt"]
        )

    def tanh(self) -> Inexact:
        return self.saturating(np.tanh, ULPS["tanh"])

    def sigmoid(self) -> Inexact:
        """As 1 / (1 + exp(-x)), which gives 0 once the exponential overflows."""
        result = self.saturating(lambda x: 1 / (1 + np.exp(-x)), 2 * ULPS["exp"] + 1 + ULPS["divide"])
        smallest = self.arithmetic.precision.smallest_normal
        return result.widened(np.where(result.value < smallest, result.value, 0))

    def saturating(self, function: Callable[[Array], Array], ulps: float) -> Inexact:
        """A function with values up to 1. Many runtimes have those ulps of 1, and not of the value."""
        result = self.through(function, ulps)
        near_zero = self.arithmetic.takes(NEAR_ZERO)
        return result.widened(2 * ulps * self.arithmetic.precision.u) if near_zero else result

    def sum(self, axis: int | tuple[int, ...], keepdims: bool = False) -> Inexact:
        """In any order."""
        return self.summed(lambda array: np.sum(array, axis, keepdims=keepdims))

    def summed(self, add: Callable[[Array], Array]) -> Inexact:
        """`add` gives sums of the elements, such as running ones or those of windows."""
        sizes = self._size
        roundings = np.maximum(add((sizes != 0).astype(np.float64)) - 1, 0)
        is_whole = add((~self._is_whole).astype(np.float64)) == 0
        lost = add(self._lost.astype(np.float64)) > 0
        total = self._made(add(self.value), add(self.error), lost)
        return total._accumulated(add(sizes), roundings, is_whole, underflows=roundings * self._flushes())

    def __matmul__(self, operand: Operand) -> Inexact:
        return self.contracted(np.matmul, operand)

    def contracted(self, product: Callable[[Array, Array], Array], operand: Operand) -> Inexact:
        """`product` gives sums of products of an element of each, as a convolution does. In any order."""
        a, b = self._on_tensor_cores(), self.arithmetic.of(operand)._on_tensor_cores()

        def of_sizes(first: Array, second: Array) -> Array:
            return product(first.astype(np.float64), second.astype(np.float64))

        def touches(first: Array, second: Array) -> Array | bool:
            if not (first.any() or second.any()):
                return False
            return np.asarray(of_sizes(first, b._ones()) + of_sizes(a._ones(), second) > 0)

        size_a, size_b = _finite(a._size), _finite(b._size)
        error: Array | float = 0
        if a.error.any() or b.error.any():
            error = of_sizes(size_a, _finite(b.error)) + of_sizes(_finite(a.error), size_b)
        lost = touches(a._lost, b._lost)
        if np.isinf(a.value).any() or np.isinf(b.value).any():
            doubtful = of_sizes(np.isinf(a.value), b._may_be_zero()) + of_sizes(
                a._may_be_zero(), np.isinf(b.value)
            )
            lost = lost | (doubtful > 0)
        terms, is_whole = (
            of_sizes(size_a != 0, size_b != 0),
            np.logical_not(touches(~a._is_whole, ~b._is_whole)),
        )
        total = self._made(product(a.value, b.value), error, lost)
        return total._accumulated(of_sizes(size_a, size_b), terms, is_whole, underflows=terms)

    # What the steps share.

    def _made(self, value: Array, error: Array | float, lost: Array | bool) -> Inexact:
        error = _where_finite(value, error)
        return Inexact(self.arithmetic, value, np.where(lost, np.nan, error) if np.any(lost) else error)

    @cached_property
    def _size(self) -> Array:
        """The greatest magnitude that a kernel may hold, or 0 for an infinity or NaN."""
        return np.asarray(np.abs(_finite(self.value)) + self.error)

    def _ends(self) -> tuple[Array, Array]:
        return self.value - self.error, self.value + self.error

    def _ones(self) -> Array:
        return np.ones(self.shape)

    @cached_property
    def _lost(self) -> Array:
        return np.asarray(~(self._size <= self.arithmetic.precision.largest))

    def _may_be_zero(self) -> Array:
        return np.asarray((self.error > 0) & (np.abs(self.value) <= self.error))

    @cached_property
    def _is_whole(self) -> Array:
        is_exact = np.asarray(self.error == 0)
        return np.asarray(is_exact & (self.value == np.rint(self.value))) if is_exact.any() else is_exact

    def _flushes(self) -> bool:
        return self.arithmetic.takes(SUBNORMALS)

    def _off_by(self, ulps: float) -> Inexact:
        if not ulps:
            return self
        return self.widened(ulps * spacing(self._size, self.arithmetic.working) + self.arithmetic.underflow)

    def _rounded_unless_whole(self, is_whole: Array) -> Inexact:
        return self.rounded(~(is_whole & (np.abs(self.value) <= 2.0**self.arithmetic.precision.digits)))

    def _accumulated(self, size: Array, roundings: Array, is_whole: Array, underflows: Array) -> Inexact:
        """Whole numbers add up without rounding in any order, as long as every partial sum fits."""
        precision = self.arithmetic.precision
        error = roundings * precision.u * size + underflows * self.arithmetic.underflow
        error = np.where(is_whole & (size <= 2.0**precision.digits), 0, error)
        return self._made(self.value, self.error + error, np.isnan(self.error) | (size > precision.largest))

    def _on_tensor_cores(self) -> Inexact:
        if self.arithmetic.dtype != np.float32 or not self.arithmetic.takes(TF32):
            return self
        fits = self._is_whole & (np.abs(self.value) <= 2 / _TF32_ERROR)
        return self.widened(np.where(fits, 0, _TF32_ERROR * self._size))


Operand = Inexact | Array | np.generic | float


def joined(join: Callable[[list[Array]], Array], parts: Sequence[Inexact]) -> Inexact:
    """Concatenated, stacked or chosen among."""
    return Inexact(
        parts[0].arithmetic, join([one.value for one in parts]), join([one.error for one in parts])
    )


def _finite(array: Array) -> Array:
    return _where_finite(array, array)


def _where_finite(value: Array, array: Array | float) -> Array:
    """And 0 elsewhere."""
    finite = np.isfinite(value)
    return np.asarray(array) if finite.all() else np.where(finite, array, 0)


def _any(mask: Array, axis: int | tuple[int, ...], keepdims: bool) -> Array:
    return np.asarray(np.any(mask, axis, keepdims=keepdims))
