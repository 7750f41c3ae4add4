"""Times a target and its peers on every workload of some operators."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack

from ..devices import Device
from ..operators.workloads import Workload
from ..run.progress import Progress
from ..targets.spec import TargetSpec
from .buffers import Buffers
from .contenders import Contender, KernelContender, load_peers
from .latency import measure_latency
from .results import TORCH_COMPILED, BenchResults, Row
from .timing import MemoryRates, measure_rates
from .workloads import benchmark_of, small_calls, sweep_cases, workloads


def measure(
    spec: TargetSpec,
    device: Device,
    against: list[str],
    ops: list[str],
    sweep: bool,
    seed: int,
    progress: Progress,
) -> BenchResults:
    with ExitStack() as stack:
        contender = KernelContender(str(spec), spec, device)
        peers = load_peers(against, spec, device, stack)
        stack.enter_context(device.new_stream())
        rates = measure_rates(device)
        results = BenchResults(
            str(spec), device.describe(), _versions(), seed, rates.copy / 1e6, rates.fill / 1e6
        )
        progress.line(results.setting)
        if spec.kind == "builtin":
            results.latencies = [
                measure_latency(call, device, "torch" in against) for call in small_calls(ops)
            ]
        for in_sweep, cases in ((False, workloads(ops)), (True, sweep_cases(ops, seed) if sweep else [])):
            for workload in cases:
                progress.status(workload.name)
                results.rows.append(_measure(workload, contender, peers, device, rates, seed, in_sweep))
    progress.clear()
    return results


def _measure(
    workload: Workload,
    target: Contender,
    peers: Sequence[Contender],
    device: Device,
    rates: MemoryRates,
    seed: int,
    in_sweep: bool,
) -> Row:
    buffers = Buffers(workload, device, seed)
    # Compiling each of the sweep's shapes would take far longer than all the timing.
    timed = [peer for peer in peers if not (in_sweep and peer.label == TORCH_COMPILED)]
    return Row(
        workload.name,
        benchmark_of(workload).group or workload.op,
        workload.description + (f", offset {workload.offset}" if workload.offset else ""),
        rates.limit_us(buffers.bytes_read, buffers.out.nbytes),
        target.time(buffers),
        {peer.label: peer.time(buffers) for peer in timed},
        in_sweep,
    )


def _versions() -> dict[str, str]:
    return {name: str(sys.modules[name].__version__) for name in ("cupy", "torch") if name in sys.modules}
