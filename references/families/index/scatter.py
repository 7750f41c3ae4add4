"""ScatterND and ScatterElements: a copy of the data, in which the indexed elements are updated."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...accumulation import accumulation_rulings, float_product, float_sum, wrapped
from ...arrays import Array, Shape, is_float, is_half, is_integer, positions, strides
from ...errors import Undefined
from ...expectation import Either, Expectation, Part
from ...interval import around
from ...node import CheckedNode
from ...precision import precision_of, working_precision
from ...result import Result, copied, has_half_nan
from ...rulings import HALF_ARITHMETIC, NAN_PAYLOAD, REPEATED_INDEX, Readings, Ruling, touched
from .moving import check_indices, elementwise_axis, flat_places, from_front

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
    if not (data.ndim and indices.ndim and indices.shape[-1] <= data.ndim):
        raise node.invalid(f"indices of shape {list(indices.shape)} cannot address data of rank {data.ndim}")
    depth = indices.shape[-1]
    _check_updates(node, updates, indices.shape[:-1] + data.shape[depth:])
    for part in range(depth):
        check_indices(node, indices[..., part], data.shape[part])

    def places() -> Array:
        lengths, steps = (np.array(row[:depth], np.int64) for row in (data.shape, strides(data.shape)))
        starts = np.where(indices < 0, indices + lengths, indices) @ steps
        return np.asarray(np.add.outer(starts, np.arange(math.prod(data.shape[depth:]))))

    return _Scattered(node, places)


def scatter_elements(node: CheckedNode) -> Result:
    data, indices, updates = map(node.array, range(3))
    axis = elementwise_axis(node, data, indices)
    _check_updates(node, updates, indices.shape)

    def places() -> Array:
        own = positions(indices.shape, None)[1]
        return flat_places(data.shape, [*own[:axis], from_front(indices, data.shape[axis]), *own[axis + 1 :]])

    return _Scattered(node, places)


def _check_updates(node: CheckedNode, updates: Array, due: Shape) -> None:
    if updates.shape != due:
        raise node.invalid(f"updates must have the shape {list(due)}, not {list(updates.shape)}")


class _Scattered(Result):
    """`places` gives the flat position in the output of each element of the updates."""

    def __init__(self, node: CheckedNode, places: Callable[[], Array]) -> None:
        self._data, self._updates, self._places = node.array(0), node.array(2).ravel(), places
        self.shape, self.dtype, self._reduction = self._data.shape, self._data.dtype, "none"
        if node.version >= 16:
            known = [name for name in _SINCE if _SINCE[name] <= node.version]
            self._reduction = node.choice("reduction", known, list(_SINCE))
        if self._reduction not in reductions(node.version, self.dtype):
            op = node.signature.op
            raise Undefined(f"{op}: the reduction {self._reduction} has no meaning for {self.dtype}")

    @cached_property
    def _whole(self) -> _Scatter:
        return _Scatter(self._data, self._places().ravel(), self._updates, self._reduction)

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        if at is None:
            return self._whole.expect(readings)
        # The chosen elements, with the updates that address them, make a scatter of their own.
        chosen, places = np.unique(at), self._places().ravel()
        kept = np.isin(places, chosen, kind="table")
        own = np.searchsorted(chosen, places[kept])
        part = _Scatter(self._data.take(chosen), own, self._updates[kept], self._reduction)
        return Part(part.expect(readings), np.searchsorted(chosen, at))

    def rulings(self) -> list[Ruling]:
        scatter, reduction = self._whole, self._reduction
        rulings = touched(
            {
                NAN_PAYLOAD: has_half_nan(scatter.terms),
                REPEATED_INDEX: reduction == "none" and (scatter.hits > 1).any(),
                HALF_ARITHMETIC: reduction == "mean" and is_half(self.dtype),
            }
        )
        if reduction in ("add", "mul", "mean"):
            rulings += accumulation_rulings(scatter.terms, scatter.gather, _UFUNCS[reduction])
        return rulings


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
