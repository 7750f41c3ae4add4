"""GatherElements and ScatterElements, whose indices give one coordinate of each element."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.index.scatter import reductions
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import axis_out_of_range, mixed_dtypes, with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import Shape, any_bits, cast, has_nan
from .indexing import (
    axis_of,
    data_shape,
    index_out_of_range,
    indices_within,
    known,
    moved_data,
    partly_negative,
    rank_with,
    reach_of,
    with_another_axis,
    with_axis,
)
from .scatter import scattered_values


def _layout(choices: Choices, repeat: bool) -> tuple[Shape, Shape, int]:
    """The shapes of the data and the indices, and the axis. Indices that may `repeat` can outnumber it."""
    shape = choices.usual_shape(least_rank=1)
    axis = choices.between(0, len(shape) - 1)
    own = [choices.between(1, length) if length and choices.rarely(4) else length for length in shape]
    if shape[axis] and not choices.one_in(3):
        room = choices.room() // max(1, math.prod(own) // own[axis])
        own[axis] = choices.length(max(3, room) if repeat else shape[axis])
    if choices.rarely(40):
        own[choices.between(0, len(own) - 1)] = 0
    return shape, tuple(own), axis


def _fitting_layout(choices: Choices, node: ModelNode) -> tuple[Shape, Shape, int]:
    axis, data = attribute_of(node, "axis"), known(node, 0)
    shapes = [given.shape for given in node.inputs[1:] if given and given.shape is not None]
    rank = len(data.shape or (shapes[0] if shapes else range(rank_with(axis))))
    fixed = {place: n for shape in shapes for place, n in enumerate(shape) if n is not None}
    least = fixed | {axis % rank: max(fixed.get(axis % rank, 1), reach_of(known(node, 1).constant))}
    shape = data_shape(choices, data, rank, least)
    drawn = {axis % rank: choices.length(max(1, shape[axis]))} | fixed
    return shape, tuple(drawn.get(place, n) for place, n in enumerate(shape)), axis % rank


def _gather(choices: Choices, kind: CaseKind) -> Case:
    shape, own, axis = _layout(choices, repeat=True)
    indices = cast(indices_within(choices, shape[axis], own), kind.input_dtype(1))
    return with_axis(choices, kind.case(any_bits(choices, kind.dtype, shape), indices), axis)


def _gather_inputs(choices: Choices, node: ModelNode) -> Inputs:
    shape, own, axis = _fitting_layout(choices, node)
    indices = cast(indices_within(choices, shape[axis], own), fitting_dtype(node, 1))
    return moved_data(choices, node, 0, shape), indices


def _targets(choices: Choices, length: int, own: Shape, axis: int, repeat: bool) -> Array:
    rng = choices.rng()
    if not repeat and 0 < own[axis] <= length:
        # Each row takes the same distinct places, turned by its own amount.
        places = rng.choice(length, own[axis], replace=False).reshape(-1, *[1] * (len(own) - 1 - axis))
        turns = rng.integers(0, length, (*own[:axis], 1, *own[axis + 1 :]))
        return partly_negative(choices, (places + turns) % length, length)
    if choices.one_in(3):
        # Two crowded places make the threads of a kernel collide.
        return rng.choice(indices_within(choices, length, (2,)), own)
    return indices_within(choices, length, own)


def _scatter(choices: Choices, kind: CaseKind) -> Case:
    repeat = choices.rarely(12) if kind.mode == "none" else choices.weighted((False, 1), (True, 2))
    shape, own, axis = _layout(choices, repeat)
    if repeat and kind.mode != "none" and 0 not in own and choices.rarely(4):
        # As in a histogram: many more updates than places.
        own = tuple(choices.pick([700, 3000]) if place == axis else 1 for place in range(len(own)))
    case = kind.case(
        scattered_values(choices, kind.mode, kind.dtype, shape),
        cast(_targets(choices, shape[axis], own, axis, repeat), kind.input_dtype(1)),
        scattered_values(choices, kind.mode, kind.dtype, own, start=101),
    )
    spelled_out = kind.mode != "none" or (kind.version >= 16 and choices.one_in(2))
    return with_axis(choices, case.with_attributes(reduction=kind.mode) if spelled_out else case, axis)


def _scatter_inputs(choices: Choices, node: ModelNode) -> Inputs:
    (shape, own, axis), dtype = _fitting_layout(choices, node), fitting_dtype(node, 0)
    reduction = attribute_of(node, "reduction") or "none"
    return (
        scattered_values(choices, reduction, dtype, shape),
        cast(_targets(choices, shape[axis], own, axis, reduction != "none"), fitting_dtype(node, 1)),
        scattered_values(choices, reduction, dtype, own, start=101),
    )


def _traits(case: Case) -> Traits:
    data, indices, axis = case.given(0), case.given(1), axis_of(case)
    return {
        "outer_axis": axis < data.ndim - 1,
        "negative_axis": attribute_of(case, "axis") < 0,
        "negative_index": bool((indices < 0).any()),
        "narrower_indices": any(indices.shape[n] < data.shape[n] for n in range(data.ndim) if n != axis),
        "longer_indices": indices.shape[axis] > data.shape[axis],
        "nan_data": has_nan(data) or has_nan(case.input(2)),
    }


def _scatter_traits(case: Case) -> Traits:
    axis = axis_of(case)
    ordered = np.sort(case.given(1) % max(1, case.given(0).shape[axis]), axis)
    return {
        "mode": attribute_of(case, "reduction") or "none",
        "repeated_index": bool((np.diff(ordered, axis=axis) == 0).any()),
        **_traits(case),
    }


def _with_indices_of(shape: Shape, case: Case) -> Case:
    """And with updates of that shape."""
    for position in range(1, len(case.inputs)):
        like = case.given(position)
        case = case.with_input(position, np.full(shape, "" if like.dtype == object else 0, like.dtype))
    return case


def _wider_indices(choices: Choices, case: Case) -> Case | None:
    shape, axis = case.given(0).shape, axis_of(case)
    if len(shape) < 2 or 0 in shape:
        return None
    wider = choices.pick([other for other in range(len(shape)) if other != axis])
    return _with_indices_of(tuple(n + (place == wider) for place, n in enumerate(shape)), case)


_DEFECTS: dict[str, Defect] = {
    "axis out of range": axis_out_of_range,
    "index out of range": lambda choices, case: index_out_of_range(choices, case, axis_of(case)),
    "indices of another rank": lambda _, case: _with_indices_of((*case.given(1).shape, 1), case),
    "indices wider than the data": _wider_indices,
}

GATHER_ELEMENTS = Operator(
    REFERENCES["GatherElements"], valid=_gather, inputs_for=_gather_inputs, traits=_traits, defects=_DEFECTS
)
SCATTER_ELEMENTS = Operator(
    REFERENCES["ScatterElements"],
    valid=_scatter,
    inputs_for=_scatter_inputs,
    traits=_scatter_traits,
    effort=1.5,
    modes=reductions,
    rounds=True,
    repeats=False,
    defects={
        **_DEFECTS,
        "mixed dtypes": mixed_dtypes,
        "unknown reduction": with_attribute("reduction", "sum", "", "Add"),
        "updates of the wrong shape": lambda _, case: with_another_axis(2, case),
    },
)
