"""What a target may spend on one case."""

from ..core.case import Call

MEMORY_LIMIT = 8 << 30
"""Resident bytes. Watched from outside, since CUDA and ASan cannot start under an address-space limit."""


def time_limit(call: Call, small_case_seconds: float, ours: bool) -> float:
    # Forced onto a path that is meant for other shapes, a kernel may take a whole block for each element.
    forced = ours and call.case.placement.path
    return small_case_seconds * (1 + call.elements / (1e4 if forced else 2e6))
