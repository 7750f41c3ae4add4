"""Reductions that add or multiply."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ...accumulation import Gather, accumulation_rulings, float_product, float_sum, wrapped
from ...arrays import Array, Shape, is_half, is_integer
from ...computed import computed
from ...elementwise import FLOAT32, LONG_DOUBLE, between_whole_numbers, fits, unless
from ...expectation import Expectation
from ...inexact import Arithmetic, Inexact
from ...interval import Interval
from ...result import Result, Whole, exactly
from ...rulings import FLOAT64_ACCURACY, HALF_ARITHMETIC, INTEGER_OVERFLOW, Readings, touched
from .axes import Rows
from .exponentials import Exponentials


def accumulated(terms: Array, shape: Shape, gather: Gather, combine: np.ufunc, mean: bool = False) -> Result:
    def expect(readings: Readings) -> Expectation:
        if is_integer(terms.dtype):
            return wrapped(terms, gather, combine, readings)
        precision = Arithmetic(terms.dtype, readings).precision
        if combine is np.multiply:
            return float_product(terms, gather, precision)
        return float_sum(terms, gather, precision, readings, mean)

    rulings = touched({HALF_ARITHMETIC: is_half(terms.dtype)}) + accumulation_rulings(terms, gather, combine)
    return Whole(shape, terms.dtype, expect, rulings)


def reduce_sum(data: Array, rows: Rows) -> Result:
    return accumulated(data, rows.shape, rows.gather, np.add)


def reduce_prod(data: Array, rows: Rows) -> Result:
    return accumulated(data, rows.shape, rows.gather, np.multiply)


def reduce_mean(data: Array, rows: Rows) -> Result:
    if not rows.length:
        return exactly(np.zeros(rows.shape, data.dtype), graded=np.zeros(rows.shape, bool))
    if not is_integer(data.dtype):
        return accumulated(data, rows.shape, rows.gather, np.add, mean=True)

    def expect(readings: Readings) -> Expectation:
        # Dividing first keeps every sum in range.
        quotients, rests = (rows.gather(np.add, part) for part in np.divmod(data, rows.length))
        low = np.asarray(quotients + rests // rows.length, LONG_DOUBLE)
        high = np.asarray(low + (rests % rows.length > 0))
        graded = wrapped(data, rows.gather, np.add, readings).graded
        graded = np.ones(rows.shape, bool) if graded is None else graded
        return Interval(data.dtype, np.where(low < 0, high, low), low, high, graded=graded, rough=True)

    return Whole(rows.shape, data.dtype, expect, accumulation_rulings(data, rows.gather, np.add))


def reduce_l1(data: Array, rows: Rows) -> Result:
    if is_integer(data.dtype):
        return _integer_sum_of(np.abs, data, rows)
    return reduce_sum(np.asarray(np.abs(data)), rows)


def reduce_sum_square(data: Array, rows: Rows) -> Result:
    if is_integer(data.dtype):
        return _integer_sum_of(np.square, data, rows)
    return _real(data, rows, lambda x: _sum(rows, x * x))


def reduce_l2(data: Array, rows: Rows) -> Result:
    def formula(x: Inexact) -> Inexact:
        squares, arithmetic = _sum(rows, x * x), x.arithmetic
        if data.dtype == np.float64 and arithmetic.takes(FLOAT64_ACCURACY):
            squares = squares.moved_to(arithmetic.in_type(FLOAT32))  # As in ONNX's own function.
        return squares.sqrt()

    return _real(data, rows, formula, sums=np.square)


def reduce_log_sum(data: Array, rows: Rows) -> Result:
    return _real(data, rows, lambda x: _sum(rows, x).log(), sums=np.abs)


def reduce_log_sum_exp(data: Array, rows: Rows) -> Result:
    def formula(x: Inexact) -> Inexact:
        row = Exponentials(x.moved(rows.matrix))
        return row.log_sum().where(np.isfinite(row.top.value), row.top).moved(lambda a: a.reshape(rows.shape))

    return _real(data, rows, formula)


def _sum(rows: Rows, terms: Inexact) -> Inexact:
    return terms.summed(partial(rows.gather, np.add))


def _overflows(term: np.ufunc, data: Array, rows: Rows) -> Array:
    """Of a sum of integer terms that are never negative."""
    return ~fits(rows.gather(np.add, term(data.astype(LONG_DOUBLE))), data.dtype)


def _integer_sum_of(term: np.ufunc, data: Array, rows: Rows) -> Result:
    total, overflows = rows.gather(np.add, term(data)).astype(data.dtype), _overflows(term, data, rows)
    return Whole(
        rows.shape,
        data.dtype,
        lambda readings: Expectation(total, ~overflows if INTEGER_OVERFLOW in readings else None),
        touched({INTEGER_OVERFLOW: overflows.any()}),
    )


def _real(
    data: Array, rows: Rows, formula: Callable[[Inexact], Inexact], sums: np.ufunc | None = None
) -> Result:
    """Integers pass through float32. A kernel may first add up their `sums` in their own type."""
    if not is_integer(data.dtype):
        return computed(rows.shape, data.dtype, lambda arithmetic: formula(arithmetic.of(data)))

    def expect(readings: Readings) -> Expectation:
        number = formula(Arithmetic(FLOAT32).of(data))
        expectation = between_whole_numbers(number.value, number.error, data.dtype)
        return unless(sums is not None and _overflows(sums, data, rows), expectation)

    return Whole(rows.shape, data.dtype, expect)
