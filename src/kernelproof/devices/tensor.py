"""Device arrays, described by their ONNX element type."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

if TYPE_CHECKING:
    from .base import Device

_PACKED_BITS = {
    TensorProto.INT4: 4,
    TensorProto.UINT4: 4,
    TensorProto.FLOAT4E2M1: 4,
    TensorProto.INT2: 2,
    TensorProto.UINT2: 2,
}
NUMPY_DTYPES: dict[int, np.dtype[Any]] = {
    code: helper.tensor_dtype_to_np_dtype(code) for code in helper.get_all_tensor_dtypes()
}
ONNX_DTYPES = {dtype: code for code, dtype in NUMPY_DTYPES.items()}
BITS: dict[int, int] = {code: 8 * dtype.itemsize for code, dtype in NUMPY_DTYPES.items()}
BITS.update(_PACKED_BITS.items())


def storage_bytes(shape: tuple[int, ...], dtype: int) -> int:
    return (math.prod(shape) * BITS[dtype] + 7) // 8


def dense_strides(shape: tuple[int, ...], channels_last: bool = False) -> tuple[int, ...]:
    """In elements: row-major, or with axis 1 innermost."""
    if channels_last and len(shape) > 2:
        batch, *spatial, channels = dense_strides((shape[0], *shape[2:], shape[1]))
        return batch, channels, *spatial
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def same_layout(shape: tuple[int, ...], first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Whether two sets of strides put every element in the same place."""
    return 0 in shape or all(length == 1 or a == b for length, a, b in zip(shape, first, second, strict=True))


def reach(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[int, int]:
    """How many elements of memory lie before a view's first one, and how many it spans in all."""
    if 0 in shape:
        return 0, 0
    steps = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return -sum(min(step, 0) for step in steps), sum(map(abs, steps)) + 1


def view_of(
    raw: NDArray[np.uint8], shape: tuple[int, ...], dtype: np.dtype[Any], strides: tuple[int, ...]
) -> NDArray[Any]:
    """`raw` is its whole span."""
    start = reach(shape, strides)[0] * dtype.itemsize
    return np.ndarray(shape, dtype, raw, start, [stride * dtype.itemsize for stride in strides])


@dataclass(slots=True)
class Tensor:
    """Device memory, row-major unless it has `strides`.

    Types narrower than a byte are packed, first element in the low bits.
    """

    device: Device
    pointer: int
    shape: tuple[int, ...]
    dtype: int
    """An `onnx.TensorProto` data type."""
    contiguous: bool = True
    """`strides` decide it, where they are given. Without them, False means that the layout is not known."""
    owner: object = None
    """Keeps the memory alive."""
    strides: tuple[int, ...] | None = None
    """In elements, of any sign. Row-major ones become None."""

    def __post_init__(self) -> None:
        if self.strides is not None:
            if len(self.strides) != len(self.shape):
                raise ValueError(
                    f"a tensor of shape {self.shape} needs a stride for each axis, not {self.strides}"
                )
            self.contiguous = same_layout(self.shape, self.strides, dense_strides(self.shape))
            self.strides = None if self.contiguous else tuple(self.strides)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return storage_bytes(self.shape, self.dtype)

    @property
    def span(self) -> tuple[int, int]:
        """The bytes before `pointer` that it reaches, and the bytes from there to its end."""
        if self.strides is None:
            return 0, self.nbytes
        before, count = reach(self.shape, self.strides)
        return storage_bytes((before,), self.dtype), storage_bytes((count,), self.dtype)


def to_storage(array: NDArray[Any]) -> NDArray[np.uint8]:
    """The bytes that hold `array` on a device. ml_dtypes keeps one narrow element in each byte."""
    raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    bits = BITS[ONNX_DTYPES[array.dtype]]
    if bits >= 8:
        return raw
    return np.packbits(np.unpackbits(raw[:, None], axis=1, count=bits, bitorder="little"), bitorder="little")


def from_storage(raw: NDArray[np.uint8], shape: tuple[int, ...], dtype: int) -> NDArray[Any]:
    bits = BITS[dtype]
    if bits < 8:
        fields = np.unpackbits(raw, count=math.prod(shape) * bits, bitorder="little").reshape(-1, bits)
        raw = np.packbits(fields, axis=1, bitorder="little").reshape(-1)
    return raw.view(NUMPY_DTYPES[dtype]).reshape(shape)
