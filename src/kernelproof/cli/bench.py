"""`kernelproof bench`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console
from rich.text import Text

from ..bench import report
from ..bench.buffers import Buffers
from ..bench.contenders import Contender, KernelContender, load_peers, open_gpu
from ..bench.latency import measure_latency
from ..bench.results import TORCH_COMPILED, BenchResults, Row
from ..bench.sweep import sweep_cases
from ..bench.timing import MemoryRates, measure_rates
from ..bench.workloads import SMALL_CALLS, WORKLOADS, Workload, select
from ..core.errors import SetupError
from ..kernels import Device
from ..targets.spec import TargetSpec

_TABLE_WIDTH = 160


def run_bench(target: str, against: list[str], ops: list[str], out: Path, sweep: bool, seed: int) -> int:
    """Returns 1 if the target failed a workload, or ran none. A missed goal is shown, and is no failure."""
    spec, device = TargetSpec.parse(target), open_gpu()
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"cannot write to {out}: {error.strerror}") from error
    console = Console(highlight=False, width=None if sys.stdout.isatty() else _TABLE_WIDTH)

    with ExitStack() as stack:
        contender = KernelContender(target, spec, device)
        peers = load_peers(against, spec, device, stack)
        stack.enter_context(device.new_stream())
        rates = measure_rates(device)
        results = BenchResults(
            target, device.describe(), _versions(), seed, rates.copy / 1e6, rates.fill / 1e6
        )
        console.print(Text(results.setting))
        if spec.kind == "builtin":
            small_calls = select(SMALL_CALLS, ops)
            results.latencies = [measure_latency(call, device, "torch" in against) for call in small_calls]
        for workload in select([*WORKLOADS, *(sweep_cases(seed) if sweep else ())], ops):
            with console.status(workload.name):
                results.rows.append(_measure(workload, contender, peers, device, rates, seed))

    report.write(results, out)
    report.show(results, console)
    console.print(Text(f"Wrote {out / 'bench.json'} and {out / 'bench.html'}"))
    statuses = {row.target.status for row in results.rows}
    return int("failed" in statuses or "timed" not in statuses)


def _measure(
    workload: Workload,
    target: Contender,
    peers: Sequence[Contender],
    device: Device,
    rates: MemoryRates,
    seed: int,
) -> Row:
    buffers = Buffers(workload, device, seed)
    in_sweep = workload not in WORKLOADS
    # Compiling each of the sweep's shapes would take far longer than all the timing.
    timed = [peer for peer in peers if not (in_sweep and peer.label == TORCH_COMPILED)]
    return Row(
        workload.name,
        workload.family,
        workload.description + (f", offset {workload.offset}" if workload.offset else ""),
        rates.limit_us(buffers.bytes_read, buffers.out.nbytes),
        target.time(buffers),
        {peer.label: peer.time(buffers) for peer in timed},
        in_sweep,
    )


def _versions() -> dict[str, str]:
    return {name: str(sys.modules[name].__version__) for name in ("cupy", "torch") if name in sys.modules}
