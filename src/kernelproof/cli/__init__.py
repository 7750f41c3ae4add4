"""The `kernelproof` command. Each command imports what it needs when it runs."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from ..core.errors import SetupError
from ..run.options import OPTIONS, positive, settings_from
from ..run.settings import Settings

_DEFAULT_OUT = Path("reports/latest")
_MOST_EXPORTED = 10_000
_INTERRUPTED = 130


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
        return sub

    judging = "target device op plugin known strict constants timeout"
    check = command(
        "check",
        "run the conformance suite",
        f"{judging} check profile seed jobs write-known sanitize min-passed out",
    )
    check.add_argument(
        "model", nargs="*", type=Path, metavar="MODEL.onnx", help="check only these models' nodes"
    )
    check.set_defaults(out=_DEFAULT_OUT)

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
    gate.set_defaults(out=_DEFAULT_OUT)

    bench = command("bench", "time the workloads on a GPU", "target op seed out")
    bench.add_argument(
        "--against", action="append", default=[], metavar="T", help="upstream:DIR, git:REF or torch"
    )
    bench.add_argument("--sweep", action="store_true", help="also time generated cases of other shapes")
    bench.set_defaults(out=_DEFAULT_OUT)

    mutate = command(
        "mutate",
        "plant faults in the kernels and count those caught",
        "target device op seed jobs timeout out",
    )
    mutate.add_argument(
        "--sample", type=positive(int), default=300, metavar="N", help="mutants to try (default: 300)"
    )
    mutate.set_defaults(out=Path("reports/mutation"))
    return parser


def _run(arguments: argparse.Namespace) -> int:
    settings = settings_from(vars(arguments))
    match arguments.command:
        case "check":
            from .check import check

            return check(settings)
        case "replay":
            from .replay import replay

            return replay(arguments.paths, settings)
        case "export":
            from .export import export

            return export(arguments.folder, settings, arguments.count)
        case "ops":
            from .ops import ops

            return ops(settings)
        case "gate":
            from .gate import gate

            return gate(settings, arguments.base)
    return _run_on_kernels(arguments, settings)


def _run_on_kernels(arguments: argparse.Namespace, settings: Settings) -> int:
    from ..core.text import printable
    from ..run.scope import Scope

    scope = Scope.of(settings)
    if lacks := list(filter(None, map(scope.lack, scope.ops))):
        print(printable("\n".join(f"FAILED {lack}" for lack in lacks)))
        return 1
    if arguments.command == "bench":
        from .bench import bench

        return bench(scope, arguments.against, arguments.sweep)
    from .mutate import mutate

    return mutate(scope, arguments.sample)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A user's text may not fit the locale.
    arguments = _parser().parse_args(argv)
    # NumPy's idle threads would keep this process from forking its workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A CI job that is cancelled gets SIGTERM, and should leave what Ctrl-C leaves.
    previous = {
        how: signal.signal(how, signal.default_int_handler) for how in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        return _run(arguments)
    except SetupError as error:
        from ..core.text import printable

        print(printable(f"kernelproof: {error}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("kernelproof: interrupted", file=sys.stderr)
        return _INTERRUPTED
    finally:
        for how, handler in previous.items():
            signal.signal(how, handler)
