"""The commands and their options."""

import argparse
import contextlib
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from ..core.errors import SetupError
from ..core.out_folder import REPORTS_OF, claimed, require_no_shard
from ..run.options import OPTIONS, positive

_DEFAULT_OUT = {
    **dict.fromkeys(("check", "gate", "bench"), Path("reports/latest")),
    "mutate": Path("reports/mutation"),
}
_MOST_EXPORTED = 10_000


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kernelproof",
        description="Conformance and reference verification for ONNX CUDA kernels.",
        epilog="Exit status: 0 all is well, 1 faults or regressions were found, 2 wrong usage or set-up.",
    )
    parser.add_argument(
        "--version", action="version", version=f"kernelproof {metadata.version('kernelproof')}"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, options: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        for option in options.split():
            sub.add_argument(f"--{option}", **OPTIONS[option])
        sub.set_defaults(out=_DEFAULT_OUT.get(name))
        return sub

    judging = "target device op plugin known strict constants timeout"
    check = command(
        "check",
        "run the conformance suite",
        f"{judging} check profile seed jobs shard write-known sanitize min-passed out",
    )
    check.add_argument(
        "model", nargs="*", type=Path, metavar="MODEL.onnx", help="check only these models' nodes"
    )

    merge = command("merge", "put the shards of a run together, and give its verdict", "plugin")
    merge.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="the --out folder of each shard")
    merge.add_argument("--out", required=True, **OPTIONS["out"])

    replay = command(
        "replay", "run saved failures, or folders in ONNX's test-data layout", f"{judging} sanitize"
    )
    replay.add_argument("paths", nargs="+", type=Path, metavar="PATH")

    export = command("export", "write generated cases with expected outputs and bounds", "op plugin seed")
    export.add_argument("folder", type=Path, metavar="DIR")
    count = positive(int, _MOST_EXPORTED)
    export.add_argument(
        "--count", type=count, default=100, metavar="N", help="for each operator (default: 100)"
    )

    command("ops", "list the operators, and say which we have kernels for", "op plugin")

    gate = command(
        "gate", "fail for what got worse since a base", f"{judging} profile seed jobs min-passed out"
    )
    gate.add_argument(
        "--base", required=True, metavar="T", help="any target, or git:REF for --target at that commit"
    )

    bench = command("bench", "time the workloads on a GPU", "target op plugin seed out")
    bench.add_argument(
        "--against",
        action="append",
        default=[],
        metavar="T",
        help="cuda:PATH, kernels:DIR, upstream:DIR, git:REF, torch, torch:eager or ort:CUDA",
    )
    bench.add_argument("--sweep", action="store_true", help="also time generated cases of other shapes")
    bench.add_argument("--models", action="store_true", help="also time calls like those in real models")

    mutate = command(
        "mutate",
        "plant faults in the kernels and count those caught",
        "target device op plugin seed jobs timeout sanitize out",
    )
    mutate.add_argument(
        "--sample", type=positive(int), default=300, metavar="N", help="mutants to try (default: 300)"
    )

    init = command("init", "write a small kernel, its launch rule and its tests, to start from", "")
    init.add_argument("folder", type=Path, metavar="DIR")

    command("cxx", "build a CUDA program for the host device", "")

    run = command("run", "run a program with the host device as its GPU", "")
    run.add_argument("--sanitize", action="store_true", help="also look for races and undefined behaviour")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="-- COMMAND")
    return parser


def parsed(argv: Sequence[str]) -> argparse.Namespace:
    if argv and argv[0] == "cxx":  # It reads its words as a compiler does.
        return argparse.Namespace(command="cxx", words=list(argv[1:]), out=None)
    try:
        return _parser().parse_args(argv)
    except SystemExit as ending:
        if ending.code and argv and REPORTS_OF.get(argv[0]):
            _discard_reports(argv[0], argv[1:])
        raise


def _discard_reports(command: str, words: Sequence[str]) -> None:
    """A mistyped command must not leave an earlier verdict to be taken for its own."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--out", type=Path, default=_DEFAULT_OUT.get(command))
    with contextlib.suppress(argparse.ArgumentError, SetupError, OSError):
        known, others = parser.parse_known_args(words)
        if (out := known.out) and out.is_dir():
            if command == "merge":
                require_no_shard(out, list(map(Path, others)))
            with claimed(out, REPORTS_OF[command]):
                pass
