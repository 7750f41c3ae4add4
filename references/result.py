"""What a reference answers with: a result for each output."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array, DType, Shape, is_half
from .expectation import AnyNaN, Expectation, Part
from .interval import around
from .rulings import NAN_PAYLOAD, Readings, Ruling, touched


class Result(ABC):
    """One output of a valid call. Subclass it where an output can be too large to compute as a whole."""

    shape: Shape
    dtype: DType
    open_to_others: Readings = frozenset()
    """Where ONNX itself allows the other reading, so that other targets pass with it."""

    @abstractmethod
    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        """In full, or only `at` some flat indices. It is asked for one element or more."""

    def rulings(self) -> list[Ruling]:
        """Those on which the result rests."""
        return []


class Whole(Result):
    """An output that is computed as a whole, under whichever readings are asked for."""

    def __init__(
        self,
        shape: Shape,
        dtype: DType,
        compute: Callable[[Readings], Expectation],
        rulings: Sequence[Ruling] = (),
    ) -> None:
        self.shape, self.dtype = shape, dtype
        self._compute, self._rulings = compute, rulings

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        whole = self._compute(readings)
        return whole if at is None else Part(whole, at)

    def rulings(self) -> list[Ruling]:
        return list(self._rulings)


Answer = Result | Array | Sequence[Result | Array]
"""For each output in the signature's order. A plain array stands for `exactly` that."""


@dataclass(frozen=True)
class OneOfSeveral:
    """The answer of a call that has several right ones."""

    best: Answer
    nearest: Callable[[Sequence[Array]], Answer]
    """The right answer nearest to a target's outputs, which have the right shapes and dtypes."""


def exactly(value: Array, graded: Array | None = None, rulings: Sequence[Ruling] = ()) -> Result:
    """Bit for bit. Any value will do where `graded` is false."""
    value = np.asarray(value)
    rests_on = [*rulings, *touched({NAN_PAYLOAD: has_half_nan(value)})]
    return Whole(value.shape, value.dtype, lambda readings: copied(value, readings, graded), rests_on)


def within(exact: Array, error: Array | float, dtype: DType) -> Result:
    """No further than `error` from `exact`, and then rounded to `dtype`."""
    return Whole(np.shape(exact), np.dtype(dtype), lambda _: around(exact, error, np.dtype(dtype)))


def copied(value: Array, readings: Readings, graded: Array | None = None) -> Expectation:
    return (AnyNaN if NAN_PAYLOAD in readings else Expectation)(value, graded)


def has_half_nan(array: Array) -> bool:
    return is_half(array.dtype) and bool(np.isnan(array).any())
