"""Operators that reduce along axes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..accumulation import accumulation_rulings, float_sum, wrapped
from ..arrays import Array, is_half, is_integer
from ..expectation import Expectation
from ..node import CheckedNode
from ..precision import precision_of, working_precision
from ..reference import Reference
from ..result import OneOfSeveral, Result, Whole, exactly
from ..rulings import EARLY_NEGATIVE_AXIS, EMPTY_OUTPUT, HALF_ARITHMETIC, Readings, touched


def listed_axes(node: CheckedNode) -> list[int]:
    """As the node spells them, in an attribute or an input."""
    return list(node.attribute("axes") or []) if node.optional(1) is None else node.vector(1)


def reduced_axes(node: CheckedNode) -> tuple[int, ...]:
    rank, listed = len(node.required(0).shape), listed_axes(node)
    axes = tuple(node.axis(number, rank) for number in listed)
    if len(set(axes)) < len(axes):
        raise node.invalid(f"axes {listed} name an axis twice", house=True)
    is_noop = node.attribute("noop_with_empty_axes") is not None and node.flag("noop_with_empty_axes")
    return axes if axes or is_noop else tuple(range(rank))


def reduce_sum(node: CheckedNode) -> Result:
    data, axes, keepdims = node.array(0), reduced_axes(node), node.flag("keepdims")

    def gather(combine: np.ufunc, terms: Array) -> Array:
        return np.asarray(combine.reduce(terms, axes, keepdims=keepdims))

    def expect(readings: Readings) -> Expectation:
        if is_integer(data.dtype):
            return wrapped(data, gather, np.add, readings)
        precision = (precision_of if HALF_ARITHMETIC in readings else working_precision)(data.dtype)
        return float_sum(data, gather, precision, readings)

    shape = tuple(
        1 if axis in axes else n for axis, n in enumerate(data.shape) if keepdims or axis not in axes
    )
    early = node.version < 11 and min(listed_axes(node), default=0) < 0
    rulings = touched({HALF_ARITHMETIC: is_half(data.dtype), EARLY_NEGATIVE_AXIS: early})
    return Whole(shape, data.dtype, expect, rulings + accumulation_rulings(data, gather, np.add))


def top_k(node: CheckedNode) -> list[Result] | OneOfSeveral:
    x = node.array(0)
    axis = node.axis(node.attribute("axis"), x.ndim)
    listed = [node.attribute("k")] if node.version < 10 else node.vector(1)
    if len(listed) != 1 or not 0 <= listed[0] <= x.shape[axis]:
        raise node.invalid(f"k must be one number from 0 to the axis's {x.shape[axis]}, not {listed}")
    largest, is_sorted = (node.version < 11 or node.flag(name) for name in ("largest", "sorted"))

    keys: Array = x if is_integer(x.dtype) else x.astype(np.float64)
    descending = ~keys if is_integer(x.dtype) else -keys
    # A stable sort puts the lower index first among equals.
    best = np.argsort(descending if largest else keys, axis, kind="stable").take(range(listed[0]), axis)
    graded = np.broadcast_to(~np.isnan(keys).any(axis, keepdims=True), best.shape)
    rulings = touched({EMPTY_OUTPUT: listed[0] == 0})

    def answer(indices: Array) -> list[Result]:
        return [exactly(part, graded, rulings) for part in (np.take_along_axis(x, indices, axis), indices)]

    def in_order_of(got: Sequence[Array]) -> list[Result]:
        places = np.argsort(np.argsort(got[1], axis, kind="stable"), axis)
        return answer(np.take_along_axis(np.sort(best, axis), places, axis))

    return answer(best) if is_sorted else OneOfSeveral(answer(best), in_order_of)


REFERENCES = [
    Reference("ReduceSum", (1, 11, 13), reduce_sum),
    Reference("TopK", (1, 10, 11, 24), top_k),
]
