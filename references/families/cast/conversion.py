"""Cast and CastLike."""

from __future__ import annotations

import numpy as np

from kernelproof.core.dtypes import STRING, is_float, is_integer, value_bits

from ...arrays import Array, DType
from ...errors import Undefined
from ...expectation import AnyNaN, Expectation
from ...node import CheckedNode
from ...precision import is_subnormal
from ...result import Result
from ...rulings import SUBNORMALS, Readings, Ruling, touched
from .formats import (
    E8M0,
    SINGLE,
    elements,
    integer_range,
    is_unsigned_zero,
    lacks_nan,
    low_bits,
    named_dtype,
    real_values,
    rounded,
    saturates,
    stored,
    to_e8m0,
)
from .strings import Spelled, check_literals, parsed

ROUNDED_ONCE = Ruling(
    "cast rounded once",
    refusable=False,
    ours="A cast to a float type rounds the number itself",
    other="It is rounded to float64 and to float32 on the way",
)
PACKED_ROUNDING = Ruling(
    "fraction cast to a packed integer",
    refusable=False,
    ours="To nearest even, as ONNX's notes on the 4- and 2-bit types say",
    other="Toward zero, as for the other integer types",
)
NUMBER_AS_TEXT = Ruling(
    "float cast to a string",
    refusable=False,
    ours="Any decimal without an exponent that reads back as the same number",
    other="As few as six significant digits, and an exponent, as C's `%g` gives",
)


class CastResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._input, self._version = node.required(0), node.version
        self.shape, source = tuple(self._input.shape), self._input.dtype
        self.dtype = named_dtype(node, "to") if len(node.inputs) == 1 else node.output_dtype()
        self._saturate = saturates(node)
        self._round_mode = node.attribute("round_mode")
        if self._round_mode not in (None, "up", "down", "nearest"):
            message = f"round_mode must be up, down or nearest, not {self._round_mode!r}"
            raise node.invalid(message, house=self.dtype != E8M0)
        if {source, self.dtype} == {STRING, np.dtype(bool)}:
            raise Undefined("ONNX does not say how a bool is spelled")
        if source == STRING != self.dtype:
            check_literals(node.array(0), self.dtype)

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        x, target = elements(self._input, at), self.dtype
        if SUBNORMALS in readings:
            x = _flushed(x)
        if target == STRING:
            return Expectation(x) if x.dtype == STRING else Spelled(x, NUMBER_AS_TEXT in readings)
        if is_integer(target) and is_integer(x.dtype):
            return Expectation(low_bits(x.astype(np.int64), target))
        values = parsed(x) if x.dtype == STRING else real_values(x)
        if is_float(target):
            return self._to_float(values, readings)
        if is_integer(target):
            to_nearest = value_bits(target) < 8 and PACKED_ROUNDING not in readings
            return _to_integer(np.rint(values) if to_nearest else np.trunc(values), target)
        return Expectation(values != 0)

    def rulings(self) -> list[Ruling]:
        source, target = self._input.dtype, self.dtype
        outgrows_float32 = source.itemsize >= 4 and source != SINGLE
        return touched(
            {
                ROUNDED_ONCE: outgrows_float32 and is_float(target) and target.itemsize <= 4,
                PACKED_ROUNDING: is_float(source) and is_integer(target) and value_bits(target) < 8,
                NUMBER_AS_TEXT: is_float(source) and target == STRING,
                SUBNORMALS: is_float(source) and source.itemsize > 1 and source != target,
            }
        )

    def _to_float(self, values: Array, readings: Readings) -> Expectation:
        target = self.dtype
        if ROUNDED_ONCE in readings:
            values = values.astype(np.float64).astype(SINGLE).astype(np.float64)
        if target == E8M0:
            return Expectation(*to_e8m0(values, self._round_mode, self._saturate))
        nearest = rounded(values, target, self._saturate)
        if is_unsigned_zero(target) and self._version < 24:
            nearest = np.where(np.isinf(values), np.nan, nearest)
        graded = ~(np.isnan(values) & lacks_nan(target))
        if self._input.dtype == target and target.itemsize == 1 and self._saturate:
            graded &= ~np.isinf(values)  # A cast to the same type may be a copy.
        result = stored(nearest, target)
        return AnyNaN(_flushed(result) if SUBNORMALS in readings else result, np.asarray(graded))


def _to_integer(whole: Array, dtype: DType) -> Expectation:
    least, most = integer_range(dtype)
    # The maximum of a 64-bit type is no float64, but the power of two above it is.
    fits = np.asarray((whole >= least) & (whole < float(most + 1)))
    return Expectation(
        low_bits(np.where(fits, whole, 0).astype(np.int64 if least else np.uint64), dtype), fits
    )


def _flushed(array: Array) -> Array:
    if not is_float(array.dtype) or array.dtype.itemsize == 1:
        return array
    return np.where(is_subnormal(array), array * array.dtype.type(0), array)
