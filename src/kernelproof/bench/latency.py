"""What a small call costs: host time when eager, and device time when replayed from a graph."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import kernels
from ..kernels import Device, Tensor
from ..operators.workloads import OPSET, Workload
from .buffers import Buffers
from .results import Latency
from .timing import REPLAYS, medians_in_turns, record
from .torch_peer import TorchCalls, as_cupy

_CALLS = 100
"""Few, so that the launch queue never fills and makes the host wait."""
_ROUNDS = 41
_CALLS_PER_GRAPH = 50

_Timers = dict[str, list[Callable[[], float]]]
"""By the field of `Latency` that the least of their times goes to."""


def measure_latency(workload: Workload, device: Device, with_torch: bool) -> Latency:
    """Host time is taken on the default stream, which is where each library starts."""
    buffers = Buffers(workload, device)
    cupy = getattr(device, "cupy", None)

    def arguments(as_array: Callable[[Tensor], Any]) -> list[Any]:
        return [
            as_array(one) if isinstance(one, Tensor) else np.asarray(one).tolist() for one in buffers.inputs
        ]

    def as_given(tensor: Tensor) -> Any:
        return as_cupy(tensor, cupy) if cupy else tensor

    function = partial(getattr(kernels, workload.name), **workload.attributes, opset=OPSET)
    with_out = partial(function, *arguments(as_given), out=as_given(buffers.out))
    eager: dict[str, list[Callable[[], object]]] = {"eager_us": [with_out]}
    if with_torch:
        peer = TorchCalls(buffers)
        eager["allocating_us"] = [partial(function, *arguments(peer.view))]
        eager["torch_op_us"] = [peer.our_operator()]
        eager["torch_eager_us"] = peer.calls(compiled=False)
    wait = cupy.cuda.runtime.deviceSynchronize if cupy else device.synchronize
    host = _least(
        {name: [partial(_host_time, one, wait) for one in calls] for name, calls in eager.items()}, _ROUNDS
    )

    with device.new_stream():
        replays: _Timers = {"replay_us": [record(device, with_out, _CALLS_PER_GRAPH).time_once]}
        if with_torch:
            ways = eager["torch_eager_us"]
            replays["torch_replay_us"] = [peer.record(way, _CALLS_PER_GRAPH)[0].time_once for way in ways]
        return Latency(workload.name, workload.description, **host, **_least(replays, REPLAYS))


def _least(timers: _Timers, rounds: int) -> dict[str, float]:
    medians = iter(medians_in_turns([timer for own in timers.values() for timer in own], rounds))
    return {name: min(next(medians) for _ in own) for name, own in timers.items()}


def _host_time(call: Callable[[], object], wait: Callable[[], object]) -> float:
    call()
    wait()
    started = time.perf_counter()
    for _ in range(_CALLS):
        call()
    return (time.perf_counter() - started) * 1e6 / _CALLS
