"""Pow, whose exponent may have another type than its base."""

import numpy as np

from ...arrays import Array, is_float
from ...elements import Elements
from ...elementwise import FLOAT32, LONG_DOUBLE, between_whole_numbers, by_type, fits, unless, working_type
from ...expectation import AnyOf, Either, Expectation
from ...flushing import flushable
from ...interval import around
from ...precision import precision_of, spacing, working_precision
from ...ulps import ULPS

_BEYOND_64_BITS = 64
"""From this exponent on, only the powers of 0, 1 and -1 fit an integer type."""


def _float_power(elements: Elements) -> Expectation:
    """A kernel may first round the exponent to its working type."""
    (base, exponent), working = elements.arrays, working_type(elements)
    wide = working_precision(elements.dtype).wide
    x = base.astype(wide)

    def to_the(y: Array) -> Expectation:
        # A large integer would lose its last bit in `wide`.
        is_odd = False if is_float(y.dtype) else y % 2 == 1
        y = y.astype(wide)
        power = x**y
        exact = np.where(is_odd, np.copysign(power, x), power)
        # Here C's pow differs from a square root, which kernels take for an exponent of 1/2.
        is_open = np.signbit(x) & ((x == 0) | np.isinf(x)) & (abs(y) == 0.5)
        # And here it gives 1, unless the NaN is a signalling one.
        is_open |= (np.isnan(x) & (y == 0)) | ((x == 1) & np.isnan(y))
        return around(exact, ULPS["pow"] * spacing(exact, working), elements.dtype, ~is_open)

    rounded = exponent.astype(working)
    if np.array_equal(rounded.astype(LONG_DOUBLE), exponent.astype(LONG_DOUBLE), equal_nan=True):
        return to_the(exponent)
    return AnyOf([to_the(exponent), to_the(rounded)])


def _integer_power(elements: Elements) -> Expectation:
    """Exact for a whole exponent from 0 up. Any other takes floating point, for which float32 will do."""
    base, exponent = elements.arrays
    x, y = base.astype(LONG_DOUBLE), exponent.astype(LONG_DOUBLE)
    is_whole = np.isfinite(y) & (y == np.rint(y))
    real, is_natural = x**y, is_whole & (y >= 0)
    small = np.where(is_natural, np.minimum(y, _BEYOND_64_BITS + y % 2), 0).astype(base.dtype)
    exact = base**small
    # Where `exact` has wrapped round, it is far from `real`.
    whole = Expectation(exact, fits(real, base.dtype) & (abs(exact - real) <= abs(real) / 2**32))
    if is_natural.all():
        return whole
    # Rounding the base and the exponent moves the result by so many roundings.
    roundings = np.where(real == 0, 0, abs(y) + abs(np.log(abs(real))))
    error = ULPS["pow"] * spacing(real, FLOAT32) + roundings * precision_of(FLOAT32).u * abs(real)
    # A negative whole exponent gives a fraction below 1, or 1 or -1 itself.
    inexact = between_whole_numbers(
        np.where(is_whole, np.trunc(real), real), np.where(is_whole, 0, error), base.dtype
    )
    return Either(~is_natural, unless(is_natural, inexact), whole)


power = by_type(flushable(_float_power), _integer_power)
