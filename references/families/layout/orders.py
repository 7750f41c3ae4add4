"""Operators that put elements in another order, or repeat them."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np

from ...arrays import Array
from ...node import CheckedNode
from ...result import Result
from .moved import picked, viewed


def transpose(node: CheckedNode) -> Result:
    data, given = node.array(0), node.attribute("perm")
    perm = list(range(data.ndim))[::-1] if given is None else given
    if sorted(perm) != list(range(data.ndim)):
        raise node.invalid(f"perm {perm} must name each of the {data.ndim} axes once")
    return viewed(data, [data.shape[axis] for axis in perm], lambda x: x.transpose(perm))


def depth_to_space(node: CheckedNode) -> Result:
    data, side, channels_first = _blocks(node)
    n, depth, h, w = data.shape
    c, rest = divmod(depth, side * side)
    if rest:
        raise node.invalid(f"{depth} channels do not fill blocks of {side} by {side}")
    split, axes = ((c, side, side), "ncijhw") if channels_first else ((side, side, c), "nijchw")
    return viewed(
        data, (n, c, h * side, w * side), lambda x: _ordered(x.reshape(n, *split, h, w), axes, "nchiwj")
    )


def space_to_depth(node: CheckedNode) -> Result:
    data, side, channels_first = _blocks(node)
    n, c, height, width = data.shape
    if height % side or width % side:
        raise node.invalid(f"an image of {height} by {width} does not divide into blocks of {side} by {side}")
    h, w, axes = height // side, width // side, "ncijhw" if channels_first else "nijchw"
    return viewed(
        data,
        (n, c * side * side, h, w),
        lambda x: _ordered(x.reshape(n, c, h, side, w, side), "nchiwj", axes),
    )


def _blocks(node: CheckedNode) -> tuple[Array, int, bool]:
    data, side = node.array(0), node.attribute("blocksize")
    if data.ndim != 4:
        raise node.invalid(f"the input must have rank 4, not {data.ndim}")
    if side < 1:
        raise node.invalid(f"blocksize must be positive, not {side}")
    return data, side, node.attribute("mode") is not None and node.choice("mode", ("DCR", "CRD")) == "CRD"


def _ordered(array: Array, axes: str, wanted: str) -> Array:
    """A letter names an axis; i and j are the row and the column within a block."""
    return array.transpose([axes.index(letter) for letter in wanted])


def reverse_sequence(node: CheckedNode) -> Result:
    data, lengths = node.array(0), node.array(1)
    batch, time = node.attribute("batch_axis"), node.attribute("time_axis")
    if {batch, time} != {0, 1}:
        raise node.invalid(f"batch_axis and time_axis must be 0 and 1 in some order, not {batch} and {time}")
    if data.ndim < 2:
        raise node.invalid(f"the input must have rank 2 or more, not {data.ndim}")
    if lengths.shape != (data.shape[batch],):
        raise node.invalid(f"sequence_lens must have the shape [{data.shape[batch]}]: {list(lengths.shape)}")
    if lengths.size and not 0 <= lengths.min() <= lengths.max() <= data.shape[time]:
        raise node.invalid(f"sequence_lens must lie in [0, {data.shape[time]}]", house=True)

    def pick(indices: list[Array]) -> Array:
        step, length = indices[time], lengths[indices[batch]]
        source = np.where(step < length, length - 1 - step, step)
        return np.asarray(data[(*indices[:time], source, *indices[time + 1 :])])

    return picked(data, data.shape, pick)


def expand(node: CheckedNode) -> Result:
    data, listed = node.array(0), node.vector(1)
    pairs = list(zip_longest(data.shape[::-1], listed[::-1], fillvalue=1))[::-1]
    if any(own != asked and 1 not in (own, asked) for own, asked in pairs):
        raise node.invalid(f"the shapes {list(data.shape)} and {listed} do not broadcast")
    shape = [asked if own == 1 else own for own, asked in pairs]
    return viewed(data, shape, lambda x: np.broadcast_to(x, shape))


def tile(node: CheckedNode) -> Result:
    data, repeats = node.array(0), node.vector(1)
    if len(repeats) != data.ndim or min(repeats, default=0) < 0:
        raise node.invalid(f"repeats must have a count from 0 up for each of {data.ndim} axes, not {repeats}")
    shape = [length * count for length, count in zip(data.shape, repeats, strict=True)]
    return picked(data, shape, lambda indices: data[tuple(map(np.mod, indices, data.shape))])
