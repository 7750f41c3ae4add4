"""QuantizeLinear and DequantizeLinear. docs/numerics.md derives what each allows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from kernelproof.core.dtypes import BY_CODE, is_integer

from ...arrays import Array, DType, is_float, is_half
from ...errors import Undefined
from ...expectation import Expectation
from ...node import CheckedNode
from ...precision import is_power_of_two, precision_of, spacing
from ...result import Result
from ...rulings import HALF_ARITHMETIC, SUBNORMALS, Readings, Ruling, touched
from ...ulps import ULPS
from .formats import (
    SINGLE,
    integer_range,
    is_unsigned_zero,
    lacks_nan,
    named_dtype,
    rounded,
    saturates,
    stored,
)
from .granularity import Granularity

DIVISION_PRECISION = Ruling(
    "precision of quantization",
    refusable=False,
    ours="From version 23, QuantizeLinear divides in exactly the type that `precision` or the scale names",
    other="It divides in float32",
)


class Spanned(Expectation):
    """From the least to the greatest of some results that `dtype` holds, or NaN if that is one of them."""

    def __init__(self, results: Sequence[Array], dtype: DType, graded: Array | bool = True) -> None:
        self._least, self._greatest = reduce(np.fmin, results), reduce(np.fmax, results)
        self._may_be_nan = reduce(np.logical_or, map(np.isnan, results))
        graded = graded & ~(self._may_be_nan & lacks_nan(dtype))
        super().__init__(stored(results[0], dtype), np.asarray(graded))
        self.low, self.high = stored(self._least, dtype), stored(self._greatest, dtype)

    def _misses(self, got: Array) -> Array:
        values = got.astype(np.float64)
        is_within = (values >= self._least) & (values <= self._greatest)
        return np.asarray(~(is_within | (np.isnan(values) & self._may_be_nan)))


def quotients(x: Array, scale: Array, working: DType) -> tuple[list[Array], Array]:
    """Results of x / scale that span all right ones, and where the scale has a usable reciprocal."""
    divisor = rounded(scale, working)
    usual, exact = rounded(x, working) / divisor, x / scale
    divides_exactly = is_power_of_two(np.abs(divisor))
    slack = np.where(divides_exactly | (x == 0), 0, ULPS["divide"] * spacing(usual, working))
    ends = np.minimum(usual, exact) - slack, np.maximum(usual, exact) + slack
    size, normal = np.abs(scale), precision_of(working).smallest_normal
    is_usable = (size == 0) | ((size >= normal) & (size <= 1 / normal))
    return [rounded(quotient, working) for quotient in (usual, *ends)], is_usable


def to_levels(quotient: Array, zero: Array | float, dtype: DType) -> Array:
    """The zero point is added after the rounding, so an odd one does not turn a tie."""
    return np.asarray(np.clip(np.rint(quotient) + zero, *integer_range(dtype)))


class QuantizeResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._node, self._granularity, zero = node, Granularity(node), node.optional(2)
        self.shape, self._saturate = self._granularity.shape, saturates(node)
        self.dtype = named_dtype(node, "output_dtype", np.dtype(np.uint8) if zero is None else zero.dtype)
        if zero is not None and zero.dtype != self.dtype:
            raise node.invalid(f"output_dtype must be the zero point's {zero.dtype}, not {self.dtype}")
        scale, code = node.required(1).dtype, node.attribute("precision")
        if code and not (code in BY_CODE and is_float(BY_CODE[code])):
            raise node.invalid(f"precision {code} is no float type of 16 bits or more", house=code in BY_CODE)
        self._named = BY_CODE[code] if code else scale if is_float(scale) else SINGLE

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        (x, scale, zero), node = self._granularity.operands(at), self._node
        as_named = DIVISION_PRECISION not in readings if node.version >= 23 else HALF_ARITHMETIC in readings
        working = self._named if as_named else SINGLE
        results, graded = quotients(x, scale, working)
        if is_integer(node.required(0).dtype):
            results.append(x / scale)  # Integers may be divided without rounding them first.
        if is_integer(self.dtype):
            return Spanned([to_levels(one, zero, self.dtype) for one in results], self.dtype, graded)
        if is_unsigned_zero(self.dtype) and self._saturate and node.version < 24:
            # The text points to tables that it lacks, and Cast's have changed on this point.
            graded = graded & ~reduce(np.logical_or, map(np.isinf, results))
        sums = [one + zero for one in results]
        if zero.any():
            sums += [rounded(one, dtype) for one in sums for dtype in {working, SINGLE}]
        return Spanned([rounded(one, self.dtype, self._saturate) for one in sums], self.dtype, graded)

    def rulings(self) -> list[Ruling]:
        ruling = DIVISION_PRECISION if self._node.version >= 23 else HALF_ARITHMETIC
        return [*self._granularity.rulings, *touched({ruling: self._named != SINGLE})]


class DequantizeResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._version, self._granularity = node.version, Granularity(node)
        self.shape = self._granularity.shape
        self.dtype = named_dtype(node, "output_dtype", node.required(1).dtype)
        if node.required(0).dtype == np.int32 and node.optional(2) is not None and node.array(2).any():
            raise Undefined("DequantizeLinear: ONNX supposes that an int32 zero point is 0")

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        (x, scale, zero), dtype = self._granularity.operands(at), self.dtype
        exact, in_float32 = (x - zero) * scale, rounded(x - zero, SINGLE) * scale
        products = [rounded(in_float32, SINGLE), in_float32, exact]
        if is_half(dtype) and (self._version >= 23 or HALF_ARITHMETIC in readings):
            differences = [x - zero]
            if HALF_ARITHMETIC in readings:
                differences.append(rounded(x, dtype) - rounded(zero, dtype))
            products += [rounded(one, dtype) * rounded(scale, dtype) for one in differences]
        if SUBNORMALS in readings:
            is_tiny = np.minimum(np.abs(exact), np.abs(scale)) < precision_of(dtype).smallest_normal
            products.append(np.where(is_tiny, 0, exact))
        return Spanned([rounded(product, dtype) for product in products], dtype)

    def rulings(self) -> list[Ruling]:
        return [*self._granularity.rulings, SUBNORMALS, *touched({HALF_ARITHMETIC: is_half(self.dtype)})]
