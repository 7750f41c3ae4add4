"""What a small call costs: host time when eager, and device time when replayed from a graph."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from .. import kernels
from ..kernels import Device, Tensor
from ..operators.workloads import OPSET, Workload
from .buffers import Buffers
from .results import Latency
from .timing import record
from .torch_peer import TorchCalls, as_cupy

_CALLS = 200
_ROUNDS = 9
_CALLS_PER_GRAPH = 50


def measure_latency(workload: Workload, device: Device, with_torch: bool) -> Latency:
    """Times the public function, given CuPy arrays, Python numbers for the shape, and `out`."""
    buffers = Buffers(workload, device)
    cupy = getattr(device, "cupy", None)

    def as_given(value: Any) -> Any:
        if isinstance(value, Tensor):
            return as_cupy(value, cupy) if cupy else value
        return value.tolist()

    function = getattr(kernels, workload.name)
    inputs, out = map(as_given, buffers.inputs), as_given(buffers.out)
    call = partial(function, *inputs, **workload.attributes, opset=OPSET, out=out)
    times = [_host_time(device, call), record(device, call, _CALLS_PER_GRAPH).median()]
    if with_torch:
        peer = TorchCalls(buffers)
        ways = peer.calls(compiled=False)
        times.append(min(_host_time(device, way) for way in ways))
        times.append(min(peer.record(way, _CALLS_PER_GRAPH)[0].median() for way in ways))
    return Latency(workload.name, workload.description, *times)


def _host_time(device: Device, call: Callable[[], object]) -> float:
    """Rounds are short, so that the launch queue never fills and makes the host wait."""
    rounds = []
    for _ in range(_ROUNDS):
        started = time.perf_counter()
        for _ in range(_CALLS):
            call()
        rounds.append((time.perf_counter() - started) * 1e6 / _CALLS)
        device.synchronize()
    return statistics.median(rounds)
