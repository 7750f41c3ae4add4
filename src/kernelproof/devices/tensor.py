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


@dataclass(slots=True)
class Tensor:
    """Row-major device memory. Types narrower than a byte are packed, first element in the low bits."""

    device: Device
    pointer: int
    shape: tuple[int, ...]
    dtype: int
    """An `onnx.TensorProto` data type."""
    contiguous: bool = True
    owner: object = None
    """Keeps the memory alive."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return storage_bytes(self.shape, self.dtype)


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
