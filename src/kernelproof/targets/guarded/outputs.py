"""Telling from several runs whether outputs were fully and repeatably written."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...core.case import Array, Call, OutputSpec
from ...core.outcomes import Rerun
from ...core.text import output_labels
from ...devices.tensor import BITS, from_storage
from .buffers import FIRST, SECOND, Setting, element_bytes, onnx_dtype, same_bytes
from .failure import CheckFailed
from .regions import Bytes

Run = Sequence[Bytes]
"""The bytes of each output."""
_WHERE_TO_LOOK = (
    ": look for a race, a read outside an input or of unset memory, a partly written element, or stale state"
)


def decode(call: Call, run: Run) -> tuple[Array, ...]:
    return tuple(_decode_one(*pair) for pair in zip(run, call.outputs, strict=True))


class RunComparison:
    """Holds runs of one call to the same bits. Where results need not repeat, it keeps them to be judged."""

    def __init__(self) -> None:
        self.reruns: list[Rerun] = []

    def over_both_poisons(self, call: Call, first: Run, second: Run) -> None:
        for index, spec in enumerate(call.outputs):
            # A byte that is free to differ may equal both poisons by chance. The reference judges it.
            if not same_bytes(first[index], second[index]) and (call.repeats or spec.dtype.itemsize > 1):
                _check_written(call, index, first[index], second[index])
        self.alike(call, second, first, "runs differ", "between two runs on the same inputs", _WHERE_TO_LOOK)

    def alike(self, call: Call, run: Run, other: Run, symptom: str, occasion: str, advice: str = "") -> None:
        for index, spec in enumerate(call.outputs):
            if (
                same_bytes(run[index], other[index])
                or not (changed := _differing(run[index], other[index], spec)).any()
            ):
                continue
            if call.repeats:
                raise _failure(
                    call, index, run[index], symptom, f"{_count(changed)} differ {occasion}{advice}"
                )
            where = f"in one of two results that differ {occasion}"
            self.reruns += [Rerun(call.case, decode(call, each), where) for each in (run, other)]
            return


def may_be_unwritten(call: Call, run: Run, setting: Setting) -> bool:
    """Whether any element still looks like the poison."""
    for raw, spec in zip(run, call.outputs, strict=True):
        width = min(8, element_bytes(onnx_dtype(spec.dtype)))
        if (raw.view(f"u{width}") == int.from_bytes(bytes([setting.output_poison]) * width)).any():
            return True
    return False


def check_spare_bits(call: Call, run: Run) -> None:
    for index, (raw, spec) in enumerate(zip(run, call.outputs, strict=True)):
        used = math.prod(spec.shape) * BITS[onnx_dtype(spec.dtype)] % 8
        if used and raw[-1] >> used:
            message = f"the last byte is {int(raw[-1]):#04x}, but only its low {used} bits hold elements"
            raise _failure(call, index, raw, "spare bits set", message)


def _check_written(call: Call, index: int, first: Bytes, second: Bytes) -> None:
    written = _differing(first, np.full_like(first, FIRST.output_poison), call.outputs[index])
    written |= _differing(second, np.full_like(second, SECOND.output_poison), call.outputs[index])
    if not written.all():
        unwritten = np.asarray(~written)
        raise _failure(
            call, index, first, "unwritten output", f"{_count(unwritten)} were never written", unwritten
        )


def _failure(
    call: Call, index: int, raw: Bytes, symptom: str, message: str, unwritten: NDArray[np.bool_] | None = None
) -> CheckFailed:
    label, array = output_labels(call.case)[index], _decode_one(raw, call.outputs[index])
    return CheckFailed(
        symptom, f"{label}: {message}" if label else message, array=array, unwritten=unwritten, output=index
    )


def _decode_one(raw: Bytes, spec: OutputSpec) -> Array:
    return from_storage(raw, spec.shape, onnx_dtype(spec.dtype))


def _differing(first: Bytes, second: Bytes, spec: OutputSpec) -> NDArray[np.bool_]:
    """Which elements' bits differ."""
    left, right = (_decode_one(raw, spec).reshape(-1, 1).view(np.uint8) for raw in (first, second))
    return np.asarray((left != right).any(axis=1)).reshape(spec.shape)


def _count(mask: NDArray[np.bool_]) -> str:
    first = [int(index) for index in np.unravel_index(mask.argmax(), mask.shape)]
    return f"{np.count_nonzero(mask):,} of {mask.size:,} elements, the first at {first},"
