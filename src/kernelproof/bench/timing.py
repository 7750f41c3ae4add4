"""Device time of a call, from replays of a CUDA graph, and the memory limit."""

import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from ..kernels import Device, Tensor
from .buffers import launch_support

CALLS_PER_GRAPH = 4
CALLS_PER_MODEL_GRAPH = 20
REPLAYS = 9
_HOLD_CYCLES = (500_000, 4_000_000, 32_000_000)


@dataclass(frozen=True)
class Recording:
    """A graph of `calls` calls that replays on the device's current stream."""

    device: Device
    replay: Callable[[], object]
    calls: int
    call: Callable[[], object]
    """Makes one call eagerly. It keeps alive the kernel and the memory that the graph points to."""
    scratch: Sequence[Tensor] = ()

    def time_once(self) -> float:
        """Microseconds for each call. An untimed replay goes first, to warm the caches."""
        if hasattr(self.device, "cupy"):
            return self._between_events()[0]
        self.replay()
        started = time.perf_counter()
        self.replay()
        return (time.perf_counter() - started) * 1e6 / self.calls

    def median(self, replays: int = REPLAYS) -> float:
        return medians_in_turns([self.time_once], replays)[0]

    def counts_host_time(self) -> bool:
        return not hasattr(self.device, "cupy") or self._between_events()[1]

    def _between_events(self) -> tuple[float, bool]:
        """The time, and whether the GPU began the timed replay before the host had queued all of it.

        It would then wait for the host, which is slower to launch some contenders than others.
        """
        cuda = self.device.cupy.cuda  # type: ignore[attr-defined]
        start, end = cuda.Event(), cuda.Event()
        for cycles in _HOLD_CYCLES:
            launch_support(self.device, "hold", 0, 1, np.int64(cycles))
            self.replay()
            start.record()
            self.replay()
            end.record()
            began_early = start.done
            end.synchronize()
            if not began_early:
                break
        return float(cuda.get_elapsed_time(start, end)) * 1e3 / self.calls, began_early


def times_in_turns(timers: Sequence[Callable[[], float]], rounds: int) -> list[list[float]]:
    """Each timer's times. They take turns, forwards and then backwards, so that drift falls on all alike."""
    times: list[list[float]] = [[] for _ in timers]
    turns = list(zip(timers, times, strict=True))
    for _ in range(rounds):
        for timer, own in turns:
            own.append(timer())
        turns.reverse()
    return times


def medians_in_turns(timers: Sequence[Callable[[], float]], rounds: int = REPLAYS) -> list[float]:
    return list(map(statistics.median, times_in_turns(timers, rounds)))


def record(device: Device, call: Callable[[], object], calls: int = CALLS_PER_GRAPH) -> Recording:
    """`call` runs once eagerly first, to build its kernel. The current stream must come from `new_stream`."""
    scratch: dict[tuple[int, int], Tensor] = {}

    def call_with_scratch() -> None:
        """Each call gets the scratch memory of the eager one, as from a runtime's arena."""
        numbers = itertools.count()

        def lend(nbytes: int) -> Tensor:
            if (key := (next(numbers), nbytes)) not in scratch:
                scratch[key] = device.allocate(nbytes)
            return scratch[key]

        device.lend_scratch = lend
        try:
            call()
        finally:
            device.lend_scratch = None

    call_with_scratch()
    with device.capture() as graph:
        for _ in range(calls):
            call_with_scratch()
    return Recording(device, graph.replay, calls, call_with_scratch, list(scratch.values()))


@dataclass(frozen=True)
class MemoryRates:
    """Bytes read and written in a microsecond."""

    copy: float
    fill: float

    def limit_us(self, read: int, written: int) -> float:
        return (read + written) / (self.fill if 4 * read < written else self.copy)


def measure_rates(device: Device, nbytes: int = 512 << 20) -> MemoryRates:
    """With kernels: a graph's memcpy node is slower, and would flatter every ratio."""
    source, target = device.allocate(nbytes), device.allocate(nbytes)
    noise = (np.int32(TensorProto.FLOAT), np.uint64(0), np.float64(-1), np.float64(1))
    launch_support(device, "uniform", source.pointer, nbytes // 4, *noise)

    def time_of(entry: str, argument: np.generic) -> float:
        return record(
            device, lambda: launch_support(device, entry, target.pointer, nbytes // 16, argument)
        ).median()

    return MemoryRates(
        copy=2 * nbytes / time_of("copy_vectors", np.uint64(source.pointer)),
        fill=nbytes / time_of("fill_vectors", np.uint32(0x40400000)),
    )
