"""What a target may spend on one case."""

import psutil

from ..core.case import Call

MEMORY_LIMIT = 8 << 30
"""Resident bytes. Watched from outside, since CUDA and ASan cannot start under an address-space limit."""


_GIANT_BYTES = 1 << 31
_COPIES = 6
"""Of a call's tensors, which the checks and the target may hold at one time."""


def is_giant(call: Call) -> bool:
    """Whether a right kernel may well run out of memory."""
    return call.nbytes > _GIANT_BYTES


def memory_limit(call: Call) -> int:
    return MEMORY_LIMIT + _COPIES * call.nbytes * is_giant(call)


def lack_of_memory(call: Call) -> str:
    """Why this machine cannot hold a valid call. Empty if it can."""
    if not is_giant(call) or psutil.virtual_memory().available > _COPIES * call.nbytes:
        return ""
    return f"the case needs {_COPIES * call.nbytes / 2**30:.0f} GiB of free host memory"


def time_limit(call: Call, small_case_seconds: float, ours: bool) -> float:
    # Forced onto a path that is meant for other shapes, a kernel may take a whole block for each element.
    forced = ours and call.case.placement.path
    return small_case_seconds * (1 + len(call.later)) * (1 + call.elements / (1e4 if forced else 2e6))
