"""Operators that choose the greatest or least elements of each row. A row that holds a NaN is not graded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ...arrays import Array, DType, Shape, is_float
from ...expectation import Expectation
from ...interval import around
from ...node import CheckedNode
from ...precision import is_subnormal
from ...result import OneOfSeveral, Result, Whole, exactly
from ...rulings import EMPTY_OUTPUT, SUBNORMALS, touched
from .axes import Deferred, Rows, early, softmax_rows

_INT64: DType = np.dtype(np.int64)


def extreme(combine: np.ufunc, data: Array, rows: Rows) -> Result:
    def of(keys: Array) -> Array:
        start = ends_of(data.dtype)[combine is np.minimum]
        return np.asarray(combine.reduce(keys, rows.axes, keepdims=rows.keepdims, initial=start))

    def expect(keys: Array) -> Expectation:
        best = of(keys)
        return around(best, 0, data.dtype, graded=~np.isnan(best))  # An interval admits either zero.

    return _compared(data, rows.shape, data.dtype, expect) if is_float(data.dtype) else exactly(of(data))


def arg_extreme(find: Callable[[Array, int], Array], node: CheckedNode) -> Result:
    shape = node.required(0).shape
    rows = Rows(shape, (node.axis(node.attribute("axis"), len(shape)),), node.flag("keepdims"))
    last = node.version >= 12 and node.flag("select_last_index")
    if node.version == 11 and 0 in shape:
        raise node.invalid("the input must not be empty")
    if not rows.length:
        raise node.invalid("an empty axis has no index to choose", house=True)

    def expect(keys: Array) -> Expectation:
        matrix = rows.matrix(keys)
        places = rows.length - 1 - find(matrix[:, ::-1], 1) if last else find(matrix, 1)
        return Expectation(places.reshape(rows.shape), ~rows.gather(np.logical_or, np.isnan(keys)))

    return Deferred(
        rows.shape, _INT64, lambda: _compared(node.array(0), rows.shape, _INT64, expect), early(node)
    )


def hardmax(node: CheckedNode) -> Result:
    rows, dtype = softmax_rows(node), node.output_dtype()

    def expect(keys: Array) -> Expectation:
        is_first = np.arange(rows.length) == np.argmax(rows.matrix(keys), 1, keepdims=True)
        graded = np.broadcast_to(~rows.gather(np.logical_or, np.isnan(keys)), rows.whole)
        return Expectation(rows.tensor(is_first).astype(dtype), graded)

    return Deferred(
        rows.whole, dtype, lambda: _compared(node.array(0), rows.whole, dtype, expect), early(node)
    )


def top_k(node: CheckedNode) -> list[Result] | OneOfSeveral:
    x = node.array(0)
    axis = node.axis(node.attribute("axis"), x.ndim)
    listed = [node.attribute("k")] if node.version < 10 else node.vector(1)
    if len(listed) != 1 or not 0 <= listed[0] <= x.shape[axis]:
        raise node.invalid(f"k must be one number from 0 to the axis's {x.shape[axis]}, not {listed}")
    largest, is_sorted = (node.version < 11 or node.flag(name) for name in ("largest", "sorted"))
    shape, rulings = (*x.shape[:axis], *listed, *x.shape[axis + 1 :]), touched({EMPTY_OUTPUT: listed[0] == 0})

    @cache
    def best() -> Array:
        keys = _keys(x)
        descending = -keys if is_float(x.dtype) else ~keys
        # A stable sort puts the lower index first among equals.
        return np.argsort(descending if largest else keys, axis, kind="stable").take(np.arange(*listed), axis)

    def judged(value: Array) -> Result:
        return exactly(value, np.broadcast_to(~np.isnan(x).any(axis, keepdims=True), shape))

    def answer(indices: Callable[[], Array]) -> list[Result]:
        return [
            Deferred(shape, x.dtype, lambda: judged(np.take_along_axis(x, indices(), axis)), rulings),
            Deferred(shape, _INT64, lambda: judged(indices()), rulings),
        ]

    def in_order_of(got: Sequence[Array]) -> list[Result]:
        places = np.argsort(np.argsort(got[1], axis, kind="stable"), axis)
        indices = np.take_along_axis(np.sort(best(), axis), places, axis)
        return answer(lambda: indices)

    return answer(best) if is_sorted else OneOfSeveral(answer(best), in_order_of)


def _compared(data: Array, shape: Shape, dtype: DType, expect: Callable[[Array], Expectation]) -> Result:
    """A kernel that flushes subnormals compares them as zeros."""
    tiny = is_subnormal(data)
    return Whole(
        shape,
        dtype,
        lambda readings: expect(np.where(tiny & (SUBNORMALS in readings), 0, _keys(data))),
        touched({SUBNORMALS: tiny.any()}),
    )


def _keys(data: Array) -> Array:
    return data.astype(np.float64) if is_float(data.dtype) else data


def ends_of(dtype: DType) -> tuple[float, float]:
    """The maximum and the minimum of nothing."""
    if is_float(dtype):
        return -np.inf, np.inf
    return (False, True) if dtype == np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)
