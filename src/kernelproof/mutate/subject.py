"""The kernels under mutation, in a worker process that each mutant is free to wreck."""

import signal
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import cast

from ..core.case import Call
from ..core.outcomes import CaptureScript, Misbehaviour, Outcome
from ..core.watchdog import SANITIZER_SLOWDOWN
from ..run.limits import MEMORY_LIMIT, time_limit
from ..run.workers.worker import RemoteError, Worker, WorkerDied
from ..targets.base import Target, TargetInfo
from ..targets.sanitizers import WorkerLaunch, finding
from .official import OfficialTest
from .service import DoesNotCompile, MutantService
from .snapshot import Snapshot

_IDLE_SECONDS = 600.0


class Subject(Target):
    """A target on the host, with at most one file edited. Its methods may raise `DoesNotCompile`.

    The time limits are those of `check`, since tighter ones would kill mutants that are right but slow.
    They count processor time, so that a busy machine kills none either.
    """

    is_guarded = True

    def __init__(
        self, snapshot: Snapshot, cache_folder: Path, timeout: float, tools: Sequence[WorkerLaunch] = ()
    ) -> None:
        """`tools` are the sanitizers to run under."""
        self._snapshot, self._sanitize = snapshot, bool(tools)
        self._timeout = timeout * (SANITIZER_SLOWDOWN if tools else 1)
        self.spent = 0.0
        """The processor time of the latest call."""
        recipe = MutantService, snapshot.target, snapshot.sources
        self._workers = [
            Worker(*recipe, prefix=launch.prefix, env=launch.env | {"KERNELPROOF_CACHE": str(cache_folder)})
            for launch in tools or [WorkerLaunch("plain")]
        ]

    def edit(self, texts: dict[str, str]) -> None:
        """In place of any earlier edit."""
        for worker in self._workers:
            worker.replace(MutantService, self._snapshot.target, self._snapshot.sources | texts)
            worker.take_log()

    def restart(self) -> None:
        for worker in self._workers:
            worker.stop()
            worker.take_log()

    def info(self) -> TargetInfo:
        return cast(TargetInfo, self._workers[0].call("info"))

    def first_error(self, files: Collection[str]) -> str:
        return cast(str, self._workers[0].call("first_error", files))

    def run(self, call: Call) -> Outcome:
        return self._ask("run_large", call, time_limit(call, self._timeout, self._snapshot.target.is_ours))

    def capture(self, script: CaptureScript) -> Outcome:
        seconds = time_limit(script.final, self._timeout, self._snapshot.target.is_ours)
        return self._ask("capture", script, seconds)

    def run_plainly(self, test: OfficialTest) -> Outcome:
        """One call in ordinary memory, as a test runner without our checks would make it."""
        return self._ask("run_plainly", test, self._timeout)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _ask(self, method: str, request: object, seconds: float) -> Outcome:
        for worker in self._workers:
            outcome = self._ask_worker(worker, method, request, seconds)
            if self._sanitize:
                outcome = finding(worker.take_log()) or outcome
            if isinstance(outcome, Misbehaviour):
                break
        return outcome

    def _ask_worker(self, worker: Worker, method: str, request: object, seconds: float) -> Outcome:
        try:
            answer, self.spent = worker.call(
                "timed", method, request, seconds, seconds=seconds + _IDLE_SECONDS, memory=MEMORY_LIMIT
            )
        except WorkerDied as death:
            return Misbehaviour("hang" if signal.SIGPROF.name in str(death) else death.symptom, str(death))
        except RemoteError as error:
            return Misbehaviour("stray exception", str(error))
        if isinstance(answer, DoesNotCompile):
            raise answer
        return cast(Outcome, answer)
