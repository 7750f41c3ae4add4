"""HannWindow, HammingWindow and BlackmanWindow: a0 - a1 cos t + a2 cos 2t, with t = 2 pi n / D."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from kernelproof.core.dtypes import BY_CODE

from ...arrays import Array, DType, is_integer, read
from ...expectation import AnyOf, Expectation
from ...interval import Interval
from ...node import CheckedNode
from ...precision import FLOAT32, FLOAT64, Precision
from ...reference import Reference
from ...result import Result
from ...rulings import (
    EMPTY_OUTPUT,
    FLOAT64_ACCURACY,
    INTEGER_PEAK,
    SATURATION,
    SINGLE_POINT_WINDOW,
    Readings,
    Ruling,
    touched,
)

Coefficients = tuple[Fraction, Fraction, Fraction]

_COEFFICIENTS: dict[tuple[str, int], Coefficients] = {
    ("HannWindow", 17): (Fraction(1, 2), Fraction(1, 2), Fraction(0)),
    ("HammingWindow", 17): (Fraction(25, 46), Fraction(21, 46), Fraction(0)),
    ("HammingWindow", 29): (Fraction("0.54"), Fraction("0.46"), Fraction(0)),
    ("BlackmanWindow", 17): (Fraction("0.42"), Fraction(1, 2), Fraction("0.08")),
}
_PI = 4 * np.arctan(np.longdouble(1))


class WindowResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        size = node.required(0)
        if size.shape:
            message = f"size must be a scalar, not of shape {list(size.shape)}"
            raise node.invalid(message, house=math.prod(size.shape) == 1)
        self.size = int(read(size).item())
        if self.size < 0:
            raise node.invalid(f"size must not be negative, not {self.size}")
        self.period = self.size if node.flag("periodic") else self.size - 1
        self.shape = (self.size,)
        self.dtype = output_datatype(node)
        self.open_to_others = frozenset(touched({FLOAT64_ACCURACY: self.dtype == np.float64}))
        a0, a1, a2 = _COEFFICIENTS[node.signature.op, node.version]
        given = {
            name: float(np.float32(node.given[name])) for name in ("alpha", "beta") if name in node.given
        }
        self.finite = all(map(math.isfinite, given.values()))
        if self.finite:
            a0, a1 = Fraction(given.get("alpha", a0)), Fraction(given.get("beta", a1))
        self.coefficients = (a0, a1, a2)
        self.has_attribute_defaults = "alpha" in node.signature.defaults and len(given) < 2

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        n = np.arange(self.size) if at is None else at
        if self.period == 0:
            return self._single_point(n, readings)
        if self.dtype != np.float64 or FLOAT64_ACCURACY in readings:
            return self._interval(n, self.coefficients, FLOAT32, readings)
        expectation = self._interval(n, self.coefficients, FLOAT64, readings)
        if not self.has_attribute_defaults:
            return expectation
        # The text gives the defaults as decimals, the schema as float32. Only float64 can tell them apart.
        a0, a1, a2 = (Fraction(float(np.float32(float(a)))) for a in self.coefficients)
        return AnyOf([expectation, self._interval(n, (a0, a1, a2), FLOAT64, readings)])

    def rulings(self) -> list[Ruling]:
        if self.size == 0:
            return [EMPTY_OUTPUT]
        if self.period == 0:
            return [SINGLE_POINT_WINDOW]
        if not is_integer(self.dtype):
            return touched({FLOAT64_ACCURACY: self.dtype == np.float64})
        a0, a1, a2 = self.coefficients
        limits, slack = np.iinfo(self.dtype), 32 * FLOAT32.u * float(abs(a0) + abs(a1))
        fits = limits.min - 1 + slack < a0 - abs(a1) and a0 + abs(a1) + slack < limits.max + 1
        return touched({INTEGER_PEAK: self.period % 2 == 0 and a0 + a1 + a2 == 1, SATURATION: not fits})

    def _interval(self, n: Array, terms: Coefficients, precision: Precision, readings: Readings) -> Interval:
        wide = precision.wide.type
        a0, a1, a2 = (wide(np.longdouble(a.numerator) / np.longdouble(a.denominator)) for a in terms)
        t = 2 * wide(_PI) * n.astype(wide) / wide(self.period)
        exact = a0 - a1 * np.cos(t)
        slope = abs(a1) * np.abs(np.sin(t))
        if a2:
            exact += a2 * np.cos(2 * t)
            slope += 2 * a2 * np.abs(np.sin(2 * t))

        scale = abs(a0) + abs(a1) + a2
        angle_roundings = 3 if self.size <= 2**24 else 6
        bound = precision.u * (6 * scale + angle_roundings * t * slope)
        if scale:
            bound += 4 * precision.smallest_subnormal
        if is_integer(self.dtype) and sum(terms) == 1 and INTEGER_PEAK not in readings:
            peak = n == self.period - n
            exact[peak], bound[peak] = 1, 0
        overflows = bool(2 * scale > precision.largest)
        return Interval(
            self.dtype,
            exact,
            exact - bound,
            exact + bound,
            graded=np.full(n.shape, self.finite and not (overflows and is_integer(self.dtype))),
            may_overflow=overflows,
            saturate=SATURATION not in readings,
        )

    def _single_point(self, n: Array, readings: Readings) -> Interval:
        """The angle is 0 / 0. NumPy and PyTorch answer 1, and ONNX leaves open what integer NaN becomes."""
        other = SINGLE_POINT_WINDOW in readings
        value = np.full(n.shape, 1.0 if other else np.nan)
        graded = np.full(n.shape, not (other and is_integer(self.dtype)))
        return Interval(self.dtype, value, value, value, graded=graded)


def output_datatype(node: CheckedNode) -> DType:
    code = int(node.attribute("output_datatype"))
    if code not in BY_CODE:
        raise node.invalid(f"output_datatype {code} is not an ONNX data type")
    dtype = BY_CODE[code]
    node.check_output_dtype(dtype, "output_datatype")
    return dtype


REFERENCES = [
    Reference("HannWindow", (17,), WindowResult),
    Reference("HammingWindow", (17, 29), WindowResult),
    Reference("BlackmanWindow", (17,), WindowResult),
]
