"""How long each profile takes, from an empty build cache on.

python benchmarks/suite_time.py [--device D] [PROFILE ...]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="host")
    parser.add_argument("profiles", nargs="*", default=["quick", "quick", "ci"])
    arguments = parser.parse_args()
    print("| Profile | Build cache | Distinct cases | Verdict | Seconds |\n|---|---|--:|---|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"KERNELPROOF_CACHE": f"{scratch}/cache"}
        for index, profile in enumerate(arguments.profiles):
            out = Path(scratch, f"out{index}")  # A run that breaks must not be read as the one before it.
            options = ["--device", arguments.device, "--profile", profile, "--out", str(out)]
            started = time.monotonic()
            subprocess.run(
                [sys.executable, "-m", "kernelproof", "check", *options], env=environment, stdout=sys.stderr
            )
            seconds = time.monotonic() - started
            results = json.loads((out / "results.json").read_text())
            cases, cache = sum(results["counts"].values()), "warm" if index else "empty"
            print(f"| `{profile}` | {cache} | {cases:,} | {results['verdict']} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
