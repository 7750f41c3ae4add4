"""Operators that keep a region of a tensor."""

from __future__ import annotations

import numpy as np

from ...arrays import Array
from ...errors import Undefined
from ...node import CheckedNode
from ...result import Result
from ...rulings import EMPTY_OUTPUT, Ruling, touched
from .moved import ZERO_STRING, axis_rulings, distinct_axes, picked, scalar, scalar_rulings, viewed, zero

LEADING_AXES = Ruling(
    "fewer starts than axes",
    refusable=True,
    has_other_reading=False,
    ours="A Slice without `axes` cuts the leading ones, as version 1 says",
)
INT_MAXES = (2**31 - 1, 2**63 - 1)


def taken(length: int, start: int, end: int, step: int) -> range:
    """The indices that Slice takes from one axis."""
    start, end = (number + length if number < 0 else number for number in (start, end))
    if step > 0:
        return range(min(max(start, 0), length), min(max(end, 0), length), step)
    # Unlike NumPy's, a start before the axis takes its first element.
    return range(min(max(start, 0), length - 1), min(max(end, -1), length - 1), step)


def slice_(node: CheckedNode) -> Result:
    data = node.array(0)
    starts, ends, named, given_steps = (
        node.attribute(name) if node.optional(index) is None else node.vector(index)
        for index, name in enumerate(("starts", "ends", "axes", "steps"), 1)
    )
    listed = list(range(len(starts))) if named is None else named
    steps = [1] * len(starts) if given_steps is None else given_steps
    if not len(starts) == len(ends) == len(listed) == len(steps):
        raise node.invalid("starts, ends, axes and steps must have the same length")
    if 0 in steps:
        raise node.invalid("a step cannot be 0")
    kept = [range(length) for length in data.shape]
    for axis, start, end, step in zip(
        distinct_axes(node, listed, data.ndim), starts, ends, steps, strict=True
    ):
        kept[axis] = taken(data.shape[axis], start, end, step)
        if step < 0 and node.version < 13 and start < -data.shape[axis] and kept[axis]:
            raise Undefined("Slice: before version 13, a backward start before the axis may take nothing")
        if step < 0 and node.version == 10 and end in INT_MAXES:
            raise Undefined("Slice: version 10 recommends INT_MAX as the end, whatever the direction")
    cuts = [slice(one.start, None if one.stop < 0 else one.stop, one.step) for one in kept]
    leading = node.version >= 10 and named is None and len(starts) < data.ndim
    rulings = axis_rulings(node, listed) + touched({LEADING_AXES: leading})
    return viewed(data, list(map(len, kept)), lambda x: x[(*cuts, ...)], rulings)


def center_crop_pad(node: CheckedNode) -> Result:
    data, lengths, named = node.array(0), node.vector(1), node.attribute("axes")
    axes = distinct_axes(node, range(data.ndim) if named is None else named, data.ndim)
    if len(lengths) != len(axes):
        raise node.invalid(f"shape must have a length for each of {len(axes)} axes, not {lengths}")
    shape = [lengths[axes.index(axis)] if axis in axes else own for axis, own in enumerate(data.shape)]

    def pick(indices: list[Array]) -> Array:
        if not data.size:
            return zero(data.dtype)
        sources, inside = [], np.array(True)
        for index, old, new in zip(indices, data.shape, shape, strict=True):
            # An odd element is cropped from the end, or added there.
            source = index + (old - new) // 2 if old >= new else index - (new - old) // 2
            inside = inside & (source >= 0) & (source < old)
            sources.append(source.clip(0, old - 1))
        return np.where(inside, data[(*sources, ...)], zero(data.dtype))

    pads = any(new > old for old, new in zip(data.shape, shape, strict=True))
    rulings = touched({EMPTY_OUTPUT: 0 in lengths, ZERO_STRING: pads and data.dtype == object})
    return picked(data, shape, pick, rulings)


def trilu(node: CheckedNode) -> Result:
    data, upper = node.array(0), node.flag("upper")
    k = 0 if node.optional(1) is None else int(scalar(node, 1))
    if data.ndim < 2:
        raise node.invalid(f"the input must have rank 2 or more, not {data.ndim}")

    def pick(indices: list[Array]) -> Array:
        diagonal = indices[-1] - indices[-2]
        return np.where(diagonal >= k if upper else diagonal <= k, data[tuple(indices)], zero(data.dtype))

    return picked(
        data, data.shape, pick, scalar_rulings(node, 1) + touched({ZERO_STRING: data.dtype == object})
    )
