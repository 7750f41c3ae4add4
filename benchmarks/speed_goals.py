"""Hold a `bench.json` to the project's own speed goals. Exits 1 unless each is met.

kernelproof bench --against upstream:DIR --against torch --sweep
python benchmarks/speed_goals.py reports/latest/bench.json
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from kernelproof.bench.results import TORCH_COMPILED, TORCH_EAGER
from kernelproof.bench.workloads import benchmark_of, small_calls, workloads
from kernelproof.operators.families import FIRST_SEVEN

TORCH = (TORCH_EAGER, TORCH_COMPILED)
SHARES = {"ConstantOfShape": 0.95, "Pad": 0.85, "pad-nhwc-edge": 0.70, "OneHot": 0.85, "Windows": 0.75}
"""Of the memory limit, by workload or else by family."""
UPSTREAM_LACKS = ("grid-cubic", "grid-volume")
LEVEL = 1 / 1.03
SMALL_CALL_US = 25

Goal = tuple[str, float | None, float]
"""Its name, the ratio if it was measured, and the least that meets it."""


def goals(bench: dict[str, Any]) -> Iterator[Goal]:
    rows = {row["name"]: row for row in bench["rows"]}
    families = {one.name: benchmark_of(one).group or one.op for one in workloads(FIRST_SEVEN)}

    def speed(name: str, *peers: str) -> float | None:
        """Over the fastest of the peers, which must all have run, or without peers over the limit."""
        if name not in rows:
            return None
        row = rows[name]
        times = [row["peers"].get(peer, {}).get("us") for peer in peers] or [row["limit_us"]]
        if not all(times):
            return None
        return min(times) / row["target"]["us"] if row["target"]["us"] else 0

    def mean(names: list[str], *peers: str) -> float | None:
        ratios = [speed(name, *peers) for name in names]
        return None if None in ratios else geometric_mean(ratios) if all(ratios) else 0

    for name, family in families.items():
        if share := SHARES.get(name, SHARES.get(family)):
            yield f"{name}: {share:.0%} of the limit", speed(name), share
        else:
            yield f"{name}: 1.5x the faster PyTorch", speed(name, *TORCH), 1.5
        for peer in TORCH if name in UPSTREAM_LACKS else ("upstream", *TORCH):
            yield f"{name}: within 3% of {peer}", speed(name, peer), LEVEL
    shared = [name for name in families if name not in UPSTREAM_LACKS]
    grids = [name for name, family in families.items() if family == "GridSample"]
    yield "the mean of the workloads that upstream has: 6x upstream", mean(shared, "upstream"), 6
    yield "the mean of all workloads: 2x the faster PyTorch", mean(list(families), *TORCH), 2
    yield "the mean of GridSample: 2x the faster PyTorch", mean(grids, *TORCH), 2
    for name in [name for name, row in rows.items() if row["in_sweep"]] or ["the sweep"]:
        yield f"{name}: within 3% of {TORCH_EAGER}", speed(name, TORCH_EAGER), LEVEL
    eager = {call["function"]: SMALL_CALL_US / call["eager_us"] for call in bench["latencies"]}
    for call in small_calls(FIRST_SEVEN):
        yield f"a small call of {call.name}: at most {SMALL_CALL_US} us", eager.get(call.name), 1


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
        found = verdicts(json.loads(file.read_text()))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot read {file} as a bench.json: {error!r}")
    for name, verdict in found.items():
        print(f"{verdict:12}  {name}")
    print(", ".join(f"{[*found.values()].count(word)} {word}" for word in ("met", "missed", "not measured")))
    return int(set(found.values()) != {"met"})


if __name__ == "__main__":
    raise SystemExit(main())
