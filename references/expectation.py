"""What an output must be, and how a real output compares."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .arrays import Array, is_float

# A packed element takes a whole byte here, of which only these bits mean anything.
_PACKED_BITS = {"int4": 0xF, "uint4": 0xF, "float4_e2m1fn": 0xF, "int2": 0x3, "uint2": 0x3}
_NEGLIGIBLE = 1e-30
"""A bound below this is there for underflow, and still tells a zero from any ordinary number."""


class Expectation:
    """An output that must match bit for bit. Subclasses allow more."""

    value: Array
    """The best answer, in the output's dtype."""
    low: Array | None = None
    high: Array | None = None
    """The least and greatest allowed values. None where bits must match."""
    graded: Array | None
    """False where any value will do. None if every element is graded."""

    def __init__(self, value: Array, graded: Array | None = None) -> None:
        self.value = np.asarray(value)
        self.graded = None if graded is None or graded.all() else graded

    @np.errstate(all="ignore")
    def wrong(self, got: Array) -> Array:
        """Marks the elements of `got` that are not allowed."""
        if got.shape != self.value.shape or got.dtype != self.value.dtype:
            due = f"{self.value.dtype}{list(self.value.shape)}"
            raise ValueError(f"cannot compare {got.dtype}{list(got.shape)} with {due}")
        missed = self._misses(got)
        return np.asarray(missed if self.graded is None else missed & self.graded)

    @np.errstate(all="ignore")
    def share(self, got: Array) -> float | None:
        """The worst error as a share of its bound, or None where there is no bound."""
        shares = self._shares(got)
        return None if shares is None else float(shares.max())

    @np.errstate(all="ignore")
    def loose(self) -> int:
        """How many elements show little: those not graded, and those with a bound wider than their value."""
        loose = np.zeros(self.value.shape, bool) if self.graded is None else ~self.graded
        if self.low is not None and self.high is not None and is_float(self.value.dtype):
            low, high, value = (array.astype(np.float64) for array in (self.low, self.high, self.value))
            loose = loose | (high - low > 2 * np.maximum(np.abs(value), _NEGLIGIBLE))
        return int(np.count_nonzero(loose))

    def _misses(self, got: Array) -> Array:
        return bits_differ(got, self.value)

    def _shares(self, got: Array) -> Array | None:
        return None


class AnyNaN(Expectation):
    """Bit for bit, except that any NaN will do for a NaN."""

    def _misses(self, got: Array) -> Array:
        return np.asarray(bits_differ(got, self.value) & ~(np.isnan(got) & np.isnan(self.value)))


class Part(Expectation):
    """Some elements of another expectation, by their flat indices."""

    def __init__(self, whole: Expectation, at: Array) -> None:
        self._whole, self._at = whole, at
        self.low, self.high, graded = (
            None if array is None else np.take(array, at) for array in (whole.low, whole.high, whole.graded)
        )
        super().__init__(whole.value.take(at), graded)

    def _in_place(self, got: Array) -> Array:
        whole = self._whole.value.copy()
        whole.reshape(-1)[self._at] = got
        return whole

    def _misses(self, got: Array) -> Array:
        return self._whole.wrong(self._in_place(got)).take(self._at)

    def _shares(self, got: Array) -> Array | None:
        shares = self._whole._shares(self._in_place(got))
        return None if shares is None else np.take(shares, self._at)


class Either(Expectation):
    """The first expectation where `mask` is true, and the second elsewhere. Only the first has shares."""

    def __init__(self, mask: Array, first: Expectation, second: Expectation) -> None:
        self._mask, self._first, self._second = mask, first, second
        graded = np.where(mask, *(True if part.graded is None else part.graded for part in (first, second)))
        super().__init__(np.where(mask, first.value, second.value), graded)
        if first.low is not None and first.high is not None and first.low.dtype == second.value.dtype:
            self.low, self.high = (np.where(mask, end, second.value) for end in (first.low, first.high))

    def _misses(self, got: Array) -> Array:
        return np.where(self._mask, self._first.wrong(got), self._second.wrong(got))

    def _shares(self, got: Array) -> Array | None:
        shares = self._first._shares(got)
        return None if shares is None else np.where(self._mask, shares, 0)


class AnyOf(Expectation):
    """Each element must meet one of several expectations, of which the first is the best."""

    def __init__(self, options: Sequence[Expectation]) -> None:
        super().__init__(options[0].value, options[0].graded)
        self._options = options
        if options[0].low is not None:
            self.low = np.min([option.low for option in options if option.low is not None], axis=0)
            self.high = np.max([option.high for option in options if option.high is not None], axis=0)

    def _misses(self, got: Array) -> Array:
        return np.asarray(np.all([option.wrong(got) for option in self._options], axis=0))

    def _shares(self, got: Array) -> Array | None:
        shares = [share for option in self._options if (share := option._shares(got)) is not None]
        return np.asarray(np.min(shares, axis=0)) if shares else None


class ComplexParts(Expectation):
    """A complex output, judged part by part. `low` and `high` enclose both parts."""

    def __init__(self, real: Expectation, imaginary: Expectation) -> None:
        self._parts = (real, imaginary)
        value = np.empty(real.value.shape, np.result_type(real.value.dtype, np.complex64))
        value.real, value.imag = real.value, imaginary.value
        graded = np.ones(value.shape, bool)
        for part in self._parts:
            if part.graded is not None:
                graded &= part.graded
        super().__init__(value, graded)
        self.low = np.min([part.low for part in self._parts if part.low is not None], axis=0)
        self.high = np.max([part.high for part in self._parts if part.high is not None], axis=0)

    def _misses(self, got: Array) -> Array:
        real, imaginary = self._parts
        return np.asarray(real.wrong(got.real) | imaginary.wrong(got.imag))

    def _shares(self, got: Array) -> Array | None:
        real, imaginary = self._parts
        shares = [real._shares(got.real), imaginary._shares(got.imag)]
        worst = np.max([share for share in shares if share is not None], axis=0)
        return np.asarray(worst if self.graded is None else worst * self.graded)


def bits_differ(first: Array, second: Array) -> Array:
    if first.dtype == object:
        return np.asarray(first != second)
    words: Array = _words(first) ^ _words(second)
    if first.dtype.itemsize == 1:
        words &= _PACKED_BITS.get(first.dtype.type.__name__, 0xFF)
    if first.dtype.itemsize == 16:
        words = words[::2] | words[1::2]
    return np.asarray(words != 0).reshape(first.shape)


def _words(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(f"u{min(array.dtype.itemsize, 8)}")
