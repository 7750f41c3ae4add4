"""Time and memory of `check --target ort --op all`, on generated cases or on the nodes of models.

python benchmarks/all_operators.py [--profile P]... [--seed N] [--out DIR] [MODEL.onnx ...]
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil


def largest_job(run: psutil.Process) -> int:
    """The bytes of a job with its workers. A page that several processes share is divided among them."""
    with contextlib.suppress(psutil.Error):
        jobs = ([job, *job.children(recursive=True)] for job in run.children())
        return max((sum(one.memory_full_info().pss for one in job) for job in jobs), default=0)
    return 0


def measured(arguments: list[str], keep: Path | None) -> tuple[dict[str, Any], float, int]:
    with tempfile.TemporaryDirectory() as scratch:
        out = tempfile.mkdtemp(dir=keep or scratch)  # A fresh one, or earlier failures would be retried.
        command = [
            sys.executable,
            "-m",
            "kernelproof",
            "check",
            "--target",
            "ort",
            "--op",
            "all",
            "--out",
            out,
        ]
        started, peak = time.monotonic(), 0
        run = psutil.Popen([*command, *arguments], stdout=sys.stderr)
        while run.poll() is None:
            peak = max(peak, largest_job(run))
            with contextlib.suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                run.wait(1)
        seconds = time.monotonic() - started
        return json.loads(Path(out, "results.json").read_text()), seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", action="append")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--out", type=Path, help="an existing folder to keep the reports in")
    parser.add_argument("models", nargs="*", type=Path)
    arguments = parser.parse_args()
    print(
        "| Run | Distinct cases | Judged | Nodes judged | Faults | Seconds | GiB a job |\n|---"
        + "|--:" * 6
        + "|"
    )
    for profile in arguments.profile or ["quick"] + ["ci"] * (not arguments.models):
        for model in arguments.models or [None]:
            options = ["--profile", profile, "--seed", arguments.seed, *([str(model)] if model else [])]
            results, seconds, peak = measured(options, arguments.out)
            counts, nodes = results["counts"], results.get("model_coverage")
            row = [
                f"`{profile}`" + (f", {model.name}" if model else ""),
                f"{sum(counts.values()):,}",
                f"{sum(counts.get(verdict, 0) for verdict in ('passed', 'failed', 'known')):,}",
                f"{nodes['judged']:,} of {nodes['nodes']:,} ({nodes['judged'] / nodes['nodes']:.1%})"
                if nodes
                else "",
                str(sum(len(section["faults"]) for section in results["sections"])),
                f"{seconds:.0f}",
                f"{peak / 2**30:.2f}",
            ]
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
