"""The `kernelproof` command. Each command imports what it needs when it runs."""

import argparse
import contextlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from ..core.errors import SetupError, as_setup_error
from ..core.out_folder import REPORTS_OF, claimed, require_no_shard
from ..core.printable import printable
from ..run.options import settings_from
from ..run.settings import Settings
from .arguments import parsed

_INTERRUPTED = 130


def _run(arguments: argparse.Namespace) -> int:
    match arguments.command:
        case "init":
            from .init import init

            return init(arguments.folder)
        case "cxx":
            from .cxx import cxx

            return cxx(arguments.words)
        case "run":
            from .run import run

            words = arguments.words
            return run(words[1:] if words[:1] == ["--"] else words, arguments.sanitize)
    return _run_with_settings(arguments)


def _run_with_settings(arguments: argparse.Namespace) -> int:
    settings = settings_from(vars(arguments))
    match arguments.command:
        case "check":
            from .check import check

            return check(settings)
        case "merge":
            from .merge import merge

            return merge(arguments.folders, settings)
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
    from ..run.scope import Scope

    scope = Scope.of(settings)
    if lacks := list(filter(None, map(scope.lack, scope.ops))):
        print(printable("\n".join(f"FAILED {lack}" for lack in lacks)))
        return 1
    if arguments.command == "bench":
        from .bench import bench

        return bench(scope, arguments.against, arguments.sweep, arguments.models)
    from .mutate import mutate

    return mutate(scope, arguments.sample)


def _run_in_folder(arguments: argparse.Namespace) -> int:
    out = arguments.folder if arguments.command == "export" else arguments.out
    if arguments.command == "merge":
        require_no_shard(out, arguments.folders)
    with claimed(out, REPORTS_OF[arguments.command]) if out else contextlib.nullcontext():
        if sys.stdout is None:
            raise SetupError("standard output is closed: send it to a file, or to /dev/null")
        status = _run(arguments)
    sys.stdout.flush()
    return status


def _complain(message: str) -> None:
    for stream, text in ((sys.stdout, ""), (sys.stderr, printable(f"kernelproof: {message}\n"))):
        try:
            if stream is not None:
                print(text, end="", file=stream, flush=True)
        except OSError:
            # Python would try again as it exits, and change the status to 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A user's text may not fit the locale.
    arguments = parsed(sys.argv[1:] if argv is None else argv)
    # NumPy's idle threads would keep this process from forking its workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A CI job that is cancelled gets SIGTERM, and should leave what Ctrl-C leaves.
    previous = {
        how: signal.signal(how, signal.default_int_handler) for how in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        return _run_in_folder(arguments)
    except (Exception, SystemExit) as error:
        _complain(str(as_setup_error(error)))
        return 2
    except KeyboardInterrupt:
        _complain("interrupted")
        return _INTERRUPTED
    finally:
        for how, handler in previous.items():
            signal.signal(how, handler)
