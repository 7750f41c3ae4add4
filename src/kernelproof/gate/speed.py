"""Times base and target on the GPU, in a worker, since either may crash."""

import contextlib
import sys
from collections.abc import Sequence

from ..core.gate_results import SpeedComparison
from ..operators.registry import load_plugins
from ..run.workers.worker import RemoteError, Worker, WorkerDied
from ..targets.spec import TargetSpec
from .changes import timing

ROUNDS = 25
_SECONDS = 900


class _Stopwatch:
    def __init__(self, plugins: Sequence[str], search_path: Sequence[str]) -> None:
        load_plugins(plugins, search_path)

    def time(
        self, base: TargetSpec, target: TargetSpec, ops: list[str]
    ) -> tuple[list[SpeedComparison], list[str]]:
        from ..bench.interleaved import time_interleaved

        pairs = time_interleaved(base, target, ops, ROUNDS)
        timed = [timing(p.workload, p.op, p.base_us, p.change_us) for p in pairs if not p.reason]
        return timed, [f"{pair.workload}: {pair.reason}" for pair in pairs if pair.reason]


def compare_speed(
    base: TargetSpec, target: TargetSpec, ops: list[str], plugins: Sequence[str]
) -> tuple[list[SpeedComparison], str]:
    """The timings, and why some or all workloads have none."""
    with contextlib.closing(Worker(_Stopwatch, plugins, sys.path)) as worker:
        try:
            timings, skipped = worker.call("time", base, target, ops, seconds=_SECONDS)
        except (WorkerDied, RemoteError) as error:
            return [], f"timing broke off: {str(error).strip().splitlines()[-1]}"
    return timings, "; ".join(skipped)
