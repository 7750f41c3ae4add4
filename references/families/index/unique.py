"""Unique: the distinct elements or slices, where each first occurs, which each one is, and their counts."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from ...arrays import Array, is_float, is_half
from ...errors import Undefined
from ...expectation import Expectation
from ...node import CheckedNode
from ...result import Result, Whole


def unique(node: CheckedNode) -> list[Result]:
    x, given, is_sorted = node.array(0), node.attribute("axis"), node.flag("sorted")
    x, axis = (x.reshape(-1), 0) if given is None else (x, node.axis(given, x.ndim))
    has_signed_zero = is_float(x.dtype) or x.dtype.kind == "c"
    if has_signed_zero and np.isnan(x).any():
        raise Undefined("Unique: ONNX does not say whether two NaNs are one value")
    keys = _keys(np.moveaxis(x, axis, 0))
    ordered = np.sort(keys)
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])

    @cache
    def first_and_inverse() -> tuple[Array, Array]:
        inverse, first = np.searchsorted(distinct, keys), np.full(distinct.size, keys.size)
        np.minimum.at(first, inverse, np.arange(keys.size))
        order = np.arange(first.size) if is_sorted else np.argsort(first)
        return first[order], np.argsort(order)[inverse]

    def values() -> Expectation:
        return (_EitherZero if has_signed_zero else Expectation)(x.take(first_and_inverse()[0], axis))

    def integers(length: int, compute: Callable[[Array, Array], Array]) -> Result:
        return Whole((length,), np.dtype(np.int64), lambda _: Expectation(compute(*first_and_inverse())))

    return [
        Whole((*x.shape[:axis], distinct.size, *x.shape[axis + 1 :]), x.dtype, lambda _: values()),
        integers(distinct.size, lambda first, inverse: first),
        integers(keys.size, lambda first, inverse: inverse),
        integers(distinct.size, lambda first, inverse: np.bincount(inverse)),
    ]


def _keys(slices: Array) -> Array:
    """One for each slice. They compare as the slices do, element by element in row-major order."""
    rows = slices.reshape(len(slices), math.prod(slices.shape[1:]))
    rows = rows.astype(np.float32) if is_half(rows.dtype) else rows
    if rows.shape[1] == 1:
        return rows[:, 0]
    if not rows.size:
        return np.zeros(len(rows))
    # Bytes compare as the ranks do, if the most significant comes first.
    ranks = np.searchsorted(np.unique(rows), rows).astype(">u4", order="C")
    return ranks.view(f"S{4 * rows.shape[1]}")[:, 0]


class _EitherZero(Expectation):
    """0.0 and -0.0 are one value, which either may stand for."""

    def _misses(self, got: Array) -> Array:
        return np.asarray(got != self.value)
