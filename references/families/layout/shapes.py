"""Operators that read a tensor's shape, or give its elements another."""

from __future__ import annotations

import math

import numpy as np

from ...arrays import Array
from ...node import CheckedNode
from ...result import Result
from ...rulings import Ruling
from .moved import ONE_ELEMENT, axis_rulings, distinct_axes, viewed


def shape(node: CheckedNode) -> Array:
    """Python clamps the ends of a slice as the text does."""
    return np.array(node.required(0).shape[node.attribute("start") : node.attribute("end")], np.int64)


def size(node: CheckedNode) -> Array:
    return np.array(math.prod(node.required(0).shape), np.int64)


def flatten(node: CheckedNode) -> Result:
    data, axis = node.array(0), node.attribute("axis")
    if not -data.ndim <= axis <= data.ndim:
        raise node.invalid(f"axis {axis} must lie in [{-data.ndim}, {data.ndim}]")
    lengths = math.prod(data.shape[:axis]), math.prod(data.shape[axis:])
    return viewed(data, lengths, rulings=axis_rulings(node, [axis]))


def reshape(node: CheckedNode) -> Result:
    data, listed = node.array(0), node.vector(1)
    allows_zero = node.version >= 14 and node.flag("allowzero")
    if min(listed, default=0) < -1 or listed.count(-1) > 1:
        raise node.invalid(f"the shape {listed} may have one -1, and no other negative length")
    if not allows_zero and 0 in listed[data.ndim :]:
        raise node.invalid(f"a 0 in the shape {listed} has no axis to copy in data of rank {data.ndim}")
    lengths = [n if n or allows_zero else data.shape[axis] for axis, n in enumerate(listed)]
    if -1 in lengths:
        if 0 in lengths:
            raise node.invalid(f"any length would do for the -1 in {lengths}", house=not allows_zero)
        lengths[lengths.index(-1)] = data.size // -math.prod(lengths)
    if math.prod(lengths) != data.size:
        raise node.invalid(f"data of shape {list(data.shape)} does not fill the shape {listed}")
    return viewed(data, lengths)


def squeeze(node: CheckedNode) -> Result:
    data, (listed, rulings) = node.array(0), _axes(node)
    ones = [axis for axis, length in enumerate(data.shape) if length == 1]
    axes = ones if listed is None else distinct_axes(node, listed, data.ndim)
    if not set(axes) <= set(ones):
        raise node.invalid(f"the axes {listed} of the shape {list(data.shape)} must have the length 1")
    return viewed(data, [n for axis, n in enumerate(data.shape) if axis not in axes], rulings=rulings)


def unsqueeze(node: CheckedNode) -> Result:
    data, (listed, rulings) = node.array(0), _axes(node)
    assert listed is not None
    lengths = list(data.shape)
    for axis in sorted(distinct_axes(node, listed, data.ndim + len(listed), house=node.version < 11)):
        lengths.insert(axis, 1)
    return viewed(data, lengths, rulings=rulings)


def _axes(node: CheckedNode) -> tuple[list[int] | None, list[Ruling]]:
    if node.optional(1) is None:
        listed = node.attribute("axes")
        return listed, axis_rulings(node, listed or [])
    if node.version < 23 and not node.array(1).ndim:
        return [int(node.array(1))], [ONE_ELEMENT]
    return node.vector(1), []
