"""Floating-point formats, and conversion from an exact result to an output type."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import ml_dtypes
import numpy as np

from .arrays import Array, DType, is_float, is_half, is_integer
from .errors import Undefined


@dataclass(frozen=True)
class Precision:
    """The format in which a kernel is taken to compute."""

    digits: int
    smallest_subnormal: float
    smallest_normal: float
    largest: float

    @property
    def u(self) -> float:
        """The greatest relative error of one rounding."""
        return 2.0**-self.digits

    @property
    def wide(self) -> DType:
        """A type with enough further digits to stand for exact arithmetic."""
        if self.digits <= 24:
            return np.dtype(np.float64)
        if np.finfo(np.longdouble).nmant < 63:
            raise Undefined("judging float64 results needs a long double wider than this platform's")
        return np.dtype(np.longdouble)


@cache
def precision_of(dtype: DType) -> Precision:
    info = ml_dtypes.finfo(dtype)
    return Precision(
        int(info.nmant) + 1, float(info.smallest_subnormal), float(info.smallest_normal), float(info.max)
    )


FLOAT32 = precision_of(np.dtype(np.float32))
FLOAT64 = precision_of(np.dtype(np.float64))


def working_precision(dtype: DType) -> Precision:
    """16-bit floats are computed in float32, and rounded once."""
    return FLOAT32 if is_half(dtype) else precision_of(dtype)


def is_subnormal(array: Array) -> Array:
    if not is_float(array.dtype):
        return np.zeros(array.shape, bool)
    sizes = np.abs(array).astype(np.float64)
    return np.asarray((sizes > 0) & (sizes < precision_of(array.dtype).smallest_normal))


def convert(exact: Array, dtype: DType) -> Array:
    """Rounds once to a float type; truncates and saturates to an integer type, NaN giving 0."""
    if is_integer(dtype):
        limits = np.iinfo(dtype)
        whole = np.trunc(np.where(np.isnan(exact), 0, exact))
        # The maximum of a 64-bit type is no float64, but the power of two above it is.
        too_high = whole >= float(limits.max + 1)
        result = np.where(too_high, 0, np.maximum(whole, limits.min)).astype(dtype)
        result[too_high] = limits.max
        return result
    if is_half(dtype):
        # A plain cast may pass through float32, and so round twice.
        step = spacing(exact, dtype)
        return np.asarray(np.rint(exact / step) * step).astype(np.float32).astype(dtype)
    return exact.astype(dtype)


def convert_interval(low: Array, high: Array, dtype: DType) -> tuple[Array, Array]:
    """The least and greatest outputs that a result computed between `low` and `high` can become."""
    least, greatest = convert(low, dtype), convert(high, dtype)
    if is_integer(dtype) or is_half(dtype):
        return least, greatest
    # These types hold the computed result as it is, so their ends move inward.
    infinity = dtype.type(np.inf)
    return (
        np.where(least < low, np.nextafter(least, infinity), least),
        np.where(greatest > high, np.nextafter(greatest, -infinity), greatest),
    )


def preimage(got: Array, wide: DType) -> tuple[Array, Array]:
    """The least and greatest computed results that `convert` turns into `got`."""
    value = got.astype(wide)
    if is_integer(got.dtype):
        limits = np.iinfo(got.dtype)
        return (
            np.where(got == limits.min, -np.inf, value - (value <= 0)),
            np.where(got == limits.max, np.inf, value + (value >= 0)),
        )
    if is_half(got.dtype):
        # Just below a power of two the steps are half as long.
        return (
            value - spacing(np.nextafter(value, -np.inf), got.dtype) / 2,
            value + spacing(np.nextafter(value, np.inf), got.dtype) / 2,
        )
    return value, value


def spacing(values: Array, dtype: DType) -> Array:
    """The distance between neighbouring numbers of `dtype` around each value."""
    precision = precision_of(dtype)
    _, exponent = np.frexp(np.maximum(np.abs(values), precision.smallest_normal))
    return np.asarray(np.ldexp(1.0, exponent - precision.digits))


def is_power_of_two(number: Array | float) -> Array:
    return np.asarray(np.frexp(number)[0] == 0.5)
