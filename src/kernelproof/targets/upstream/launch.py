"""What a launch-rules file is given, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onnx import TensorProto

from ...devices.base import Dim3
from ...devices.plan import OUTPUT
from ...devices.tensor import BITS
from ...rules import Decline
from ..rules import NodeCall, Operand

__all__ = [
    "OUTPUT",
    "POINTER",
    "WHOLE_BYTE_DTYPES",
    "Decline",
    "Launch",
    "NodeCall",
    "Operand",
    "crate_grid",
    "require_dtype",
]

POINTER = object()
"""In a signature, a pointer to anything."""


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
