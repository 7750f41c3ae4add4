"""Hold a `bench.json` to the project's own speed goals. Exits 1 unless each is met.

kernelproof bench --against upstream:DIR --against torch --against ort:CUDA --sweep --models
python benchmarks/speed_goals.py reports/latest/bench.json
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from kernelproof.bench.results import FASTER_TORCH, OF_LIMIT, TORCH_COMPILED, TORCH_EAGER, BenchResults
from kernelproof.bench.stored import from_document
from kernelproof.bench.workloads import benchmark_of, model_workloads, small_calls, sweep_cases, workloads
from kernelproof.operators.families import FIRST_SEVEN

TORCH = (TORCH_EAGER, TORCH_COMPILED)
SHARES = {"ConstantOfShape": 0.95, "Pad": 0.85, "pad-nhwc-edge": 0.70, "OneHot": 0.85, "Windows": 0.75}
"""Of the memory limit, by workload or else by family."""
UPSTREAM_LACKS = ("grid-cubic", "grid-volume")
LEVEL = 1 / 1.03
SMALL_CALL_US = 25
FORMS_OF_CALL = {"eager_us": "with out", "allocating_us": "without out", "torch_op_us": "through torch.ops"}

Goal = tuple[str, float | None, float]
"""Its name, the ratio if it was measured, and the least that meets it."""


class Speeds:
    """A ratio is None if its case or its peer did not run, and 0 if our kernel has no time."""

    def __init__(self, results: BenchResults) -> None:
        self.rows = {row.name: row for row in results.rows}

    def of(self, name: str, over: str) -> float | None:
        if (row := self.rows.get(name)) is None:
            return None
        peers = {OF_LIMIT: (), FASTER_TORCH: TORCH}.get(over, (over,))
        return row.ratio(over) or (0 if row.peer_times.keys() >= set(peers) else None)

    def mean(self, names: Iterable[str], over: str) -> float | None:
        ratios = [self.of(name, over) for name in names]
        return None if None in ratios else geometric_mean(ratios) if all(ratios) else 0

    def level_with(self, name: str, peer: str) -> Goal:
        return f"{name}: within 3% of {peer}", self.of(name, peer), LEVEL


def workload_goals(speeds: Speeds) -> Iterator[Goal]:
    families = {one.name: benchmark_of(one).group or one.op for one in workloads(FIRST_SEVEN)}
    for name, family in families.items():
        if share := SHARES.get(name, SHARES.get(family)):
            yield f"{name}: {share:.0%} of the limit", speeds.of(name, OF_LIMIT), share
        else:
            yield f"{name}: 1.5x the faster PyTorch", speeds.of(name, FASTER_TORCH), 1.5
        timed = speeds.rows[name].peer_times if name in speeds.rows else ()
        peers = [*["upstream"] * (name not in UPSTREAM_LACKS), *TORCH]
        for peer in (*peers, *(label for label in timed if label.startswith("ort:"))):
            yield speeds.level_with(name, peer)
    on_ort = any(label.startswith("ort:") for row in speeds.rows.values() for label in row.peer_times)
    yield "onnxruntime runs some workload", 1 if on_ort else None, 1
    shared = [name for name in families if name not in UPSTREAM_LACKS]
    grids = [name for name, family in families.items() if family == "GridSample"]
    yield "the mean of the workloads that upstream has: 6x upstream", speeds.mean(shared, "upstream"), 6
    yield "the mean of all workloads: 2x the faster PyTorch", speeds.mean(families, FASTER_TORCH), 2
    yield "the mean of GridSample: 2x the faster PyTorch", speeds.mean(grids, FASTER_TORCH), 2
    yield "the mean of GridSample: 60% of the limit", speeds.mean(grids, OF_LIMIT), 0.6


def seeded_goals(speeds: Speeds, seed: int) -> Iterator[Goal]:
    models = [one.name for one in model_workloads(FIRST_SEVEN, seed)]
    yield f"the mean of the model-sized workloads: 1.8x {TORCH_EAGER}", speeds.mean(models, TORCH_EAGER), 1.8
    yield f"tri-planes: 2x {TORCH_EAGER}", speeds.of("tri-planes", TORCH_EAGER), 2
    for name in models:
        yield speeds.level_with(name, TORCH_EAGER)
    for case in sweep_cases(FIRST_SEVEN, seed):
        yield speeds.level_with(case.name, TORCH_EAGER)
        if case.op == "Pad":
            yield f"{case.name}: 40% of the limit", speeds.of(case.name, OF_LIMIT), 0.4


def small_call_goals(results: BenchResults) -> Iterator[Goal]:
    latencies = {call.function: call for call in results.latencies}
    for name in (call.name for call in small_calls(FIRST_SEVEN)):
        call = latencies.get(name)
        yield f"a small call of {name}: at most {SMALL_CALL_US} us", call and SMALL_CALL_US / call.eager_us, 1
        for field, form in FORMS_OF_CALL.items():
            ours, theirs = getattr(call, field, None), getattr(call, "torch_eager_us", None)
            ratio = theirs / ours if ours and theirs else None
            yield f"a small call of {name} {form}: no more host time than PyTorch's", ratio, 1


def goals(bench: dict[str, Any]) -> list[Goal]:
    results = from_document(bench)
    speeds = Speeds(results)
    return [*workload_goals(speeds), *seeded_goals(speeds, results.seed), *small_call_goals(results)]


def verdicts(bench: dict[str, Any]) -> dict[str, str]:
    return {
        name: "not measured" if ratio is None else "met" if ratio >= least else "missed"
        for name, ratio, least in goals(bench)
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, metavar="bench.json")
    file = parser.parse_args().file
    try:
        bench = json.loads(file.read_text())
        found, ratios = verdicts(bench), {name: ratio for name, ratio, _ in goals(bench)}
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {file} as a bench.json: {error!r}")
    for name, verdict in found.items():
        print(f"{verdict:12}  {name}" + (f" ({ratios[name]:.2f})" if verdict == "missed" else ""))
    print(", ".join(f"{[*found.values()].count(word)} {word}" for word in ("met", "missed", "not measured")))
    return int(set(found.values()) != {"met"})


if __name__ == "__main__":
    raise SystemExit(main())
