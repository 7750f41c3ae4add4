"""ScatterND: a copy of the data, in which each index tuple's element or slice is updated."""

from __future__ import annotations

import math

import numpy as np

from ...accumulation import accumulation_rulings, float_product, float_sum, wrapped
from ...arrays import Array, is_float, is_half, is_integer, strides
from ...errors import Undefined
from ...expectation import Either, Expectation
from ...interval import around
from ...node import CheckedNode
from ...precision import precision_of, working_precision
from ...result import Result, Whole, copied, has_half_nan
from ...rulings import HALF_ARITHMETIC, NAN_PAYLOAD, REPEATED_INDEX, Readings, touched

_SINCE = {"none": 11, "add": 16, "mul": 16, "max": 18, "min": 18, "mean": 29}
_UFUNCS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum, "mean": np.add}


def reductions(version: int, dtype: np.dtype) -> list[str]:
    """Those that have a meaning for the dtype."""
    meant = (
        _SINCE
        if is_float(dtype) or is_integer(dtype)
        else ("none", "add", "mul")[: 3 if dtype.kind == "c" else 1]
    )
    return [name for name in meant if _SINCE[name] <= version]


def scatter_nd(node: CheckedNode) -> Result:
    data, indices, updates = map(node.array, range(3))
    reduction = "none"
    if node.version >= 16:
        reduction = node.choice("reduction", [n for n in _SINCE if _SINCE[n] <= node.version], list(_SINCE))
    scatter = _Scatter(data, _places(node, data, indices, updates), updates, reduction)
    if reduction not in reductions(node.version, data.dtype):
        raise Undefined(f"ScatterND: the reduction {reduction} has no meaning for {data.dtype}")
    rulings = touched(
        {
            NAN_PAYLOAD: has_half_nan(scatter.terms),
            REPEATED_INDEX: reduction == "none" and (scatter.hits > 1).any(),
            HALF_ARITHMETIC: reduction == "mean" and is_half(data.dtype),
        }
    )
    if reduction in ("add", "mul", "mean"):
        rulings += accumulation_rulings(scatter.terms, scatter.gather, _UFUNCS[reduction])
    return Whole(data.shape, data.dtype, scatter.expect, rulings)


def _places(node: CheckedNode, data: Array, indices: Array, updates: Array) -> Array:
    """The flat position in the output of each element of the updates."""
    if not (data.ndim and indices.ndim and indices.shape[-1] <= data.ndim):
        raise node.invalid(f"indices of shape {list(indices.shape)} cannot address data of rank {data.ndim}")
    depth = indices.shape[-1]
    if updates.shape != (due := indices.shape[:-1] + data.shape[depth:]):
        raise node.invalid(f"updates must have the shape {list(due)}, not {list(updates.shape)}")
    lengths = np.array(data.shape[:depth], np.int64)
    if ((indices < -lengths) | (indices >= lengths)).any():
        raise node.invalid(f"an index lies outside the data's {list(data.shape)}")
    starts = np.where(indices < 0, indices + lengths, indices) @ np.array(
        strides(data.shape)[:depth], np.int64
    )
    return np.ravel(np.add.outer(starts, np.arange(math.prod(data.shape[depth:]))))


class _Scatter:
    def __init__(self, data: Array, places: Array, updates: Array, reduction: str) -> None:
        self._data, self._places, self._reduction = data, places, reduction
        self.hits = np.bincount(places, minlength=data.size).reshape(data.shape)
        self.terms = np.concatenate([data.ravel(), updates.ravel()])

    def gather(self, combine: np.ufunc, terms: Array) -> Array:
        output = terms[: self._data.size].copy()
        combine.at(output, self._places, terms[self._data.size :])
        return output.reshape(self._data.shape)

    def expect(self, readings: Readings) -> Expectation:
        if self._reduction != "none":
            return Either(self.hits > 0, self._reduced(readings), copied(self._data, readings))
        output = self._data.copy()
        output.reshape(-1)[self._places] = self.terms[self._data.size :]
        return copied(output, readings, graded=self.hits <= 1)

    def _reduced(self, readings: Readings) -> Expectation:
        terms, reduction, combine = self.terms, self._reduction, _UFUNCS[self._reduction]
        if is_integer(terms.dtype):
            if reduction in ("max", "min"):
                return Expectation(self.gather(combine, terms))
            total = wrapped(terms, self.gather, combine, readings)
            if reduction != "mean":
                return total
            mean = self.gather(np.add, terms.astype(object)) // (self.hits + 1)
            return Expectation(mean.astype(terms.dtype), total.graded)
        # The output itself is what is accumulated into, so 16-bit floats round at every step. Only a mean is
        # converted after its division.
        in_place = reduction != "mean" or HALF_ARITHMETIC in readings
        precision = (precision_of if in_place else working_precision)(terms.dtype)
        if reduction == "mul":
            return float_product(terms, self.gather, precision)
        if reduction in ("add", "mean"):
            return float_sum(terms, self.gather, precision, readings, mean=reduction == "mean")
        extreme = self.gather(combine, terms.astype(np.float64))
        return around(extreme, 0, terms.dtype, graded=~np.isnan(extreme))
