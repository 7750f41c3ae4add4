"""A buffer between guard bands, and what it is poisoned with."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto

from ...core.case import Array
from ...devices.tensor import BITS, ONNX_DTYPES, to_storage
from .failure import CheckFailed
from .regions import Bytes, Flush, Region

_SMALL_BYTES = 1 << 16
_PIECE_BYTES = 1 << 18


@dataclass(frozen=True)
class Setting:
    """What differs between the two runs of a case."""

    flush: Flush
    input_poison: int
    output_poison: int
    """Not the inputs' poison, or copying one band to another would leave no trace."""


# 0xFF makes NaNs, which survive a zero weight. The two differ in every pair of bits.
FIRST = Setting("front", 0x5A, 0xFF)
SECOND = Setting("back", 0xFF, 0x5A)


def onnx_dtype(dtype: np.dtype[Any]) -> int:
    return TensorProto.STRING if dtype.kind in "OUS" else ONNX_DTYPES[dtype]


def element_bytes(dtype: int) -> int:
    return BITS[dtype] // 8 or 1


def stored_form(array: Array) -> Bytes:
    return np.empty(0, np.uint8) if onnx_dtype(array.dtype) == TensorProto.STRING else to_storage(array)


def same_bytes(first: Bytes, second: Bytes) -> bool:
    if first.size < _SMALL_BYTES:
        return first.tobytes() == second.tobytes()
    pieces = (slice(start, start + _PIECE_BYTES) for start in range(0, first.size, _PIECE_BYTES))
    return first.size == second.size and all(np.array_equal(first[piece], second[piece]) for piece in pieces)


class Buffer:
    """`nbytes` of a region. The rest of the region is its guard bands."""

    def __init__(self, name: str, region: Region, start: int, nbytes: int) -> None:
        self.name = name
        self.region = region
        self.pointer = region.pointer + start
        self.nbytes = nbytes
        self._start = start
        self._poison = 0
        self._payload: Bytes | None = None

    def fill(self, poison: int, payload: Bytes | None = None) -> None:
        self._poison, self._payload = poison, payload
        self.region.fill(poison, self._start, payload)
        self.region.forbid_all_but(self._start, self.nbytes)

    def read(self) -> Bytes:
        return self._checked_contents().copy()

    def is_unchanged(self) -> bool:
        held = self._checked_contents()
        return _all_are(held, self._poison) if self._payload is None else same_bytes(held, self._payload)

    def describe(self, address: int) -> str:
        offset = address - self.pointer
        side = (
            "before the start of" if offset < 0 else "past the end of" if offset >= self.nbytes else "inside"
        )
        return f"{side} {self.name} (byte {offset:,} of {self.nbytes:,})"

    def _checked_contents(self) -> Bytes:
        image, end = self.region.contents(), self._start + self.nbytes
        for first, band in ((0, image[: self._start]), (end, image[end:])):
            if not _all_are(band, self._poison):
                address = self.region.pointer + first + int(np.argmax(band != self._poison))
                raise CheckFailed("write out of bounds", f"a write {self.describe(address)}")
        self.region.forbid_all_but(self._start, self.nbytes)
        return image[self._start : end]


def _all_are(raw: Bytes, value: int) -> bool:
    return raw.tobytes() == bytes([value]) * raw.size
