"""What the operators that only move elements share."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ...arrays import Array, DType, Shape, positions
from ...expectation import Expectation
from ...node import CheckedNode
from ...result import Result, copied, has_half_nan
from ...rulings import EARLY_NEGATIVE_AXIS, NAN_PAYLOAD, Readings, Ruling, touched

ONE_ELEMENT = Ruling(
    "one element for a scalar",
    refusable=True,
    has_other_reading=False,
    ours="In Range, Trilu and Dropout any tensor of one element serves as a scalar. Before version 23, a "
    "scalar serves as the `axes` of Squeeze and Unsqueeze",
)
ZERO_STRING = Ruling(
    "zero string",
    refusable=True,
    has_other_reading=False,
    ours="Where Trilu, CenterCropPad or Col2Im write zero, a string is empty",
)


class _Moved(Result):
    def __init__(
        self, data: Array, shape: Shape, elements: Callable[[Array | None], Array], rulings: Sequence[Ruling]
    ) -> None:
        self.shape, self.dtype = shape, data.dtype
        self._data, self._elements, self._rulings = data, elements, rulings

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        return copied(self._elements(at), readings)

    def rulings(self) -> list[Ruling]:
        return [*self._rulings, *touched({NAN_PAYLOAD: has_half_nan(self._data)})]


def viewed(
    data: Array,
    shape: Sequence[int],
    view: Callable[[Array], Array] = np.ravel,
    rulings: Sequence[Ruling] = (),
) -> Result:
    """The output has the elements of `view(data)` in row-major order. A view takes no memory."""

    def elements(at: Array | None) -> Array:
        seen = np.atleast_1d(view(data))
        return seen.copy().reshape(shape) if at is None else seen[np.unravel_index(at, seen.shape)]

    return _Moved(data, tuple(shape), elements, rulings)


def picked(
    data: Array, shape: Sequence[int], pick: Callable[[list[Array]], Array], rulings: Sequence[Ruling] = ()
) -> Result:
    """`pick` takes indices for each axis of the output, and gives the elements there."""

    def elements(at: Array | None) -> Array:
        asked, indices = positions(tuple(shape), at)
        return np.broadcast_to(np.asarray(pick(indices), data.dtype), asked).copy()

    return _Moved(data, tuple(shape), elements, rulings)


def zero(dtype: DType) -> Array:
    return np.array("", object) if dtype.kind == "O" else np.zeros((), dtype)


def scalar(node: CheckedNode, index: int) -> Array:
    array = node.array(index)
    if array.size != 1:
        name = node.signature.inputs[index].name
        raise node.invalid(f"{name} must be a scalar, not of shape {list(array.shape)}")
    return array.reshape(())


def scalar_rulings(node: CheckedNode, *indices: int) -> list[Ruling]:
    given = (node.optional(index) for index in indices)
    return touched({ONE_ELEMENT: any(tensor is not None and tensor.shape for tensor in given)})


def distinct_axes(node: CheckedNode, listed: Sequence[int], rank: int, house: bool = True) -> list[int]:
    """Counted from the front. `house` is false where the text itself forbids a repeat."""
    axes = [node.axis(number, rank) for number in listed]
    if len(set(axes)) < len(axes):
        raise node.invalid(f"axes {list(listed)} name an axis twice", house=house)
    return axes


def axis_rulings(node: CheckedNode, listed: Sequence[int]) -> list[Ruling]:
    return touched({EARLY_NEGATIVE_AXIS: node.version < 11 and min(listed, default=0) < 0})
