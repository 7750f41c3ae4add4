"""Times base and target on the GPU, in a worker, since either may crash."""

import contextlib
import sys
from collections.abc import Sequence

from ..bench.choice import why_untimed
from ..bench.interleaved import PairedTimes, time_interleaved
from ..core.gate_results import Change, GateResults
from ..operators.registry import load_plugins
from ..run.settings import Settings
from ..run.workers.worker import RemoteError, Worker, WorkerDied
from ..targets.spec import TargetSpec
from .changes import speed, timing

ROUNDS = 25
_SECONDS = 900


class _Stopwatch:
    def __init__(self, plugins: Sequence[str], search_path: Sequence[str]) -> None:
        load_plugins(plugins, search_path)

    def time(self, base: TargetSpec, target: TargetSpec, ops: list[str], seed: int) -> list[PairedTimes]:
        return time_interleaved(base, target, ops, ROUNDS, seed)


def compare_speed(base: TargetSpec, settings: Settings, ops: list[str], found: GateResults) -> None:
    """`ops` are those that both sides have."""
    with contextlib.closing(Worker(_Stopwatch, settings.plugins, sys.path)) as worker:
        try:
            pairs = worker.call("time", base, settings.target, ops, settings.seed, seconds=_SECONDS)
        except (WorkerDied, RemoteError) as error:
            found.not_run["speed"] = f"timing broke off: {str(error).strip().splitlines()[-1]}"
            found.problems.append(f"speed was not compared, since {found.not_run['speed']}")
            return
    found.timings = [timing(p.workload, p.op, p.base_us, p.change_us) for p in pairs if not p.reason]
    found.changes += speed(found.timings)
    untimed = [f"{pair.workload}: {pair.reason}" for pair in pairs if pair.reason]
    untimed += [why_untimed(op) for op in ops if all(pair.op != op for pair in pairs)]
    if untimed:
        found.not_run["speed"] = "; ".join(untimed)
    # The base goes first, so it has run any workload that the change is blamed for.
    for pair in pairs:
        if pair.reason.startswith("the change"):
            key, summary = f"{pair.op} no longer runs {pair.workload}", f"{pair.workload}: {pair.reason}"
            found.changes.append(Change(key, "correctness", "worse", pair.op, summary, "runs it", "does not"))
