"""ConstantOfShape: one value, repeated."""

from __future__ import annotations

import numpy as np

from .arrays import Array, read
from .call import Call
from .expectation import Expectation
from .rulings import Readings, Ruling


class ConstantOfShape:
    open_to_others: Readings = frozenset()

    def __init__(self, call: Call) -> None:
        shape = call.required(0)
        if len(shape.shape) != 1:
            raise call.invalid(f"the shape input must have rank 1, not {len(shape.shape)}")
        self.value: Array = call.given.get("value", np.zeros(1, np.float32))
        if self.value.size != 1:
            raise call.invalid(f"value must have one element, not {self.value.size}")
        call.check_output_dtype(self.value.dtype, "value")
        self.shape = tuple(read(shape).tolist())
        self.dtype = self.value.dtype

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        shape = self.shape if at is None else at.shape
        return Expectation(np.broadcast_to(self.value.reshape(()), shape).copy())

    def rulings(self) -> list[Ruling]:
        return []
