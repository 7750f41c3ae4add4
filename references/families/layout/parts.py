"""Concat and Split: tensors joined or cut along one axis."""

from __future__ import annotations

import numpy as np

from ...node import CheckedNode
from ...result import Result, exactly
from ...rulings import EARLY_NEGATIVE_AXIS, EMPTY_OUTPUT, Ruling, touched


def concat(node: CheckedNode) -> Result:
    parts = [node.array(index) for index in range(len(node.inputs))]
    axis = node.axis(node.attribute("axis"), parts[0].ndim)
    if len({(part.ndim, part.shape[:axis], part.shape[axis + 1 :]) for part in parts}) > 1:
        shapes = ", ".join(str(list(part.shape)) for part in parts)
        raise node.invalid(f"the shapes {shapes} may differ only on axis {axis}")
    return exactly(np.concatenate(parts, axis), rulings=_early_axis(node))


def split(node: CheckedNode) -> list[Result]:
    whole = node.array(0)
    axis = node.axis(node.attribute("axis"), whole.ndim)
    length, count = whole.shape[axis], len(node.outputs)
    given = node.attribute("split") if node.optional(1) is None else node.vector(1)
    if node.version >= 18 and (given is None) == (node.attribute("num_outputs") is None):
        raise node.invalid("either split or num_outputs must be given, and not both")
    sizes = _equal_sizes(node, length, count) if given is None else given
    if len(sizes) != count or min(sizes) < 0 or sum(sizes) != length:
        raise node.invalid(f"{count} outputs need as many sizes, from 0 up, that add up to {length}: {sizes}")
    # The text calls a last part that gets nothing neither valid nor invalid.
    rulings = _early_axis(node) + touched({EMPTY_OUTPUT: 0 in sizes and (given is None or node.version < 11)})
    return [
        exactly(part, rulings=rulings) for part in np.split(whole, np.cumsum(sizes[:-1], dtype=int), axis)
    ]


def _equal_sizes(node: CheckedNode, length: int, count: int) -> list[int]:
    if node.version < 18 and length % count:
        raise node.invalid(f"a length of {length} does not split into {count} equal parts", house=True)
    if node.version >= 18 and node.attribute("num_outputs") != count:
        raise node.invalid(f"num_outputs is {node.attribute('num_outputs')}, but there are {count} outputs")
    size = -(-length // count)
    if size * (count - 1) > length:
        raise node.invalid(
            f"{count - 1} parts of {size} leave no last part of a length of {length}", house=True
        )
    return [size] * (count - 1) + [length - size * (count - 1)]


def _early_axis(node: CheckedNode) -> list[Ruling]:
    return touched({EARLY_NEGATIVE_AXIS: node.version < 11 and node.attribute("axis") < 0})
