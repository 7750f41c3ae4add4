"""`exec:COMMAND`: a long-lived process that is sent folders, and answers each with one line."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import psutil

from ..core.case import Call
from ..core.case_folder import DATA, MOST_PROTOBUF_BYTES, read_tensor, write_call
from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour, NotRun, Outcome, Output, Refusal
from ..core.text import describe_exit
from .base import Target, TargetInfo
from .device_faults import unless_fault

_START_SECONDS = 10.0
_POLL_SECONDS, _IDLE_POLLS = 0.01, 5


class ProcessTarget(Target):
    def __init__(self, command: str, environment: Mapping[str, str] | None = None) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        try:
            self._process = subprocess.Popen(
                shlex.split(command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                bufsize=1,
                env={**os.environ, **(environment or {})},
            )
        except (OSError, ValueError, IndexError) as error:
            raise SetupError(f"cannot start the command {command!r}: {error}") from error

    def info(self) -> TargetInfo:
        return TargetInfo("external", "wherever the process computes")

    def run(self, call: Call) -> Outcome:
        folder = self._scratch / call.case.id
        write_call(folder, call)
        try:
            return self._interpret(self._ask(folder), folder, len(call.outputs))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def await_start(self) -> None:
        """The protocol has no greeting, but a program that waits for its first line comes to rest."""
        deadline, idle_polls = time.monotonic() + _START_SECONDS, 0
        while idle_polls < _IDLE_POLLS and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            idle_polls = idle_polls + 1 if self._is_idle() else 0

    def _is_idle(self) -> bool:
        with contextlib.suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            family = [first, *first.children(recursive=True)]
            return all(one.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE) for one in family)
        return False

    def _ask(self, folder: Path) -> str:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        try:
            self._process.stdin.write(f"{folder}\n")
        except BrokenPipeError:
            return ""
        return self._process.stdout.readline()

    def _interpret(self, line: str, folder: Path, count: int) -> Outcome:
        if not line:
            return Misbehaviour("crash", f"the command was {describe_exit(self._process.wait())}", fatal=True)
        word, _, message = line.strip().partition(" ")
        if word == "ok":
            paths = [folder / DATA / f"output_{n}.pb" for n in range(count)]
            if any(path.is_file() and path.stat().st_size > MOST_PROTOBUF_BYTES for path in paths):
                return NotRun("a protobuf holds 2 GiB at most: write a larger output as external data")
            try:
                return Output(tuple(map(read_tensor, paths)))
            except SetupError as error:
                return Misbehaviour("unreadable output", str(error).replace(f"{folder}/", ""))
        if word == "unsupported":
            return unless_fault(Refusal("unsupported", message or word))
        if word == "invalid":
            return unless_fault(Refusal("invalid", message or word))
        if word == "error":
            return Misbehaviour("reported an error", message, fatal=True)
        expected = "'ok', 'unsupported', 'invalid' or 'error' (logs belong on stderr)"
        # Questions and answers are out of step now, so only a new process will do.
        return Misbehaviour(
            "broke the protocol", f"expected {expected}, got {line.strip()!r:.200}", fatal=True
        )
