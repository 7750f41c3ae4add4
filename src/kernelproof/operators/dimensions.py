"""The lengths of a case that can change by themselves, found by trying changes on the reference.

A batch that two inputs share is one dimension. So is a length that a shape input gives.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from ..core.case import Array, Case
from ..core.dtypes import is_float, is_integer
from ..core.errors import OperatorError
from ..references import Invalid, Undefined
from .registry import operator_of
from .solving import solve
from .tensors import Shape, cast

Place = tuple[int, int]
_STEP = 12
"""More than any rank, so that an axis's number is not taken for a length; and 2, 3 and 4 divide it."""
_shapes: WeakKeyDictionary[Case, list[Shape]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Dimension:
    axes: tuple[Place, ...]
    """Each an input and one of its axes."""
    values: tuple[Place, ...] = ()
    """Each a shape input and one of its elements."""
    slopes: Mapping[Place, float] = field(default_factory=dict)
    """How much each axis of `shapes_of` grows when the dimension grows by 1."""

    @property
    def tensors(self) -> set[int]:
        """Those that grow with it."""
        return {tensor for tensor, _ in self.slopes}

    def length(self, case: Case) -> int:
        position, place = (*self.axes, *self.values)[0]
        return case.given(position).shape[place] if self.axes else int(case.given(position).flat[place])

    def resized(self, case: Case, length: int) -> Case:
        """An axis is cut at its end, or extended with random copies of its slices."""
        change = length - self.length(case)
        for position, axis in self.axes:
            case = case.with_input(position, _changed(case.given(position), axis, change))
        for position, place in self.values:
            array = case.given(position).copy()
            array.flat[place] = cast(int(array.flat[place]) + change, array.dtype)
            case = case.with_input(position, array)
        return case


def shapes_of(case: Case) -> list[Shape]:
    """Of the inputs, and then of the outputs, of one tile. Empty if an edit has made the case invalid."""
    if (shapes := _shapes.get(case)) is None:
        try:
            outputs = [result.shape for result in solve(case).results]
        except (Invalid, Undefined, OperatorError):  # A reference need not foresee every such edit.
            outputs = []
        inputs = (() if array is None else array.shape for array in case.inputs)
        _shapes[case] = shapes = outputs and [*inputs, *outputs]
    return shapes


def dimensions_of(case: Case) -> list[Dimension]:
    """Of a valid case."""
    fixed, before = operator_of(case).shape_inputs, shapes_of(case)
    given = [(position, array) for position, array in enumerate(case.inputs) if array is not None]
    axes = [(n, axis) for n, array in given if n not in fixed and array.size for axis in range(array.ndim)]
    values = [
        (n, place)
        for n, array in given
        if n in fixed and _holds_lengths(array)
        for place in range(array.size)
    ]
    found: list[Dimension] = []
    for candidates in (
        *(_with_axis(case, one, axes, values) for one in axes),
        *([Dimension((), (one,)), *(Dimension((axis,), (one,)) for axis in axes)] for one in values),
    ):
        for candidate in candidates:
            if any(_holds(other, candidate) for other in found):
                break
            if slopes := _slopes(before, shapes_of(candidate.resized(case, candidate.length(case) + _STEP))):
                found.append(Dimension(candidate.axes, candidate.values, slopes))
                break
    return found


def _holds_lengths(array: Array) -> bool:
    return (is_integer(array.dtype) or is_float(array.dtype)) and bool(
        (abs(array.astype(float)) < 2**40).all()
    )


def _holds(found: Dimension, candidate: Dimension) -> bool:
    return {*candidate.axes} <= {*found.axes} and {*candidate.values} <= {*found.values}


def _with_axis(case: Case, one: Place, axes: list[Place], values: list[Place]) -> Iterator[Dimension]:
    """Alone; with its like in every input; with one other axis; with each vector; with a shape input."""

    def from_back(place: Place) -> int:
        return place[1] - case.given(place[0]).ndim

    length = case.given(one[0]).shape[one[1]]
    alike = [place for place in axes if place[0] != one[0] and case.given(place[0]).shape[place[1]] == length]
    partners = [
        (),
        tuple(place for place in alike if place[1] == one[1]),
        tuple(place for place in alike if from_back(place) == from_back(one)),
        *((place,) for place in alike),
        tuple(place for place in alike if case.given(place[0]).ndim == 1),
    ]
    yield from (Dimension((one, *others)) for others in dict.fromkeys(partners))
    yield from (Dimension((one,), (value,)) for value in values)


def _slopes(before: list[Shape], after: list[Shape]) -> dict[Place, float]:
    if list(map(len, before)) != list(map(len, after)):
        return {}
    slopes = {
        (tensor, axis): (new - old) / _STEP
        for tensor, shapes in enumerate(zip(before, after, strict=True))
        for axis, (old, new) in enumerate(zip(*shapes, strict=True))
        if new != old
    }
    return slopes if min(slopes.values(), default=0) > 0 else {}


def _changed(array: Array, axis: int, change: int) -> Array:
    return array.take(_slices(array.shape[axis], change), axis)


@lru_cache(maxsize=8)
def _slices(length: int, change: int) -> Array:
    more = np.random.default_rng(0).integers(0, length, change) if change > 0 else np.arange(0)
    return np.concatenate([np.arange(length + min(change, 0)), more])
