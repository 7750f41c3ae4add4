"""What the host device reports from a target's process, and what that makes of the target's answers."""

import contextlib
import math
import os
import time
from collections.abc import Callable
from dataclasses import replace

from ...core.errors import SetupError
from ...core.outcomes import Misbehaviour, NotRun, Outcome, Output
from ...devices.host.reports import Listener
from ...targets.base import TargetInfo
from ..workers.worker import Worker, WorkerDied
from .complaints import is_cuda_error, missing_library, wants_gpu
from .environment import StandIn
from .heard import Heard, is_of_nvidias_runtime

_LONGEST_COMPILE = 900.0
"""Seconds. A compile that is killed never reports its end."""
_MOST_NOTES = 10
_SCOPE = (
    "No GPU ran: the target's own host code launched its kernels on the host device, a CPU. That shows "
    "indexing and arithmetic, and not a GPU's compiler, rounding, speed or a missing synchronisation. "
    "Most races show only under --sanitize."
)


class Hearing:
    """It outlives the process, so it hears one that aborts too."""

    def __init__(self, stand_in: StandIn | None, sanitize: bool, seconds: float = math.inf) -> None:
        """Without a stand-in, only programs from `kernelproof cxx` report."""
        self._stand_in, self._sanitize = stand_in, sanitize
        self._listener = Listener(sanitize, each_launch=True, seconds=seconds)
        added = self._listener.environment.items() - os.environ.items()
        self.environment = dict(added) | (stand_in.variables if stand_in else {})
        self._obstacle = stand_in.obstacle if stand_in else ""
        self.has_launched = False
        self.launched: tuple[str, ...] = ()
        """In the last call, whatever its outcome."""
        self.is_spoiled = False
        """Whether the present process has had a fault, or was denied something, which it may remember."""
        self._is_first, self._has_started = True, False
        self._is_cold = True
        """Whether the present process may still be setting CUDA up."""
        self._compile_seconds = 0.0
        self._compiles, self._compiling_since, self._looked = 0, 0.0, 0.0
        self._probes: set[str] = set()
        """What the target asks for once, as it sets CUDA up, and does without."""
        self._lost_at_start = ""
        """Why some of that set-up was not run. It is reported only then, but may be missed by any case."""
        self._notes: dict[str, None] = {}

    def is_compiling(self) -> bool:
        """Now, or at some time since the last look."""
        now, begun = time.monotonic(), len(self._listener.take("building"))
        if begun:
            self._compiling_since = now
        busy = bool(begun or self._compiles) and now - self._compiling_since < _LONGEST_COMPILE
        self._compiles = max(0, self._compiles + begun - len(self._listener.take("built")))
        self._compile_seconds += (now - self._looked) * busy
        self._looked = now
        return busy

    def clock(self) -> float:
        """It stands still during compiles."""
        self.is_compiling()
        return self._looked - self._compile_seconds

    def start(self, worker: Worker, is_command: bool = False) -> None:
        """No case is to blame for what comes meanwhile."""
        self._take()  # The last words of the process before.
        self._compiles, self._is_cold, self.is_spoiled = 0, True, False
        try:
            worker.start()
        except SetupError as error:
            heard = self._take()
            if why := ": ".join(heard.fault or ()) or next(iter(heard.lacks), self._obstacle):
                raise SetupError(f"{error}\nThis may be why: {why}") from None
            raise
        # Waiting takes time, which is spared where the first process did not use the host device.
        is_starting, self._is_first = is_command and (self._is_first or self._has_started), False
        while is_starting:
            compiled = self._compile_seconds
            with contextlib.suppress(WorkerDied):  # The first case will show it.
                worker.call("await_start")
            is_starting = self.is_compiling() or self._compile_seconds > compiled
        heard, self._is_cold = self._take(), True
        if fault := heard.fault:
            raise SetupError(f"the target had a fault before any case: {fault.symptom}: {fault.message}")
        for reason in heard.unchecked:
            self._note(f"Not checked as the target started: {reason}")
        self._note_start(heard)

    def outcome_of(self, attempt: Callable[[], Outcome]) -> Outcome:
        was_cold = self._is_cold
        answer, heard = attempt(), self._take()
        if (
            was_cold
            and isinstance(answer, Output)
            and heard.lacks
            and not (heard.has_lost_work or heard.fault)
        ):
            # What the case itself needs is asked for again. What a late start looks for is not.
            again, then = attempt(), self._take()
            if isinstance(again, Output) and not then.lacks:
                self._probes.update(heard.lacks)
                self._note_start(heard)
                answer, heard = again, then
        self.launched = tuple(heard.launched)
        if heard.fault:
            self.is_spoiled = True
            occasion = answer.occasion if isinstance(answer, Misbehaviour) else ""
            return Misbehaviour(heard.fault.symptom, heard.fault.message + occasion, fatal=True)
        if lack := heard.lacks[0] if heard.lacks else self._lack_in_words(answer):
            self.is_spoiled = True
            return NotRun(lack)
        if isinstance(answer, Output):
            answer = replace(answer, launched=self.launched)
        if heard.unchecked and isinstance(answer, Output):
            return NotRun(heard.unchecked[0], output=answer)
        return answer

    def described(self, own: TargetInfo) -> TargetInfo:
        """From what the target says of itself."""
        says_cuda = own.device in ("cuda", "host")
        if says_cuda and self._obstacle:
            raise self._no_stand_in()
        only_looked = own.device == "cpu" or is_of_nvidias_runtime(self._lost_at_start)
        if not (says_cuda or self.has_launched or (self._has_started and not only_looked)):
            return own
        how = "on the stand-in for the CUDA driver" if self._stand_in else "built by kernelproof cxx"
        detail = f"{own.device_detail if own.device != 'external' else 'a program'}, {how}"
        scope = " ".join(filter(None, [own.scope, _SCOPE, *sorted(self._notes)]))
        return replace(own, device="host", device_detail=detail, scope=scope)

    def require_sanitizer(self, command: str) -> None:
        """On the stand-in, only the end of the run shows whether a kernel was checked."""
        if self._sanitize and not self._has_started and (self._stand_in is None or self._obstacle):
            why = self._obstacle or (
                "it starts no program built by kernelproof cxx. One that uses the CUDA driver needs "
                "--device host"
            )
            raise SetupError(f"--sanitize cannot check {command!r}: {why}")

    def close(self) -> None:
        self._listener.close()

    def _take(self) -> Heard:
        self.is_compiling()
        heard = Heard.of(self._listener.take_all(), self._probes if self._is_cold else ())
        for note in heard.unseen:
            self._note(note)
        self._has_started |= heard.has_records
        self.has_launched |= bool(heard.launched or heard.fault)
        self._is_cold &= not heard.launched
        return heard

    def _lack_in_words(self, answer: Outcome) -> str:
        if self._obstacle and wants_gpu(answer):
            raise self._no_stand_in()
        if self._lost_at_start and not self.launched and is_cuda_error(answer):
            return self._lost_at_start
        for one in (answer, *answer.later) if isinstance(answer, Output) else (answer,):
            if self._stand_in and (words := missing_library(one)):
                return f"it needs a library that the host device lacks: {words}"
        return ""

    def _no_stand_in(self) -> SetupError:
        return SetupError(f"the target uses CUDA, and {self._obstacle}")

    def _note_start(self, heard: Heard) -> None:
        for lack in heard.lacks:
            self._note(
                f"The target was denied something as it started, which may be why a case fails: {lack}"
            )
            if heard.has_lost_work or is_of_nvidias_runtime(lack):
                self._lost_at_start = self._lost_at_start or lack

    def _note(self, text: str) -> None:
        if len(self._notes) < _MOST_NOTES:
            self._notes[f"{text[:1].upper()}{text[1:].removesuffix('.')}."] = None
