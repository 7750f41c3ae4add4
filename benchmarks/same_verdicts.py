"""Whether a target gets the same verdicts on two machines, case by case.

python benchmarks/same_verdicts.py record TARGET DEVICE FILE [--profile P] [--op NAME]
python benchmarks/same_verdicts.py compare FILE FILE

Both machines need the same versions of kernelproof, Hypothesis, NumPy and onnx, or the cases differ.
"""

import argparse
import contextlib
import json
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TextIO

from kernelproof.core.trial import CHECKS
from kernelproof.run.record import Record
from kernelproof.run.runner import Runner
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings, default_jobs
from kernelproof.targets.spec import TargetSpec


def record(settings: Settings, file: TextIO) -> None:
    """One line for each case: its key, verdict, symptom and message."""
    waiting = deque((scope := Scope.of(settings)).ops)

    def work(lane: Runner) -> None:
        while waiting:
            op = waiting.popleft()
            for check in CHECKS:
                records: dict[str, Record] = {}
                lane.judge(op, check, records)
                found = ((key, one.finding) for key, one in records.items())
                rows = (
                    [f"{op} {check} {key}", one.verdict, one.symptom, one.message[:200]] for key, one in found
                )
                file.write("".join(f"{json.dumps(row)}\n" for row in rows))

    with contextlib.closing(Runner(scope)) as runner, ThreadPoolExecutor(settings.jobs) as threads:
        print(runner.info)
        # A few operators are each spread over all jobs.
        list(threads.map(work, runner.lanes(scope.ops) if len(scope.ops) > 2 * settings.jobs else [runner]))


def compare(paths: list[Path]) -> None:
    first, second = (
        {key: rest for key, *rest in map(json.loads, path.read_text().splitlines())} for path in paths
    )
    common = sorted(first.keys() & second.keys())
    ran = [key for key in common if "not run" not in (first[key][0], second[key][0])]
    answered = [key for key in ran if {first[key][0], second[key][0]} != {"declined"}]
    print(f"{len(first):,} and {len(second):,} cases, {len(common):,} in common")
    for title, keys in (("ran on both", ran), ("of those, not declined by both", answered)):
        same = sum(first[key][0] == second[key][0] for key in keys)
        print(f"{title}: {len(keys):,}, the same verdict: {same:,} ({same / len(keys):.2%})")
    kinds: Counter[str] = Counter()
    examples = {}
    for key in (key for key in ran if first[key][0] != second[key][0]):
        kind = f"{key.rpartition(' ')[0]}: " + " | ".join(" ".join(one[key][:2]) for one in (first, second))
        kinds[kind] += 1
        examples[kind] = f"{key.split()[-1]}: {first[key][2]!r} | {second[key][2]!r}"
    for kind, count in kinds.most_common():
        print(f"{count:5} {kind}\n      {examples[kind]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    recording = commands.add_parser("record")
    recording.add_argument("target", type=TargetSpec.parse)
    recording.add_argument("device", choices=("cuda", "host"))
    recording.add_argument("file", type=Path)
    recording.add_argument("--profile", default="ci")
    recording.add_argument("--op", action="append", default=[])
    recording.add_argument("--jobs", type=int, default=default_jobs())
    commands.add_parser("compare").add_argument("files", type=Path, nargs=2)
    given = parser.parse_args()
    if given.command == "compare":
        compare(given.files)
        return
    with given.file.open("w", buffering=1) as file:
        record(
            Settings(given.target, given.device, tuple(given.op), profile=given.profile, jobs=given.jobs),
            file,
        )


if __name__ == "__main__":
    main()
