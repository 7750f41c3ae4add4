"""`exec:COMMAND`: a long-lived process that is sent folders, and answers each with one line."""

import contextlib
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from ..core.case import Call
from ..core.case_folder import DATA, MOST_PROTOBUF_BYTES, read_tensor, write_call
from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour, NotRun, Outcome, Output, Refusal
from ..core.text import describe_exit
from ..devices.host.reports import Listener
from .base import Target, TargetInfo
from .device_faults import unless_fault

_START_SECONDS = 10.0
_POLL_SECONDS, _IDLE_POLLS = 0.01, 5


class ProcessTarget(Target):
    def __init__(self, command: str, sanitize: bool = False) -> None:
        self._command, self._sanitize = command, sanitize
        self._scratch = Path(tempfile.mkdtemp())
        self._listener = Listener(sanitize, str(self._scratch))
        self._process = self._start()

    def _start(self) -> "subprocess.Popen[str]":
        try:
            return subprocess.Popen(
                shlex.split(self._command),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                bufsize=1,
                env=self._listener.environment,
            )
        except (OSError, ValueError, IndexError) as error:
            raise SetupError(f"cannot start the command {self._command!r}: {error}") from error

    def info(self) -> TargetInfo:
        if self._uses_host_device():
            return TargetInfo("host", "a program built by kernelproof cxx")
        if self._sanitize:
            raise SetupError(
                f"--sanitize cannot check {self._command!r}: it starts no program built by kernelproof cxx"
            )
        return TargetInfo("external", "wherever the process computes")

    def run(self, call: Call) -> Outcome:
        folder = self._scratch / call.case.id
        write_call(folder, call)
        try:
            line = self._ask(folder)
            # No kernel runs after a fault, so any fault came later, and may follow from this.
            if not_run := self._listener.take("not run"):
                self._restart()
                return NotRun(not_run[0].message)
            if faults := self._listener.take("fault"):
                return Misbehaviour(faults[0].symptom, faults[0].message, fatal=True)
            outcome = self._interpret(line, folder, len(call.outputs))
            unchecked = self._listener.take("unchecked")
            if unchecked and isinstance(outcome, Output):
                return NotRun(unchecked[0].message, output=outcome)
            return outcome
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _restart(self) -> None:
        """The program went on without a kernel's results, which must not count against a later case."""
        with contextlib.suppress(BrokenPipeError), self._process:
            self._process.kill()
        self._listener.close()
        self._listener = Listener(self._sanitize, str(self._scratch))
        self._process = self._start()

    def _uses_host_device(self) -> bool:
        """Such a program says so as it starts, which may be from a script. Any other just comes to rest."""
        deadline, idle_polls = time.monotonic() + _START_SECONDS, 0
        while (
            not self._listener.has_heard("start") and idle_polls < _IDLE_POLLS and time.monotonic() < deadline
        ):
            time.sleep(_POLL_SECONDS)
            idle_polls = idle_polls + 1 if self._is_idle() else 0
        return self._listener.has_heard("start")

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
