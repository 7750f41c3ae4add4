"""Signals to transform, and the defects of inputs that are single numbers."""

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType
from ...choices import Choices
from ...record import Defect
from ...tensors import Shape, cast, numbers, require_room

_DENSE_UP_TO = 2048
"""The bound of a direct sum grows with the number of terms that are not 0."""
_IMPULSES = 32


def signal(choices: Choices, dtype: DType, shape: Shape, axis: int, length: int) -> Array:
    """`length` is that of the transform along `axis`."""
    require_room(shape)
    if min(length, shape[axis]) <= _DENSE_UP_TO and not choices.rarely(6):
        return numbers(choices, dtype, shape, extremes=choices.rarely(5))
    rng = choices.rng()
    kept = rng.random(shape) < min(0.3, _IMPULSES / max(1, min(length, shape[axis])))
    np.moveaxis(kept, axis, 0)[-1:] = True
    return cast(np.where(kept, rng.integers(1, 4, shape) * rng.choice([1, -1], shape), 0), dtype)


def with_number(position: int, *values: object) -> Defect:
    """In the dtype of the first integer input."""

    def spoil(choices: Choices, case: Case) -> Case:
        given = (array.dtype for array in case.inputs[: position + 1] if array is not None)
        dtype = next((dtype for dtype in given if dtype.kind == "i"), np.dtype(np.int64))
        return case.with_input(position, np.array(choices.pick(values), dtype))

    return spoil
