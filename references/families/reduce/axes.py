"""The axes that an operator works along."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Array, DType, Shape
from ...expectation import Expectation
from ...node import CheckedNode
from ...reference import Reference
from ...result import Result
from ...rulings import EARLY_NEGATIVE_AXIS, Readings, Ruling, touched


@dataclass(frozen=True)
class Rows:
    """A tensor's shape, seen as rows: each holds the elements that differ only along `axes`."""

    whole: Shape
    axes: tuple[int, ...]
    keepdims: bool = True

    @property
    def length(self) -> int:
        return math.prod(self.whole[axis] for axis in self.axes)

    @property
    def shape(self) -> Shape:
        """With one element for each row."""
        kept = [(axis, n) for axis, n in enumerate(self.whole) if self.keepdims or axis not in self.axes]
        return tuple(1 if axis in self.axes else n for axis, n in kept)

    def gather(self, combine: np.ufunc, terms: Array) -> Array:
        return np.asarray(combine.reduce(terms, self.axes, keepdims=self.keepdims))

    def matrix(self, array: Array) -> Array:
        moved = np.moveaxis(array, sorted(self.axes), range(-len(self.axes), 0))
        return moved.reshape(math.prod(self.shape), self.length)

    def tensor(self, matrix: Array) -> Array:
        """Undoes `matrix`."""
        order = sorted(range(len(self.whole)), key=lambda axis: axis in self.axes)
        return matrix.reshape([self.whole[axis] for axis in order]).transpose(np.argsort(order))


class Deferred(Result):
    """A result that is made only once its values or rulings are asked for."""

    def __init__(
        self, shape: Shape, dtype: DType, make: Callable[[], Result], rulings: Sequence[Ruling] = ()
    ) -> None:
        self.shape, self.dtype, self._make, self._rulings = shape, dtype, make, rulings

    @cached_property
    def _made(self) -> Result:
        return self._make()

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        return self._made.expect(at, readings)

    def rulings(self) -> list[Ruling]:
        return [*self._rulings, *([] if 0 in self.shape else self._made.rulings())]


def reducing(op: str, versions: tuple[int, ...], reduce: Callable[[Array, Rows], Result]) -> Reference:
    def answer(node: CheckedNode) -> Result:
        rows = reduced_rows(node)
        return Deferred(rows.shape, node.output_dtype(), lambda: reduce(node.array(0), rows), early(node))

    return Reference(op, versions, answer)


def reduced_rows(node: CheckedNode) -> Rows:
    shape, listed = node.required(0).shape, _listed_axes(node)
    axes = tuple(node.axis(number, len(shape)) for number in listed)
    if len(set(axes)) < len(axes):
        raise node.invalid(f"axes {listed} name an axis twice", house=True)
    is_noop = node.attribute("noop_with_empty_axes") is not None and node.flag("noop_with_empty_axes")
    return Rows(shape, axes if axes or is_noop else tuple(range(len(shape))), node.flag("keepdims"))


def softmax_rows(node: CheckedNode) -> Rows:
    """Before version 13, a row takes in every axis from `axis` on."""
    shape, number = node.required(0).shape, node.attribute("axis")
    if node.version < 11 and number == len(shape):
        raise node.invalid(f"axis {number} leaves a row no axes", house=True)
    axis = node.axis(number, len(shape))
    return Rows(shape, tuple(range(axis, len(shape) if node.version < 13 else axis + 1)))


def early(node: CheckedNode) -> list[Ruling]:
    listed = [*(node.given.get("axes") or []), node.given.get("axis", 0)]
    return touched({EARLY_NEGATIVE_AXIS: node.version < 11 and min(listed) < 0})


def _listed_axes(node: CheckedNode) -> list[int]:
    return list(node.attribute("axes") or []) if node.optional(1) is None else node.vector(1)
