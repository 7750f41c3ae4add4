"""Two sets of kernels timed in turns, so that drift in the card's clocks falls on both alike."""

from dataclasses import dataclass, field

from ..targets.spec import TargetSpec
from .buffers import TimedCall
from .choice import timed_for
from .contenders import KernelContender, open_gpu
from .results import Timing
from .timing import Recording


@dataclass(frozen=True)
class PairedTimes:
    workload: str
    op: str
    base_us: list[float] = field(default_factory=list)
    change_us: list[float] = field(default_factory=list)
    """One time for each round, in step with `base_us`."""
    reason: str = ""
    """Why the workload was not timed."""


def time_interleaved(
    base: TargetSpec, change: TargetSpec, ops: list[str], rounds: int, seed: int = 0
) -> list[PairedTimes]:
    """On what the base takes, so that a change cannot choose its workloads. Needs a GPU."""
    device = open_gpu()
    contenders = [KernelContender("the base", base, device), KernelContender("the change", change, device)]

    def time(buffers: TimedCall) -> PairedTimes:
        return _time_pair(buffers, contenders, rounds)

    def is_declined(pair: PairedTimes) -> bool:
        return pair.reason.startswith("the base declined")

    with device.new_stream():
        return [
            pair for op in ops for pair in timed_for(op, seed, device, contenders[0].takes, time, is_declined)
        ]


def _time_pair(buffers: TimedCall, contenders: list[KernelContender], rounds: int) -> PairedTimes:
    recordings: list[Recording] = []
    for contender in contenders:
        recording = contender.record(buffers)
        if isinstance(recording, Timing):
            reason = f"{contender.label} {recording.status}: {recording.note}"
            return PairedTimes(buffers.name, buffers.op, reason=reason)
        recordings.append(recording)
    times: tuple[list[float], list[float]] = ([], [])
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            times[side].append(recordings[side].time_once())
    return PairedTimes(buffers.name, buffers.op, *times)
