"""Compress and Unique, which keep some slices along an axis, or some elements."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import axis_out_of_range, with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...tensors import Shape, any_bits, cast, has_nan, has_negative_zero, require_room, sprinkle
from .indexing import data_shape, known, moved_data, rank_with, with_another_axis


def _some_axis(choices: Choices, rank: int) -> dict[str, int]:
    flattens = not rank or choices.one_in(3)
    return {} if flattens else {"axis": choices.spelled(choices.between(0, rank - 1), rank)}


def _count(shape: Shape, axis: int | None) -> int:
    """Of the slices, or the elements, to choose from."""
    return math.prod(shape) if axis is None else shape[axis]


def _axis_traits(case: Case) -> Traits:
    axis, data = attribute_of(case, "axis"), case.given(0)
    return {
        "flattened": axis is None,
        "inner_axis": axis is not None and axis % data.ndim > 0,
        "negative_axis": (axis or 0) < 0,
        "empty_input": not data.size,
    }


def _condition(choices: Choices, length: int) -> Array:
    draws = choices.rng().random(length)
    if choices.rarely(5):
        return draws < choices.pick([0, 1, 0.02, 0.98])
    # The first is dropped and the last kept, so that even a short one moves something.
    draws[:1], draws[-1:] = 1, 0
    return draws < 0.6 if not choices.rarely(2) else draws[::-1] < 0.6


def _compress(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape(least_rank=1)
    axis = _some_axis(choices, len(shape))
    count = _count(shape, axis.get("axis"))
    condition = _condition(choices, choices.between(0, count) if choices.rarely(3) else count)
    return kind.case(any_bits(choices, kind.dtype, shape), condition).with_attributes(**axis)


def _compress_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axis, (length,) = attribute_of(node, "axis"), known(node, 1).shape or (None,)
    shape = data_shape(choices, known(node, 0), rank_with(axis or 0), {axis or 0: length or 1})
    condition = _condition(choices, _count(shape, axis) if length is None else length)
    return moved_data(choices, node, 0, shape), condition


def _choices_of(case: Case) -> int:
    return _count(case.given(0).shape, attribute_of(case, "axis"))


def _compress_traits(case: Case) -> Traits:
    short = case.given(1).size < _choices_of(case)
    return {**_axis_traits(case), "short_condition": short, "nan_data": has_nan(case.given(0))}


def _repeating(choices: Choices, dtype: DType, shape: Shape, axis: int | None) -> Array:
    """Slices that recur, and that differ from one another in few places."""
    require_room(shape)
    count, rng = _count(shape, axis), choices.rng()
    values = any_bits(choices, dtype, (min(choices.pick([6, 2, 50, 5000]), max(2, math.prod(shape))),))
    if dtype.kind not in "bO":
        values[np.isnan(values)] = 1
        if choices.one_in(2):
            sprinkle(choices, values, cast([-1, -2.5, 0.0, -0.0], dtype), most=4)
    if axis is None or not math.prod(shape):
        return rng.choice(values, shape or (1,)).reshape(shape)
    moved = np.moveaxis(np.empty(shape, bool), axis, 0).shape
    kinds, width = max(2, count // choices.pick([2, 1, 8])), math.prod(moved[1:])
    rows = np.tile(rng.choice(values, width), (kinds, 1))
    rows[np.arange(kinds)[:, None], rng.integers(0, width, (kinds, 2))] = rng.choice(values, (kinds, 2))
    return np.ascontiguousarray(np.moveaxis(rng.choice(rows, count).reshape(moved), 0, axis))


def _unique(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape()
    axis = _some_axis(choices, len(shape))
    outputs = [True, *(not choices.rarely(4) for _ in range(3))]
    while not outputs[-1]:
        outputs.pop()
    case = kind.case(_repeating(choices, kind.dtype, shape, axis.get("axis")), outputs=outputs)
    return with_some(choices, case.with_attributes(**axis), sorted=[0, 1, 0])


def _unique_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axis = attribute_of(node, "axis")
    shape = data_shape(choices, known(node, 0), rank_with(axis or 0), {})
    return (_repeating(choices, fitting_dtype(node, 0), shape, axis),)


def _unique_traits(case: Case) -> Traits:
    return {
        **_axis_traits(case),
        "unsorted": attribute_of(case, "sorted") == 0,
        "empty_slices": not case.given(0).size and _choices_of(case) > 0,
        "omits_outputs": sum(case.outputs) < 4,
        "negative_zero": has_negative_zero(case.given(0)),
    }


COMPRESS = Operator(
    REFERENCES["Compress"],
    valid=_compress,
    inputs_for=_compress_inputs,
    traits=_compress_traits,
    shape_from_data=True,
    defects={
        "axis out of range": axis_out_of_range,
        "condition of rank 2": lambda _, case: with_another_axis(1, case),
        "condition longer than the axis": lambda _, case: case.with_input(
            1, np.ones(_choices_of(case) + 1, bool)
        ),
    },
)
UNIQUE = Operator(
    REFERENCES["Unique"],
    valid=_unique,
    inputs_for=_unique_inputs,
    traits=_unique_traits,
    shape_from_data=True,
    defects={
        "axis out of range": axis_out_of_range,
        "flag other than 0 or 1": with_attribute("sorted", 2, -1),
    },
)
