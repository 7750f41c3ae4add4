"""What the host device reports from a target's process, and what that makes of the target's answers."""

import contextlib
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...core.errors import SetupError
from ...core.outcomes import Misbehaviour, NotRun, Outcome, Output
from ...devices.host.reports import Listener, Report
from ...targets.base import TargetInfo
from ..workers.worker import Worker, WorkerDied
from .complaints import missing_library, wants_gpu
from .environment import StandIn

_LONGEST_COMPILE = 900.0
"""Seconds. A compile that is killed never reports its end."""
_MOST_NOTES = 10
_SCOPE = (
    "No GPU ran: the target's own host code launched its kernels on the host device, a CPU. That shows "
    "indexing and arithmetic, and not a GPU's compiler, rounding, speed or a missing synchronisation. "
    "Most races show only under --sanitize."
)


@dataclass(frozen=True)
class Heard:
    """During one call."""

    launched: tuple[str, ...]
    fault: Report | None
    """Unless something was lacking before it, from which it may follow."""
    not_run: list[str]
    unsupported: list[str]
    unchecked: list[str]

    @property
    def lack(self) -> str:
        reasons = self.not_run + [f"the host device does not support {what}" for what in self.unsupported]
        return reasons[0] if reasons else ""


class Hearing:
    """It outlives the process, so it hears one that aborts too."""

    def __init__(self, stand_in: StandIn | None, sanitize: bool) -> None:
        """Without a stand-in, only programs from `kernelproof cxx` report."""
        self._stand_in, self._sanitize = stand_in, sanitize
        self._listener = Listener(sanitize, each_launch=True)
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
            why = f"{heard.fault.symptom}: {heard.fault.message}" if heard.fault else heard.lack
            if why := why or self._obstacle:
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
        for reason in heard.not_run:
            self._note(f"Not run as the target started, which may be why a case fails: {reason}")
        for reason in heard.unchecked:
            self._note(f"Not checked as the target started: {reason}")
        self._note_unmet(heard.unsupported)

    def outcome_of(self, attempt: Callable[[], Outcome]) -> Outcome:
        was_cold = self._is_cold
        answer, heard = attempt(), self._take()
        if (
            was_cold
            and isinstance(answer, Output)
            and heard.unsupported
            and not (heard.not_run or heard.fault)
        ):
            # What the case itself needs is asked for again. What a late start looks for is not.
            again, then = attempt(), self._take()
            if isinstance(again, Output) and not then.lack:
                self._probes.update(heard.unsupported)
                self._note_unmet(heard.unsupported)
                answer, heard = again, then
        self.launched = heard.launched
        if heard.fault:
            self.is_spoiled = True
            return Misbehaviour(*heard.fault, fatal=True)
        if lack := heard.lack or self._lack_in_words(answer):
            self.is_spoiled = True
            return NotRun(lack)
        if isinstance(answer, Output):
            answer = replace(answer, launched=heard.launched)
        if heard.unchecked and isinstance(answer, Output):
            return NotRun(heard.unchecked[0], output=answer)
        return answer

    def described(self, own: TargetInfo) -> TargetInfo:
        """From what the target says of itself. One that chose the CPU may have only looked for a GPU."""
        says_cuda = own.device in ("cuda", "host")
        if says_cuda and self._obstacle:
            raise self._no_stand_in()
        if not (says_cuda or self.has_launched or (self._has_started and own.device != "cpu")):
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
        found: dict[str, list[Report]] = {}
        probes = self._probes.copy() if self._is_cold else set()
        for kind, report in self._listener.take_all():
            if kind == "unsupported" and report.message in probes:
                probes.remove(report.message)
            elif kind != "fault" or not found.keys() & {"not run", "unsupported"}:
                found.setdefault(kind, []).append(report)

        def messages(kind: str) -> list[str]:
            return list(dict.fromkeys(report.message for report in found.get(kind, ())))

        for note in messages("unseen"):
            self._note(note)
        self._has_started |= bool(found)
        self.has_launched |= bool(found.keys() & {"kernel", "fault"})
        self._is_cold &= "kernel" not in found
        launched, fault = tuple(filter(None, messages("kernel"))), next(iter(found.get("fault", ())), None)
        return Heard(launched, fault, messages("not run"), messages("unsupported"), messages("unchecked"))

    def _lack_in_words(self, answer: Outcome) -> str:
        if self._obstacle and wants_gpu(answer):
            raise self._no_stand_in()
        for one in (answer, *answer.later) if isinstance(answer, Output) else (answer,):
            if self._stand_in and (words := missing_library(one)):
                return f"it needs a library that the host device lacks: {words}"
        return ""

    def _no_stand_in(self) -> SetupError:
        return SetupError(f"the target uses CUDA, and {self._obstacle}")

    def _note_unmet(self, unsupported: list[str]) -> None:
        for what in unsupported:
            self._note(f"As it started, the target asked for {what}, which the host device does not support")

    def _note(self, text: str) -> None:
        if len(self._notes) < _MOST_NOTES:
            self._notes[f"{text[:1].upper()}{text[1:].removesuffix('.')}."] = None
