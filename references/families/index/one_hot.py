"""OneHot: a new axis that is `on` at each index and `off` elsewhere."""

from __future__ import annotations

import math

import numpy as np

from ...arrays import INT64_MAX, Array, gather, is_integer, positions, read, strides
from ...expectation import Expectation
from ...node import CheckedNode
from ...result import Result
from ...rulings import EMPTY_OUTPUT, HUGE_INDEX, NON_FINITE_INDEX, RANK_ZERO, Readings, Ruling, touched


class OneHotResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self.indices, depth, self.values = (node.required(index) for index in range(3))
        if tuple(depth.shape) not in ((), (1,)):
            raise node.invalid(f"depth must be a scalar or of shape [1], not {list(depth.shape)}")
        if tuple(self.values.shape) != (2,):
            raise node.invalid(f"values must be of shape [2], not {list(self.values.shape)}")
        classes = read(depth).item()
        if not math.isfinite(classes) or int(classes) < 0:
            raise node.invalid(f"depth must be finite and not negative, not {classes}")
        rank, axis = len(self.indices.shape), int(node.attribute("axis"))
        if not -rank - 1 <= axis <= rank:
            raise node.invalid(f"axis {axis} must lie in [{-rank - 1}, {rank}]")
        self.depth, self.axis = int(classes), axis % (rank + 1)
        self.counts_from_back = node.version >= 11
        self.shape = (*self.indices.shape[: self.axis], self.depth, *self.indices.shape[self.axis :])
        self.dtype = self.values.dtype

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        shape, others = positions(self.shape, at)
        along = others.pop(self.axis)
        steps = zip(others, strides(self.indices.shape), strict=True)
        given = gather(self.indices, np.asarray(sum(index * stride for index, stride in steps)))
        hot = _to_int64(given)
        if self.counts_from_back:
            hot = np.where(hot < 0, hot + self.depth, hot)
        value = read(self.values).take((hot == along).astype(np.intp))
        if NON_FINITE_INDEX in readings:
            return Expectation(value, graded=np.broadcast_to(np.isfinite(given), shape))
        return Expectation(value)

    def rulings(self) -> list[Ruling]:
        floats = np.zeros(0) if is_integer(self.indices.dtype) else read(self.indices).astype(np.float64)
        return touched(
            {
                RANK_ZERO: not self.indices.shape,
                EMPTY_OUTPUT: self.depth == 0,
                NON_FINITE_INDEX: not np.isfinite(floats).all(),
                HUGE_INDEX: (np.isfinite(floats) & (np.abs(floats) >= 2.0**63)).any(),
            }
        )


def _to_int64(indices: Array) -> Array:
    """Truncates. What int64 cannot hold becomes an index beyond any depth."""
    if indices.dtype == np.uint64:
        return np.asarray(np.minimum(indices, np.uint64(INT64_MAX))).astype(np.int64)
    if is_integer(indices.dtype):
        return indices.astype(np.int64)
    floats = indices.astype(np.float64)
    return np.where(np.abs(floats) < 2.0**63, floats.astype(np.int64), INT64_MAX)
