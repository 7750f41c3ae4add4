"""Reading inputs and addressing outputs, without assuming that either fits in memory."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DType = np.dtype[Any]
Shape = tuple[int, ...]

INT64_MAX = 2**63 - 1


class Readable(Protocol):
    """All that a reference asks of an input, so that a large one can stay on its device."""

    @property
    def shape(self) -> Shape: ...

    @property
    def dtype(self) -> DType: ...

    def take(self, indices: Array, /) -> Array: ...


def gather(tensor: Readable, flat: Array) -> Array:
    """The elements at row-major positions, shaped like the positions."""
    return np.asarray(tensor.take(flat.reshape(-1))).reshape(flat.shape)


def read(tensor: Readable) -> Array:
    """Every element, in one row."""
    if isinstance(tensor, np.ndarray):
        return tensor.reshape(-1)
    return gather(tensor, np.arange(math.prod(tensor.shape)))


def strides(shape: Shape) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def positions(shape: Shape, at: Array | None) -> tuple[Shape, list[Array]]:
    """The shape of the answer, and one index array per output axis that broadcasts to it."""
    if at is None:
        return shape, list(np.indices(shape, dtype=np.int64, sparse=True))
    return at.shape, [at // stride % length for stride, length in zip(strides(shape), shape, strict=True)]


def is_integer(dtype: DType) -> bool:
    return dtype.kind in "iu"


@cache
def is_half(dtype: DType) -> bool:
    return dtype.name in ("float16", "bfloat16")


def is_float(dtype: DType) -> bool:
    """Of 16 bits or more."""
    return dtype.kind == "f" or is_half(dtype)


def is_real(dtype: DType) -> bool:
    return dtype.kind in "iuf" or is_half(dtype)
