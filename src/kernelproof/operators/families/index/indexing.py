"""What the strategies share that draw indices."""

import math
from collections.abc import Mapping

import numpy as np

from ....core.case import Array, Case
from ...attributes import attribute_of
from ...choices import Choices
from ...model_node import KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...tensors import Shape, any_bits, counting, require_room


def indices_within(choices: Choices, lengths: int | Shape, shape: Shape, negative: bool = True) -> Array:
    """`lengths` has one for each part of an index tuple. Both ends of an axis are drawn often."""
    require_room(shape)
    rng, limits = choices.rng(), np.maximum(np.array(lengths, np.int64), 1)
    drawn = np.clip(rng.integers(-(limits // 16), limits + limits // 16, shape), 0, limits - 1)
    return partly_negative(choices, drawn, limits) if negative else np.asarray(drawn)


def partly_negative(choices: Choices, indices: Array, lengths: Array | int) -> Array:
    share = choices.weighted((0, 3), (0.5, 2), (1, 1))
    return np.asarray(indices - lengths * (choices.rng().random(indices.shape) < share) if share else indices)


def with_axis(choices: Choices, case: Case, axis: int, default: int | None = 0) -> Case:
    """Counted from either end, or left out if it is the default."""
    rank = case.given(0).ndim
    if default in (axis, axis - rank) and choices.one_in(2):
        return case
    return case.with_attributes(axis=choices.spelled(axis, rank))


def axis_of(case: Case) -> int:
    return int(attribute_of(case, "axis")) % case.given(0).ndim


def known(node: ModelNode, position: int) -> KnownInput:
    return node.input(position) or KnownInput()


def rank_with(axis: int) -> int:
    """For a tensor of unknown rank."""
    return max(2, axis + 1, -axis)


def reach_of(indices: Array | None) -> int:
    """The length that constant indices need."""
    return 1 if indices is None or not indices.size else max(int(indices.max()) + 1, -int(indices.min()))


def data_shape(choices: Choices, data: KnownInput, rank: int, least: Mapping[int, int]) -> Shape:
    """Where the model leaves them open, some axes have a `least` length."""
    shape = list(fitting_shape(choices, data, rank, choices.room() // max(1, math.prod(least.values()))))
    for axis, length in least.items():
        if data.shape is None or data.shape[axis] is None:
            shape[axis] = max(1, shape[axis]) + max(1, length) - 1
    return tuple(shape)


def moved_data(choices: Choices, node: ModelNode, position: int, shape: Shape, start: int = 1) -> Array:
    """A constant may be a large table, which is not worth drawing."""
    constant, dtype = known(node, position).constant, fitting_dtype(node, position)
    return any_bits(choices, dtype, shape, start) if constant is None else constant


def index_out_of_range(choices: Choices, case: Case, axis: int) -> Case | None:
    """At the start of the indices' last row, which addresses that axis of the data."""
    indices, length = case.given(1).copy(), case.given(0).shape[axis]
    if not indices.size or not case.given(0).size:
        return None
    wrapping = [2**32] if indices.dtype == np.int64 else []
    indices[(-1,) * (indices.ndim - 1) + (0,)[: indices.ndim]] = choices.pick(
        [length, -length - 1, *wrapping]
    )
    return case.with_input(1, indices)


def with_another_axis(position: int, case: Case) -> Case:
    array = case.given(position)
    return case.with_input(position, counting(array.dtype, (*array.shape, 2)))
