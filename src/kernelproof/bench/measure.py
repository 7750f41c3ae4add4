"""Times a target and its peers on every workload of some operators."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack

from ..devices import Device
from ..run.progress import Progress
from ..targets.spec import TargetSpec
from .buffers import Buffers, TimedCall
from .choice import timed_for, why_untimed
from .contenders import Contender, KernelContender, load_peers
from .latency import measure_latency
from .results import TORCH_COMPILED, BenchResults, Row
from .timing import MemoryRates, measure_rates
from .workloads import small_calls, sweep_cases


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

        def row_of(buffers: TimedCall, in_sweep: bool = False) -> Row:
            progress.status(buffers.name)
            return _measure(buffers, contender, peers, rates, in_sweep)

        for op in ops:
            rows = timed_for(op, seed, device, contender.takes, row_of, _is_declined)
            results.rows += rows
            if not rows:
                results.untimed[op] = why_untimed(op)
        for workload in sweep_cases(ops, seed) if sweep else []:
            results.rows.append(row_of(Buffers(workload, device, seed), in_sweep=True))
    progress.clear()
    return results


def _is_declined(row: Row) -> bool:
    return row.target.status == "declined"


def _measure(
    buffers: TimedCall, target: Contender, peers: Sequence[Contender], rates: MemoryRates, in_sweep: bool
) -> Row:
    # Compiling each of the sweep's shapes would take far longer than all the timing.
    timed = [peer for peer in peers if not (in_sweep and peer.label == TORCH_COMPILED)]
    return Row(
        buffers.name,
        buffers.family,
        buffers.description,
        rates.limit_us(buffers.bytes_read, sum(out.nbytes for out in buffers.outs)),
        target.time(buffers),
        {peer.label: peer.time(buffers) for peer in timed},
        in_sweep,
    )


def _versions() -> dict[str, str]:
    return {name: str(sys.modules[name].__version__) for name in ("cupy", "torch") if name in sys.modules}
