"""An output that is computed in floating point, and so must lie in an interval."""

from __future__ import annotations

import numpy as np

from .arrays import Array, DType, is_half, is_integer
from .expectation import Expectation
from .precision import convert, convert_interval, precision_of, preimage

# An error where none is allowed has an infinite share, which JSON cannot hold.
_LARGEST_SHARE = 1e30


class Interval(Expectation):
    """`exact`, `low` and `high` are real numbers, not yet converted to `dtype`.

    Where `exact` is NaN, any NaN is due (0 for integers). Where `may_overflow`, an infinity or NaN is
    allowed too. `rough` marks intervals that a correct result may fill: they stay out of `share`
    unless they are missed. Without `saturate`, integers whose interval leaves the type are not graded.
    """

    low: Array
    high: Array

    def __init__(
        self,
        dtype: DType,
        exact: Array,
        low: Array,
        high: Array,
        *,
        graded: Array,
        may_overflow: Array | bool = False,
        rough: Array | bool = False,
        saturate: bool = True,
    ) -> None:
        if is_integer(dtype) and not saturate:
            limits = np.iinfo(dtype)
            graded = graded & ~((np.trunc(low) < limits.min) | (high >= float(limits.max + 1)))
        super().__init__(convert(exact, dtype), graded)
        if self.graded is not None:
            low, high = np.where(graded, low, -np.inf), np.where(graded, high, np.inf)
        self.low, self.high = convert_interval(low, high, dtype)
        self._exact, self._room_below, self._room_above = exact, exact - low, high - exact
        self._may_overflow, self._rough = may_overflow, rough

    def _misses(self, got: Array) -> Array:
        allowed = (got >= self.low) & (got <= self.high)
        if not is_integer(got.dtype):
            allowed |= np.isnan(got) & np.isnan(self._exact)
            allowed |= ~np.isfinite(got) & self._may_overflow
        return np.asarray(~allowed)

    def _shares(self, got: Array) -> Array:
        # Charge only the error that must have been there before the conversion to the output type.
        least, greatest = preimage(got, self._exact.dtype)
        above, below = least - self._exact, self._exact - greatest
        wrong = self.wrong(got)
        # A peak of the result can cut one side short, and a right kernel may well land on that peak.
        wider = np.maximum(self._room_above, self._room_below)
        room = np.where(wrong, np.where(above > 0, self._room_above, self._room_below), wider)
        shares = np.maximum(np.maximum(above, below), 0) / room
        shares = np.where(np.isfinite(got) & ~np.isnan(shares), np.abs(shares), 0)
        allowed = np.where(self._rough, 0, np.minimum(shares, 1))
        return np.where(wrong, np.minimum(shares, _LARGEST_SHARE), allowed)


def around(
    exact: Array,
    error: Array | float,
    dtype: DType,
    graded: Array | bool = True,
    may_overflow: Array | bool = False,
) -> Interval:
    """Within `error` of `exact`, for a float type. An end beyond the type's range admits that infinity."""
    exact = np.asarray(exact)
    exact = exact.astype(np.result_type(exact.dtype, np.float64))
    error, largest = np.where(np.isfinite(exact), error, 0), precision_of(dtype).largest
    if (graded & ~(error >= 0)).any():
        raise ValueError("an error bound is negative, or not a number")
    low, high = exact - error, exact + error
    if not is_half(dtype):  # Those are rounded from the ends, which does all this by itself.
        nearest = exact.astype(dtype)
        low, high = np.minimum(low, nearest), np.maximum(high, nearest)
        low, high = np.where(low < -largest, -np.inf, low), np.where(high > largest, np.inf, high)
    graded = np.broadcast_to(graded, exact.shape)
    return Interval(dtype, exact, np.asarray(low), np.asarray(high), graded=graded, may_overflow=may_overflow)
