"""What an implementation offers to be timed, and the timing of several side by side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from .buffers import TimedCall
from .results import Timing
from .timing import CALLS_PER_GRAPH, Recording, medians_in_turns


@dataclass(frozen=True)
class Way:
    """One way to make a call, whose result was checked."""

    recording: Recording
    mistakes: str = ""
    caveat: str = ""
    workspace_bytes: int = 0


class Contender(Protocol):
    @property
    def label(self) -> str: ...

    def ways(self, buffers: TimedCall, calls: int) -> list[Way] | Timing:
        """Each with so many calls, or else why there is no time to count.

        The fastest counts, unless the first has a workspace: then it counts, and the second has none.
        """


def time_side_by_side(
    contenders: Sequence[Contender], buffers: TimedCall, calls: int = CALLS_PER_GRAPH
) -> list[Timing]:
    offers = [contender.ways(buffers, calls) for contender in contenders]
    ways = [way for offer in offers if not isinstance(offer, Timing) for way in offer]
    times = iter(medians_in_turns([way.recording.time_once for way in ways]))
    return [
        offer if isinstance(offer, Timing) else _counted([_timing(way, next(times)) for way in offer])
        for offer in offers
    ]


def _timing(way: Way, us: float) -> Timing:
    return Timing(
        us, "inexact" if way.mistakes else "timed", way.mistakes, way.workspace_bytes, caveat=way.caveat
    )


def _counted(timings: list[Timing]) -> Timing:
    if timings[0].workspace_bytes:
        return replace(timings[0], us_without_workspace=timings[1].us)
    return min(timings, key=lambda timing: timing.us or 0)
