"""Tells a device's fault from a refusal, where a runtime raises the same error for both."""

import re

from ..core.outcomes import Misbehaviour, Refusal

# What CUDA says of a launch or a kernel that went wrong, and what other drivers say of a lost device.
_CERTAIN = re.compile(
    r"illegal (?:memory access|instruction|address)|misaligned address|device-side assert"
    r"|hardware stack error|invalid program counter|uncorrectable ECC|launch (?:failure|failed|timed out)"
    r"|invalid configuration argument|too many resources requested|too many blocks in cooperative"
    r"|_STATUS_(?:EXECUTION_FAILED|INTERNAL_ERROR|MAPPING_ERROR)"
    r"|DEVICE_(?:LOST|REMOVED|HUNG)|\bdevice (?:is |was )?lost\b",
    re.IGNORECASE,
)
_FAILED_CALL = re.compile(
    r"\b(?:CUDA|HIP|CUDNN|CUBLAS|CUFFT|CURAND|CUSPARSE|ROCBLAS|MIOPEN|NCCL)"
    r"(?: (?:runtime|driver|API|call|kernel))* (?:failure|failed|error|out of memory)\b"
    r"|\b(?:cuda|hip)Error[A-Z]|\bCUDA_ERROR_",
    re.IGNORECASE,
)
_SAYS_NO = re.compile(r"_STATUS_(?:BAD_PARAM|INVALID_VALUE)|(?:not.?|un)supported", re.IGNORECASE)
"""cuDNN and its kin check their arguments before they launch, and the runtime passes that on as a failure."""
_NO_ROOM = re.compile(r"out.of.memory|ErrorMemoryAllocation", re.IGNORECASE)


def device_fault(message: str) -> Misbehaviour | None:
    if not (_CERTAIN.search(message) or (_FAILED_CALL.search(message) and not _SAYS_NO.search(message))):
        return None
    return Misbehaviour(
        "exhausted memory" if _NO_ROOM.search(message) else "device fault", message, fatal=True
    )


def unless_fault(refusal: Refusal) -> Refusal | Misbehaviour:
    return device_fault(refusal.message) or refusal
