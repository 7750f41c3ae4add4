"""Range: start + i * delta, for as long as that falls short of the limit."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np
from onnx import TensorProto

from ...arrays import Array, is_half, is_integer
from ...computed import expectation_of
from ...errors import Undefined
from ...expectation import Expectation
from ...inexact import Arithmetic
from ...node import CheckedNode
from ...precision import precision_of
from ...result import Result
from ...rulings import SUBNORMALS, Readings, Ruling, touched
from ...ulps import ULPS
from .moved import scalar, scalar_rulings

RUNNING_SUM = Ruling(
    "running sum",
    refusable=False,
    ours="Each element of a Range is start + i * delta, as the text has it",
    other="Each is the one before it plus delta, as in ONNX's function, so that roundings add up",
)


class RangeResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._start, limit, self._delta = (scalar(node, index) for index in range(3))
        self.dtype, self._spelling = limit.dtype, scalar_rulings(node, 0, 1, 2)
        self._working = np.dtype(np.float32) if is_half(self.dtype) else self.dtype
        if self._delta == 0:
            raise node.invalid("delta cannot be 0", house=True)
        if is_half(self.dtype) and node.attribute("stash_type") not in (
            TensorProto.FLOAT,
            TensorProto.DOUBLE,
        ):
            raise Undefined("Range: the text says what stash_type does only for a wider float type")
        if (length := length_of(np.array([self._start, limit, self._delta]))) is None:
            raise Undefined("Range: the length is not finite, or depends on how its quotient is rounded")
        self.shape = (length,)

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        steps = np.arange(self.shape[0]) if at is None else at
        if is_integer(self.dtype):
            # The product may wrap round, but then the sum wraps back.
            return Expectation((int(self._start) + steps * int(self._delta)).astype(self.dtype))
        arithmetic = Arithmetic(self._working, readings)
        number = arithmetic.of(steps) * self._delta + self._start
        if RUNNING_SUM in readings:
            u, first = arithmetic.precision.u, abs(float(self._start))
            drift = np.maximum(abs(number.value), first) * np.expm1(steps * np.log1p(u))
            number = number.widened(np.where((number.error == 0) & (first * u <= 1), 0, drift))
        return expectation_of(number, self.dtype)

    def rulings(self) -> list[Ruling]:
        return self._spelling + touched(dict.fromkeys([RUNNING_SUM, SUBNORMALS], not is_integer(self.dtype)))


def length_of(given: Array) -> int | None:
    """From start, limit and delta. None where right kernels may differ."""
    given = given.astype(np.float32) if is_half(given.dtype) else given
    if not (np.isfinite(given).all() and given[2]):
        return None
    start, limit, delta = map(Fraction, given.tolist())
    quotient = (limit - start) / delta
    if quotient > 0 and not is_integer(given.dtype):
        difference = given[1].item() - given[0].item()
        if not abs(difference) <= precision_of(given.dtype).largest:
            return None
        is_exact = quotient.denominator == 1 and float(given[1] - given[0]) == limit - start
        # One rounding for the difference, and two for each ulp of the division.
        slack = quotient * Fraction(precision_of(given.dtype).u * (1 + 2 * ULPS["divide"]))
        if not is_exact and math.ceil(quotient - slack) != math.ceil(quotient + slack):
            return None
    return max(math.ceil(quotient), 0)
