"""Two sets of kernels timed in turns, so that drift in the card's clocks falls on both alike."""

from dataclasses import dataclass, field

from ..targets.spec import TargetSpec
from .buffers import Buffers
from .contenders import KernelContender, open_gpu
from .results import Timing
from .timing import Recording
from .workloads import workloads


@dataclass(frozen=True)
class PairedTimes:
    workload: str
    op: str
    base_us: list[float] = field(default_factory=list)
    change_us: list[float] = field(default_factory=list)
    """One time for each round, in step with `base_us`."""
    reason: str = ""
    """Why the workload was not timed."""


def time_interleaved(base: TargetSpec, change: TargetSpec, ops: list[str], rounds: int) -> list[PairedTimes]:
    """Raises `SetupError` without a GPU."""
    device = open_gpu()
    contenders = [KernelContender("the base", base, device), KernelContender("the change", change, device)]
    with device.new_stream():
        return [_time_pair(Buffers(workload, device), contenders, rounds) for workload in workloads(ops)]


def _time_pair(buffers: Buffers, contenders: list[KernelContender], rounds: int) -> PairedTimes:
    workload = buffers.workload
    recordings: list[Recording] = []
    for contender in contenders:
        recording = contender.record(buffers)
        if isinstance(recording, Timing):
            reason = f"{contender.label} {recording.status}: {recording.note}"
            return PairedTimes(workload.name, workload.op, reason=reason)
        recordings.append(recording)
    times: tuple[list[float], list[float]] = ([], [])
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            times[side].append(recordings[side].time_once())
    return PairedTimes(workload.name, workload.op, *times)
