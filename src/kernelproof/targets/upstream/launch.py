"""What a launch-rules file is given, and what it answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from onnx import TensorProto

from ...core.case import Array
from ...devices.base import Dim3
from ...devices.tensor import BITS

POINTER = object()
"""In a signature, a pointer to anything."""
OUTPUT = object()
"""As an argument, the output's address."""


class Decline(Exception):
    """The crate's host code would refuse this call."""


@dataclass(frozen=True)
class Operand:
    """An input. As an argument, its address."""

    position: int
    shape: tuple[int, ...]
    dtype: int
    """An `onnx.TensorProto` data type."""
    read: Callable[[], Array]
    """Fetches its values."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class NodeCall:
    op: str
    opset: int
    attributes: dict[str, Any]
    """Strings are `str`, and tensors are arrays."""
    inputs: Sequence[Operand | None]

    def optional(self, position: int) -> Operand | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def required(self, position: int) -> Operand:
        operand = self.optional(position)
        if operand is None:
            raise Decline(f"input {position} is missing")
        return operand


@dataclass(frozen=True)
class Launch:
    """Nothing is launched if the output is empty."""

    shape: tuple[int, ...]
    dtype: int
    entry: str
    arguments: tuple[Any, ...]
    """Numbers; and for a pointer, an `Operand`, `OUTPUT`, or `bytes` to be copied to the device."""
    grid: Dim3
    block: Dim3 = (256, 1, 1)
    shared_bytes: int = 0


def crate_grid(work: int) -> Dim3:
    """A thread for each of `work` items in blocks of 256, up to the crate's cap."""
    return min(-(-work // 256), 65535), 1, 1


def require_dtype(name: str, dtype: int, allowed: Sequence[int]) -> None:
    if dtype not in allowed:
        raise Decline(f"{name} of type {TensorProto.DataType.Name(dtype).lower()} is not supported")


WHOLE_BYTE_DTYPES = [dtype for dtype, bits in BITS.items() if bits >= 8 and dtype != TensorProto.STRING]
