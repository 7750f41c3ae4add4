"""The results of a formula that is written over `Inexact` numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from .arrays import Array, DType, Shape
from .expectation import Expectation
from .inexact import Arithmetic, Inexact
from .interval import around
from .precision import precision_of
from .result import Result
from .rulings import HALF_ARITHMETIC, SUBNORMALS, TF32, Readings, Ruling

Formula = Callable[[Arithmetic], Inexact]
_Evaluated = tuple[Sequence[Inexact], Arithmetic]


def computed(shape: Shape, dtype: DType, formula: Formula, rulings: Sequence[Ruling] = ()) -> Result:
    """The formula runs only when values are asked for, so it has to validate nothing."""
    return computed_together([(shape, dtype)], lambda arithmetic: [formula(arithmetic)], rulings)[0]


def computed_together(
    outputs: Sequence[tuple[Shape, DType]],
    formula: Callable[[Arithmetic], Sequence[Inexact]],
    rulings: Sequence[Ruling] = (),
) -> list[Result]:
    """The arithmetic is that of the first output's dtype."""

    @cache
    def evaluate(readings: Readings) -> _Evaluated:
        arithmetic = Arithmetic(outputs[0][1], readings)
        return formula(arithmetic), arithmetic

    return [_Computed(*output, index, evaluate, rulings) for index, output in enumerate(outputs)]


def expectation_of(number: Inexact, dtype: DType) -> Expectation:
    """An element whose value is lost is not graded."""
    graded, error = np.isfinite(number.error), number.error
    if number.arithmetic.takes(SUBNORMALS):
        size = np.abs(number.value)
        error = np.where(size - error < precision_of(dtype).smallest_normal, np.maximum(error, size), error)
    return around(number.value, np.where(graded, error, 0), dtype, graded)


class _Computed(Result):
    def __init__(
        self,
        shape: Shape,
        dtype: DType,
        index: int,
        evaluate: Callable[[Readings], _Evaluated],
        rulings: Sequence[Ruling],
    ) -> None:
        self.shape, self.dtype = tuple(shape), dtype
        self._index, self._evaluate, self._rulings = index, evaluate, rulings

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        number = self._evaluate(readings)[0][self._index]
        if number.shape != self.shape:
            raise TypeError(f"the formula gave the shape {number.shape} where {self.shape} is due")
        return expectation_of(
            number if at is None else number.moved(lambda array: array.take(at)), self.dtype
        )

    def rulings(self) -> list[Ruling]:
        met = {} if 0 in self.shape else self._evaluate(frozenset())[1].consulted
        # A dispute names the first reading that fits, and these two are wide enough to fit most.
        widest_last = sorted(met, key=lambda ruling: ruling in (TF32, HALF_ARITHMETIC))
        return list(dict.fromkeys([*self._rulings, *widest_last]))
