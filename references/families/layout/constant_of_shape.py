"""ConstantOfShape: one value, repeated."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, read
from ...expectation import Expectation
from ...node import CheckedNode
from ...result import Result
from ...rulings import Readings


class ConstantOfShapeResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        shape = node.required(0)
        if len(shape.shape) != 1:
            raise node.invalid(f"the shape input must have rank 1, not {len(shape.shape)}")
        self.value: Array = node.given.get("value", np.zeros(1, np.float32))
        if self.value.size != 1:
            raise node.invalid(f"value must have one element, not {self.value.size}")
        node.check_output_dtype(self.value.dtype, "value")
        self.shape = tuple(read(shape).tolist())
        self.dtype = self.value.dtype

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        shape = self.shape if at is None else at.shape
        return Expectation(np.broadcast_to(self.value.reshape(()), shape).copy())
