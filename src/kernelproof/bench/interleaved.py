"""Two sets of kernels timed in turns, so that drift in the card's clocks falls on both alike."""

from dataclasses import dataclass, field

from ..targets.spec import TargetSpec
from .buffers import TimedCall
from .choice import timed_for
from .contenders import KernelContender, open_gpu
from .results import Timing
from .timing import CALLS_PER_GRAPH, times_in_turns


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
    timers = []
    for contender in contenders:
        ways = contender.ways(buffers, CALLS_PER_GRAPH)
        if isinstance(ways, Timing):
            reason = f"{contender.label} {ways.status}: {ways.note}"
            return PairedTimes(buffers.name, buffers.op, reason=reason)
        timers.append(ways[0].recording.time_once)
    base_us, change_us = times_in_turns(timers, rounds)
    return PairedTimes(buffers.name, buffers.op, base_us, change_us)
