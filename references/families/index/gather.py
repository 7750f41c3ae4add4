"""Operators that read their data at given indices, or where a condition holds."""

from __future__ import annotations

import numpy as np

from ...arrays import Array
from ...node import CheckedNode
from ...result import Result
from ...rulings import EARLY_NEGATIVE_AXIS, touched
from .moving import Picked, check_indices, elements, elementwise_axis, from_front


def gather_slices(node: CheckedNode) -> Result:
    data, indices = node.array(0), node.array(1)
    axis = node.axis(node.attribute("axis"), data.ndim)
    check_indices(node, indices, data.shape[axis])
    if node.version < 11 and (indices < 0).any():
        raise node.invalid("an index is negative", house=True)
    end = axis + indices.ndim

    def pick(out: list[Array]) -> Array:
        index = from_front(elements(indices, out[axis:end]), data.shape[axis])
        return elements(data, [*out[:axis], index, *out[end:]])

    return Picked(data.shape[:axis] + indices.shape + data.shape[axis + 1 :], [data], pick)


def gather_elements(node: CheckedNode) -> Result:
    data, indices = node.array(0), node.array(1)
    axis = elementwise_axis(node, data, indices)

    def pick(out: list[Array]) -> Array:
        index = from_front(elements(indices, out), data.shape[axis])
        return elements(data, [*out[:axis], index, *out[axis + 1 :]])

    return Picked(indices.shape, [data], pick)


def gather_nd(node: CheckedNode) -> Result:
    data, indices, batch = node.array(0), node.array(1), node.attribute("batch_dims") or 0
    if not 0 <= batch < min(data.ndim, indices.ndim):
        raise node.invalid(f"batch_dims {batch} must be below the ranks {data.ndim} and {indices.ndim}")
    if indices.shape[:batch] != data.shape[:batch]:
        raise node.invalid(f"indices must begin with the data's batch axes {list(data.shape[:batch])}")
    depth, end = indices.shape[-1], indices.ndim - 1
    if not 1 <= depth <= data.ndim - batch:
        raise node.invalid(f"an index tuple must have 1 to {data.ndim - batch} parts, not {depth}")
    lengths = data.shape[batch : batch + depth]
    for part, length in enumerate(lengths):
        check_indices(node, indices[..., part], length)

    def pick(out: list[Array]) -> Array:
        parts = (elements(indices, [*out[:end], np.array(part)]) for part in range(depth))
        return elements(data, [*out[:batch], *map(from_front, parts, lengths), *out[end:]])

    return Picked(indices.shape[:-1] + data.shape[batch + depth :], [data], pick)


def compress(node: CheckedNode) -> Result:
    data, condition, given = node.array(0), node.array(1), node.attribute("axis")
    if not data.ndim or condition.ndim != 1:
        raise node.invalid("input must have a rank of at least 1, and condition of 1")
    data, axis = (data.reshape(-1), 0) if given is None else (data, node.axis(given, data.ndim))
    if condition.size > data.shape[axis]:
        raise node.invalid(f"condition has {condition.size} elements, for {data.shape[axis]}", house=True)

    def pick(out: list[Array]) -> Array:
        return elements(data, [*out[:axis], np.flatnonzero(condition)[out[axis]], *out[axis + 1 :]])

    shape = (*data.shape[:axis], int(np.count_nonzero(condition)), *data.shape[axis + 1 :])
    return Picked(shape, [data], pick, touched({EARLY_NEGATIVE_AXIS: node.version < 11 and (given or 0) < 0}))
