"""Tells a device's fault from a refusal, where a runtime raises the same error for both."""

import re

from ..core.outcomes import Misbehaviour, Refusal

_FAULT = re.compile(
    r"\b(?:CUDA|HIP|CUDNN|CUBLAS|CUFFT|CURAND|CUSPARSE|ROCBLAS|MIOPEN|NCCL)"
    r"(?: runtime| driver)? (?:failure|error)\b"
    r"|\b(?:cuda|hip)Error[A-Z]|\bCUDA_ERROR_|_STATUS_(?:EXECUTION_FAILED|INTERNAL_ERROR|MAPPING_ERROR)"
    r"|illegal memory access|device-side assert|unspecified launch failure"
    r"|DEVICE_(?:LOST|REMOVED|HUNG)|\bdevice (?:is |was )?lost\b",
    re.IGNORECASE,
)
_LIBRARY_SAYS_NO = re.compile(
    r"_STATUS_(?:NOT_SUPPORTED|BAD_PARAM|INVALID_VALUE)|Error_?Not_?Supported", re.IGNORECASE
)
"""cuDNN and its kin check their arguments before they launch, and the runtime passes that on as a failure."""
_NO_ROOM = re.compile(r"out.of.memory|ErrorMemoryAllocation", re.IGNORECASE)


def device_fault(message: str) -> Misbehaviour | None:
    if not _FAULT.search(message) or _LIBRARY_SAYS_NO.search(message):
        return None
    return Misbehaviour(
        "exhausted memory" if _NO_ROOM.search(message) else "device fault", message, fatal=True
    )


def unless_fault(refusal: Refusal) -> Refusal | Misbehaviour:
    return device_fault(refusal.message) or refusal
