"""Times a target and its peers on every workload of some operators."""

import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack

from ..devices import Device
from ..operators.workloads import Workload
from ..run.progress import Progress
from ..targets.spec import TargetSpec
from .buffers import Buffers, TimedCall
from .choice import timed_for, why_untimed
from .contenders import KernelContender, load_peers
from .latency import measure_latency
from .results import TORCH_COMPILED, TORCH_EAGER, BenchResults, Part, Row
from .timing import CALLS_PER_GRAPH, CALLS_PER_MODEL_GRAPH, MemoryRates, measure_rates
from .ways import Contender, time_side_by_side
from .workloads import model_workloads, small_calls, sweep_cases


def measure(
    spec: TargetSpec,
    device: Device,
    against: list[str],
    ops: list[str],
    parts: Collection[Part],
    seed: int,
    progress: Progress,
) -> BenchResults:
    sources: dict[Part, Callable[[list[str], int], list[Workload]]] = {
        "models": model_workloads,
        "sweep": sweep_cases,
    }
    seeded = [(part, one) for part, source in sources.items() if part in parts for one in source(ops, seed)]
    with ExitStack() as stack:
        contender = KernelContender(str(spec), spec, device)
        peers = load_peers(against, spec, device, stack)
        with_torch = any(peer.label == TORCH_EAGER for peer in peers)
        calls = small_calls(ops) if spec.kind == "builtin" else []
        latencies = [measure_latency(call, device, with_torch) for call in calls]
        stack.enter_context(device.new_stream())
        rates = measure_rates(device)
        results = BenchResults(
            str(spec),
            device.describe(),
            _versions(against),
            seed,
            rates.copy / 1e6,
            rates.fill / 1e6,
            latencies=latencies,
        )
        progress.line(results.setting)

        def row_of(buffers: TimedCall, part: Part = "workloads") -> Row:
            progress.status(buffers.name)
            return _measure(buffers, contender, peers, rates, part)

        for op in ops:
            rows = timed_for(op, seed, device, contender.takes, row_of, _is_declined)
            results.rows += rows
            if not rows:
                results.untimed[op] = why_untimed(op)
        for part, workload in seeded:
            results.rows.append(row_of(Buffers(workload, device, seed), part))
    progress.clear()
    return results


def _is_declined(row: Row) -> bool:
    return row.target.status == "declined"


def _measure(
    buffers: TimedCall, target: Contender, peers: Sequence[Contender], rates: MemoryRates, part: Part
) -> Row:
    # Compiling each of the seeded shapes would take far longer than all the timing.
    timed = [peer for peer in peers if part == "workloads" or peer.label != TORCH_COMPILED]
    calls = CALLS_PER_MODEL_GRAPH if part == "models" else CALLS_PER_GRAPH
    own, *others = time_side_by_side([target, *timed], buffers, calls)
    return Row(
        buffers.name,
        buffers.family,
        buffers.description,
        rates.limit_us(buffers.bytes_read, sum(out.nbytes for out in buffers.outs)),
        own,
        {peer.label: timing for peer, timing in zip(timed, others, strict=True)},
        in_sweep=part == "sweep",
        in_models=part == "models",
    )


def _versions(against: list[str]) -> dict[str, str]:
    used = ["cupy", "torch"] + ["onnxruntime"] * any(text.partition(":")[0] == "ort" for text in against)
    return {name: str(sys.modules[name].__version__) for name in used if name in sys.modules}
