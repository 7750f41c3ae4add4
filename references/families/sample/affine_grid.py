"""AffineGrid: each matrix, applied to evenly spaced positions from -1 to 1."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, is_half, positions
from ...computed import expectation_of
from ...expectation import Expectation
from ...inexact import Arithmetic, Inexact, joined
from ...node import CheckedNode
from ...result import Result
from ...rulings import (
    EMPTY_OUTPUT,
    FLOAT64_ACCURACY,
    HALF_ARITHMETIC,
    SUBNORMALS,
    TF32,
    Readings,
    Ruling,
    touched,
)

_POSITION_ROUNDINGS = 16
"""Of 1. In -1 + step * i, a division (5) and a product are of up to 2. The sums and a half step add 4."""


class AffineGridResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._theta, size, self._align_corners = node.array(0), node.vector(1), node.flag("align_corners")
        if len(size) not in (4, 5):
            raise node.invalid(f"size must have 4 or 5 elements, not {len(size)}")
        batch, channels, *lengths = size
        if self._theta.shape != (due := (batch, len(lengths), len(lengths) + 1)):
            raise node.invalid(f"theta must have the shape {list(due)}, not {list(self._theta.shape)}")
        if channels < 0:
            raise node.invalid(f"size has {channels} channels", house=True)
        self.shape, self.dtype = (batch, *lengths, len(lengths)), self._theta.dtype

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        in_float32 = self.dtype == np.float64 and FLOAT64_ACCURACY in readings
        arithmetic = Arithmetic(np.dtype(np.float32) if in_float32 else self.dtype, readings)
        batch, *point, row = positions(self.shape, at)[1]
        # x runs along the last axis, and comes first.
        parts = [self._position(arithmetic, *pair) for pair in zip(point, self.shape[1:-1], strict=True)][
            ::-1
        ]
        position = joined(lambda own: np.stack(np.broadcast_arrays(*own), -1), [*parts, arithmetic.of(1.0)])
        rows = arithmetic.of(self._theta[batch, row])
        grid = rows.contracted(lambda a, b: np.einsum("...k,...k->...", a, b), position)
        return expectation_of(grid, self.dtype)

    def rulings(self) -> list[Ruling]:
        return touched(
            {
                EMPTY_OUTPUT: 0 in self.shape,
                FLOAT64_ACCURACY: self.dtype == np.float64,
                HALF_ARITHMETIC: is_half(self.dtype),
                TF32: self.dtype == np.float32,
                SUBNORMALS: True,
            }
        )

    def _position(self, arithmetic: Arithmetic, index: Array, length: int) -> Inexact:
        index, error = index.astype(arithmetic.precision.wide), _POSITION_ROUNDINGS * arithmetic.precision.u
        if 2 * length > arithmetic.precision.largest:  # In float16 arithmetic the length itself overflows.
            error = np.nan
        if not self._align_corners:
            return Inexact(arithmetic, (2 * index + 1) / length - 1, error)
        if length == 1:  # The one pixel is at both -1 and 1, so its position is lost.
            return Inexact(arithmetic, 0 * index, np.nan)
        return Inexact(arithmetic, 2 * index / (length - 1) - 1, error)
