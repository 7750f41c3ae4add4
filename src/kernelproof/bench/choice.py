"""Which workloads an operator is timed on. The benchmark and the gate choose alike."""

from collections.abc import Callable
from typing import TypeVar

from ..devices import Device
from ..generate.model_sized import Takes
from ..operators.registry import OPERATORS
from .buffers import Buffers, TimedCall
from .derived import derived_calls
from .workloads import workloads

Timed = TypeVar("Timed")


def timed_for(
    op: str,
    seed: int,
    device: Device,
    takes: Takes,
    time: Callable[[TimedCall], Timed],
    is_declined: Callable[[Timed], bool],
) -> list[Timed]:
    """Those that its record lists and, unless the kernels run one of them, derived ones."""
    timed = [time(Buffers(workload, device, seed)) for workload in workloads([op])]
    if all(map(is_declined, timed)) and not OPERATORS[op].shape_from_data:
        timed += map(time, derived_calls(op, seed, takes, device))
    return timed


def why_untimed(op: str) -> str:
    """For an operator that `timed_for` gives nothing of."""
    if OPERATORS[op].shape_from_data:
        return f"{op} is not timed: its shape depends on the data, so a graph cannot hold it"
    return f"{op} is not timed: no case that the kernels take could be grown to a model's size"
