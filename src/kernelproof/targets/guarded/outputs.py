"""Telling from two runs, over two poisons, whether an output was fully and repeatably written."""

import math

import numpy as np
from numpy.typing import NDArray

from ...core.case import Array, OutputSpec
from ...devices.tensor import BITS, from_storage
from .buffers import FIRST, SECOND, onnx_dtype, same_bytes
from .failure import CheckFailed
from .regions import Bytes


def decode(raw: Bytes, spec: OutputSpec) -> Array:
    return from_storage(raw, spec.shape, onnx_dtype(spec.dtype))


def differing(first: Bytes, second: Bytes, spec: OutputSpec) -> NDArray[np.bool_]:
    """Which elements' bits differ."""
    left, right = (decode(raw, spec).reshape(-1, 1).view(np.uint8) for raw in (first, second))
    return np.asarray((left != right).any(axis=1)).reshape(spec.shape)


def count_and_place(mask: NDArray[np.bool_]) -> str:
    first = [int(index) for index in np.unravel_index(mask.argmax(), mask.shape)]
    return f"{np.count_nonzero(mask):,} of {mask.size:,} elements, the first at {first},"


def check_written(first: Bytes, second: Bytes, spec: OutputSpec) -> None:
    """`first` and `second` are the output's bytes after runs under `FIRST` and `SECOND`."""
    if same_bytes(first, second):
        return
    written = differing(first, np.full_like(first, FIRST.output_poison), spec)
    written |= differing(second, np.full_like(second, SECOND.output_poison), spec)
    if not written.all():
        unwritten = np.asarray(~written)
        message = f"{count_and_place(unwritten)} were never written"
        raise CheckFailed("unwritten output", message, array=decode(first, spec), unwritten=unwritten)
    changed = differing(first, second, spec)
    if changed.any():
        message = (
            f"{count_and_place(changed)} differ between two runs on the same inputs: look for a race, "
            "a read outside an input or of unset memory, a partly written element, or stale state"
        )
        raise CheckFailed("runs differ", message, array=decode(second, spec))


def check_spare_bits(raw: Bytes, spec: OutputSpec) -> None:
    used = math.prod(spec.shape) * BITS[onnx_dtype(spec.dtype)] % 8
    if used and raw[-1] >> used:
        message = f"the last byte is {int(raw[-1]):#04x}, but only its low {used} bits hold elements"
        raise CheckFailed("spare bits set", message, array=decode(raw, spec))
