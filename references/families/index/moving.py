"""What the operators share that copy elements from computed places."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import Array, Shape, gather, positions, strides
from ...expectation import Expectation
from ...node import CheckedNode
from ...result import Result, copied, has_half_nan
from ...rulings import NAN_PAYLOAD, Readings, Ruling, touched


class Picked(Result):
    """`pick` takes an index array for each axis of the output, and gives those elements of the `sources`."""

    def __init__(
        self,
        shape: Shape,
        sources: Sequence[Array],
        pick: Callable[[list[Array]], Array],
        rulings: Sequence[Ruling] = (),
    ) -> None:
        self.shape, self.dtype = shape, sources[0].dtype
        self._sources, self._pick, self._rulings = sources, pick, rulings

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        return copied(self._pick(positions(self.shape, at)[1]), readings)

    def rulings(self) -> list[Ruling]:
        return [*self._rulings, *touched({NAN_PAYLOAD: any(map(has_half_nan, self._sources))})]


def flat_places(shape: Shape, index: Sequence[Array]) -> Array:
    """Row-major positions, from an index array for each axis."""
    return np.asarray(sum(own * stride for own, stride in zip(index, strides(shape), strict=True)), np.int64)


def elements(array: Array, index: Sequence[Array]) -> Array:
    """`array[index]`, but always an array."""
    return gather(array, flat_places(array.shape, index))


def from_front(indices: Array, length: int) -> Array:
    return np.where(indices < 0, np.int64(length), 0) + indices


def check_indices(node: CheckedNode, indices: Array, length: int) -> None:
    if indices.size and not -length <= int(indices.min()) <= int(indices.max()) < length:
        raise node.invalid(f"an index lies outside [{-length}, {length - 1}]")


def elementwise_axis(node: CheckedNode, data: Array, indices: Array) -> int:
    """For `indices` that give one coordinate of an element, whose others are their own."""
    axis = node.axis(node.attribute("axis"), data.ndim)
    if indices.ndim != data.ndim:
        raise node.invalid(f"indices must have the data's rank {data.ndim}, not {indices.ndim}")
    if any(indices.shape[other] > data.shape[other] for other in range(data.ndim) if other != axis):
        raise node.invalid(f"indices of shape {list(indices.shape)} reach past the data's {list(data.shape)}")
    check_indices(node, indices, data.shape[axis])
    return axis
