"""Gather and GatherND."""

import math

import numpy as np

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import axis_out_of_range
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import Shape, any_bits, cast, has_nan
from .indexing import (
    axis_of,
    data_shape,
    index_out_of_range,
    indices_within,
    known,
    moved_data,
    rank_with,
    reach_of,
    with_axis,
)


def _lookups(choices: Choices, each: int, possible: bool) -> Shape:
    """The shape of a list of indices, of which each fetches so many elements."""
    rank = choices.weighted((1, 5), (2, 3), (3, 1), (0, 0 if choices.plain else 3))
    shape = choices.shape(rank, max(4, choices.room() // max(1, each)))
    return shape if possible else (*shape, 0)


def _gather(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape(least_rank=1)
    axis = choices.between(0, len(shape) - 1)
    lookups = _lookups(choices, math.prod(shape[:axis] + shape[axis + 1 :]), shape[axis] > 0)
    indices = cast(indices_within(choices, shape[axis], lookups, kind.version >= 11), kind.input_dtype(1))
    return with_axis(choices, kind.case(any_bits(choices, kind.dtype, shape), indices), axis)


def _gather_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axis, indices = attribute_of(node, "axis"), known(node, 1)
    shape = data_shape(choices, known(node, 0), rank_with(axis), {axis: reach_of(indices.constant)})
    each = math.prod(shape) // max(1, shape[axis])
    lookups = fitting_shape(choices, indices, choices.between(1, 2), choices.room() // max(1, each))
    drawn = indices_within(choices, shape[axis], lookups, node.opset >= 11)
    return moved_data(choices, node, 0, shape), cast(drawn, fitting_dtype(node, 1))


def _gather_traits(case: Case) -> Traits:
    data, indices = case.given(0), case.given(1)
    return {
        "inner_axis": axis_of(case) > 0,
        "negative_axis": attribute_of(case, "axis") < 0,
        "slices": axis_of(case) < data.ndim - 1,
        "scalar_index": not indices.ndim,
        "negative_index": bool((indices < 0).any()),
        "empty_input": not data.size,
        "nan_data": has_nan(data),
    }


def _batch_dims(node: Case | ModelNode) -> int:
    return int(attribute_of(node, "batch_dims") or 0)


def _gather_nd(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape(least_rank=1)
    batch = choices.between(0, len(shape) - 1) if kind.version >= 12 and choices.one_in(2) else 0
    end = choices.between(batch + 1, len(shape))
    lookups = _lookups(choices, math.prod(shape[:batch] + shape[end:]), 0 not in shape[batch:end])
    indices = indices_within(choices, shape[batch:end], (*shape[:batch], *lookups, end - batch))
    case = kind.case(any_bits(choices, kind.dtype, shape), cast(indices, kind.input_dtype(1)))
    spelled_out = batch or (kind.version >= 12 and choices.one_in(2))
    return case.with_attributes(batch_dims=batch) if spelled_out else case


def _gather_nd_inputs(choices: Choices, node: ModelNode) -> Inputs:
    batch, data, indices = _batch_dims(node), known(node, 0), known(node, 1)
    *lookups, given_depth = indices.shape or (None,) * (batch + 2)
    depth, constant = given_depth or 1, indices.constant
    lengths = list(data.shape or (None,) * (batch + depth + 1))
    for axis in range(batch):
        lengths[axis] = lengths[axis] or lookups[axis]
    least = {batch + n: reach_of(None if constant is None else constant[..., n]) for n in range(depth)}
    shape = data_shape(choices, KnownInput(shape=tuple(lengths)), 0, least)
    room = choices.room() // max(1, math.prod(shape[batch + depth :]))
    tuples = fitting_shape(choices, KnownInput(shape=(*shape[:batch], *lookups[batch:])), 0, room)
    drawn = indices_within(choices, shape[batch : batch + depth], (*tuples, depth))
    return moved_data(choices, node, 0, shape), cast(drawn, fitting_dtype(node, 1))


def _gather_nd_traits(case: Case) -> Traits:
    data, indices = case.given(0), case.given(1)
    return {
        "batched": _batch_dims(case) > 0,
        "slices": _batch_dims(case) + indices.shape[-1] < data.ndim,
        "negative_index": bool((indices < 0).any()),
        "empty_input": not data.size,
        "nan_data": has_nan(data),
    }


def _with_tuples_of(depth: int, case: Case) -> Case:
    return case.with_input(1, np.zeros((*case.given(1).shape[:-1], depth), case.given(1).dtype))


def _other_batch(choices: Choices, case: Case) -> Case | None:
    indices = case.given(1)
    if case.opset < 12 or not indices.size:
        return None
    # Twice as many, which a kernel that only divides the counts would take.
    if not _batch_dims(case):
        case = case.with_input(0, np.stack([case.given(0)] * 2)).with_attributes(batch_dims=1)
        indices = np.stack([indices] * 2)
    return case.with_input(1, np.concatenate([indices, indices]))


GATHER = Operator(
    REFERENCES["Gather"],
    valid=_gather,
    inputs_for=_gather_inputs,
    traits=_gather_traits,
    defects={
        "axis out of range": axis_out_of_range,
        "index out of range": lambda choices, case: index_out_of_range(choices, case, axis_of(case)),
    },
)
GATHER_ND = Operator(
    REFERENCES["GatherND"],
    valid=_gather_nd,
    inputs_for=_gather_nd_inputs,
    traits=_gather_nd_traits,
    defects={
        "index out of range": lambda choices, case: index_out_of_range(choices, case, _batch_dims(case)),
        "index tuples longer than the rank": lambda _, case: _with_tuples_of(
            case.given(0).ndim - _batch_dims(case) + 1, case
        ),
        "empty index tuples": lambda _, case: _with_tuples_of(0, case),
        "batches that differ": _other_batch,
        "batch_dims out of range": lambda choices, case: case.with_attributes(
            batch_dims=choices.pick([min(case.given(0).ndim, case.given(1).ndim), -1])
        ),
    },
)
