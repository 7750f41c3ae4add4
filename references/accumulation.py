"""Sums and products, whose terms a kernel may take in any order. docs/numerics.md derives the bounds."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .arrays import Array, is_integer
from .expectation import ComplexParts, Expectation
from .interval import around
from .precision import Precision, is_power_of_two, precision_of
from .rulings import INTEGER_OVERFLOW, SUBNORMALS, Readings, Ruling, touched
from .ulps import ULPS

Gather = Callable[[np.ufunc, Array], Array]
"""Combines, with a ufunc, an array of the terms' shape into one of the output's."""


def accumulation_rulings(terms: Array, gather: Gather, combine: np.ufunc) -> list[Ruling]:
    if is_integer(terms.dtype):
        return touched({INTEGER_OVERFLOW: _may_wrap(terms, gather, combine).any()})
    precision, sizes = precision_of(terms.dtype), np.abs(terms).astype(np.float64)
    # Terms this small can cancel to a subnormal.
    return touched({SUBNORMALS: ((sizes > 0) & (sizes < precision.smallest_normal / precision.u)).any()})


def wrapped(terms: Array, gather: Gather, combine: np.ufunc, readings: Readings) -> Expectation:
    """Of integers."""
    graded = ~_may_wrap(terms, gather, combine) if INTEGER_OVERFLOW in readings else None
    return Expectation(gather(combine, terms).astype(terms.dtype), graded)


def float_sum(
    terms: Array, gather: Gather, precision: Precision, readings: Readings, mean: bool = False
) -> Expectation:
    """Unlike `Inexact.summed`, it still grades a finite result where a partial sum may overflow."""
    if terms.dtype.kind == "c":
        return ComplexParts(
            *(float_sum(part, gather, precision, readings) for part in (terms.real, terms.imag))
        )
    wide = terms.astype(precision.wide)
    finite = np.where(np.isfinite(wide), wide, 0)
    total, size = gather(np.add, wide), gather(np.add, np.abs(finite))
    count = gather(np.add, np.ones(terms.shape))
    # Whole numbers add up without rounding in any order, as long as every partial sum fits.
    is_exact = (gather(np.add, np.abs(finite - np.rint(finite))) == 0) & (size <= 2.0**precision.digits)
    roundings = np.maximum(gather(np.add, (wide != 0).astype(np.float64)) - 1, 0)
    # Those of a mean may be scaled first, and are then whole no more.
    error = np.where(is_exact & (not mean), 0, roundings * precision.u * size)
    may_overflow = (size + error > precision.largest) & (roundings > 0)
    if SUBNORMALS in readings:
        error = error + 2 * count * precision_of(terms.dtype).smallest_normal
    if mean:
        division = 2 * ULPS["divide"] * precision.u * (size + error)
        error = (error + division) / count + count * precision.smallest_subnormal
        total = total / count
    return around(total, error, terms.dtype, may_overflow=may_overflow)


def float_product(terms: Array, gather: Gather, precision: Precision) -> Expectation:
    """An element is not graded where some order of its factors leaves the range of normal numbers."""
    is_complex = terms.dtype.kind == "c"
    wide = terms.astype(np.promote_types(precision.wide, np.complex64) if is_complex else precision.wide)
    sizes, exact = np.abs(wide), gather(np.multiply, wide)
    special = (sizes == 0) | ~np.isfinite(sizes)
    powers = np.log2(np.where(special, 1, sizes))
    # A real power of two changes no digit. A complex product rounds its two terms and their sum.
    rounds = is_complex | ~is_power_of_two(sizes)
    roundings = np.maximum(gather(np.add, rounds.astype(np.float64)) - 1, 0) * (3 if is_complex else 1)
    spread = np.expm1(roundings * np.log1p(precision.u))
    graded = gather(np.add, np.maximum(powers, 0)) + np.log2(1 + spread) < np.log2(precision.largest)
    graded &= gather(np.add, np.minimum(powers, 0)) - np.log2(1 + spread) > np.log2(precision.smallest_normal)
    error = np.abs(exact) * spread
    if not is_complex:
        return around(exact, error, terms.dtype, graded)
    graded &= gather(np.add, (~np.isfinite(sizes)).astype(np.int64)) == 0
    return ComplexParts(*(around(part, error, terms.real.dtype, graded) for part in (exact.real, exact.imag)))


def _may_wrap(terms: Array, gather: Gather, combine: np.ufunc) -> Array:
    """Where some order of the terms leaves the type's range."""
    wide, limits = terms.astype(np.longdouble), np.iinfo(terms.dtype)
    if combine is np.multiply:
        return np.asarray(gather(combine, np.maximum(np.abs(wide), 1)) > np.longdouble(limits.max))
    highest, lowest = gather(combine, np.maximum(wide, 0)), gather(combine, np.minimum(wide, 0))
    return np.asarray((highest > np.longdouble(limits.max)) | (lowest < limits.min))
