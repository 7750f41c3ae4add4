"""MelWeightMatrix: a triangle for each band, whose corners lie on whole bins as in ONNX's official case."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, is_half, is_integer, positions
from ...errors import Undefined
from ...expectation import Expectation
from ...interval import Interval
from ...node import CheckedNode
from ...precision import FLOAT32, precision_of
from ...result import Result
from ...rulings import EMPTY_OUTPUT, FLOAT64_ACCURACY, HALF_ARITHMETIC, Readings, Ruling, touched
from ...ulps import ULPS
from .scalars import positive, scalar
from .windows import output_datatype

_KNEE = 700
"""In hertz. Mels are proportional to log(1 + f / 700), and the factor cancels."""


class MelResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._bands, self._length, self._rate = int(scalar(node, 0)), positive(node, 1), positive(node, 2)
        self._edges = lower, upper = float(scalar(node, 3)), float(scalar(node, 4))
        self.shape, self.dtype = (self._length // 2 + 1, self._bands), output_datatype(node)
        node.check_output_shape(self.shape, self.dtype)
        if not 0 <= lower <= upper <= self._rate / 2:
            raise Undefined("MelWeightMatrix: the edges do not rise from 0 to at most half the sample rate")
        self.open_to_others = frozenset(touched({FLOAT64_ACCURACY: self.dtype == np.float64}))

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        in_own_type = HALF_ARITHMETIC in readings or (
            self.dtype == np.float64 and FLOAT64_ACCURACY not in readings
        )
        precision = precision_of(self.dtype) if in_own_type else FLOAT32
        _, (row, band) = positions(self.shape, at)
        left, peak, right = (self._corner(band + offset) for offset in range(3))
        row = row.astype(precision.wide)

        def weights(rising: int, falling: int) -> Array:
            up, down = _ramp(row, left[rising], peak[rising]), _ramp(-row, -right[falling], -peak[falling])
            return np.asarray(np.minimum(up, down))

        # The further right its corners, the lower a rising side and the higher a falling one.
        exact, low, high = weights(1, 1), weights(2, 0), weights(0, 2)
        # Besides the division, a conversion of each operand.
        slack = 0 if is_integer(self.dtype) else (2 * ULPS["divide"] + 2) * precision.u
        graded = np.ones(exact.shape, bool)
        return Interval(
            self.dtype, exact, low * (1 - slack), high * (1 + slack), graded=graded, rough=low < high
        )

    def rulings(self) -> list[Ruling]:
        return touched(
            {
                EMPTY_OUTPUT: not self._bands,
                FLOAT64_ACCURACY: self.dtype == np.float64,
                HALF_ARITHMETIC: is_half(self.dtype),
            }
        )

    def _corner(self, number: Array) -> list[Array]:
        """Its bin, between the least and the greatest that float32 arithmetic may find."""
        lower, upper = np.log1p(np.array(self._edges) / _KNEE)
        hertz = _KNEE * np.expm1(lower + (upper - lower) * number / (self._bands + 2))
        roundings = 2 * ULPS["pow"] + 10 + (2 * ULPS["log"] + 18) * upper
        error = np.where(hertz == 0, 0, FLOAT32.u * roundings * (_KNEE + hertz))
        ends = (np.maximum(hertz - error, 0), hertz, hertz + error)
        return [np.floor((self._length + 1) * end / self._rate) for end in ends]


def _ramp(row: Array, foot: Array, top: Array) -> Array:
    return np.where(row >= top, 1, np.where(row <= foot, 0, (row - foot) / (top - foot)))
