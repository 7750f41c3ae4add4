"""A target in a worker process. Whatever happens there comes back as an outcome."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from ..core.case import Call
from ..core.errors import require_disk_space
from ..core.outcomes import CaptureScript, Misbehaviour, NotRun, Outcome, Output
from ..core.watchdog import SANITIZER_SLOWDOWN
from ..targets.base import Target, TargetInfo
from ..targets.spec import TargetSpec
from .limits import is_giant, lack_of_memory, memory_limit, time_limit
from .right_of_way import RightOfWay
from .stand_in.environment import built_stand_in, gets_stand_in
from .stand_in.hearing import Hearing
from .workers.log import last_words
from .workers.worker import RemoteError, Worker, WorkerDied

_LOST_SECONDS = 30.0
_LOST_SECONDS_WITHOUT_ANSWER = 3.0
_MODULES = {"ort": "ort", "ort-plugin": "ort_plugin", "exec": "process"}


def open_target(spec: TargetSpec, device: str, environment: Mapping[str, str] | None = None) -> Target:
    """Runs in the worker. Each kind imports only what it needs. `environment` is for a command."""
    if spec.uses_device:
        from ..targets.guarded import open_guarded_target

        return open_guarded_target(spec, device)
    if spec.kind == "ort":
        from ..targets.ort import OrtTarget

        return OrtTarget(spec.argument)
    if spec.kind == "ort-plugin":
        from ..targets.ort_plugin import PluginTarget

        return PluginTarget(spec.argument, device)
    if spec.kind == "exec":
        from ..targets.process import ProcessTarget

        return ProcessTarget(spec.argument, environment)
    from ..targets.python import BackendTarget, FunctionTarget

    return BackendTarget(spec.argument, device) if spec.kind == "backend" else FunctionTarget(spec.argument)


def _most_telling(answers: Iterator[Outcome]) -> Outcome:
    """The first tool's fault, unless the second names a race behind it. With no fault, the last answer."""
    outcome = next(answers)
    if not isinstance(outcome, Misbehaviour):
        last = next(answers, outcome)
        return (
            replace(last, output=outcome)
            if isinstance(last, NotRun) and isinstance(outcome, Output)
            else last
        )
    if outcome.fatal or outcome.symptom.startswith("sanitizer"):
        return outcome
    further = next(answers, outcome)
    return further if isinstance(further, Misbehaviour) and further.symptom.endswith(" race") else outcome


@dataclass
class _Losses:
    """What one operator's crashes and hangs have cost."""

    answers: int = 0
    deaths: int = 0
    seconds: float = 0.0


class RemoteTarget(Target):
    def __init__(
        self,
        spec: TargetSpec,
        device: str,
        seconds: float,
        sanitize: bool = False,
        asks_for_cuda: bool = False,
    ) -> None:
        """With `asks_for_cuda`, a backend is asked for that device on the host too."""
        self.spec = spec
        self.prepares_models, self.is_guarded = spec.prepares_models, spec.uses_device
        self.may_capture = spec.may_capture
        self.gives_up = True
        """Whether to stop running an operator whose crashes and hangs have cost too much time."""
        self.life, self.is_fresh = 0, True
        """How many processes have ended, and whether the present one has yet to run a case."""
        self.right_of_way: RightOfWay | None = None
        self._sanitize = sanitize
        stand_in = built_stand_in() if gets_stand_in(spec, device) else None
        self._hearing = hearing = (
            Hearing(stand_in, sanitize, seconds) if stand_in or spec.kind == "exec" else None
        )
        self._clock = hearing.clock if hearing else time.monotonic
        self._launched: defaultdict[str, set[str]] = defaultdict(set)
        self._own_info: TargetInfo | None = None
        self._arguments: tuple[object, ...] = ("cuda" if asks_for_cuda else device,)
        self._limit = seconds * (SANITIZER_SLOWDOWN if sanitize else 1)
        self._slowest, self._has_hung = 0.0, False
        self._losses: defaultdict[str, _Losses] = defaultdict(_Losses)
        self._other_losses = self._losses.copy()
        module = "guarded" if spec.uses_device else _MODULES.get(spec.kind, "python")
        preload = [f"kernelproof.targets.{module}"]
        if sanitize and spec.uses_device:
            from ..targets.sanitizers import worker_launches

            self._workers = [
                Worker(open_target, spec, device, preload=preload, prefix=launch.prefix, env=launch.env)
                for launch in worker_launches(device)
            ]
        elif hearing is None:
            self._workers = [Worker(open_target, spec, device, preload=preload)]
        else:
            env, busy = hearing.environment, hearing.is_compiling
            if spec.kind == "exec":  # Only the command needs it, so its worker can still be a fork.
                self._arguments, env = (device, env), {}
            self._workers = [
                Worker(open_target, spec, *self._arguments, preload=preload, env=env, is_excused=busy)
            ]

    @property
    def has_launched(self) -> bool:
        """Whether its own host code has run a kernel on the host device."""
        return self._hearing is not None and self._hearing.has_launched

    def take_launched(self, op: str) -> set[str]:
        """The kernels that its own host code has run for `op` since the last time, in failed calls too."""
        return self._launched.pop(op, set())

    def retarget(self, spec: TargetSpec) -> None:
        """Go on with another target of the same kind."""
        self.spec = spec
        self._losses.clear()
        self._own_info = None
        for worker in self._workers:
            worker.replace(open_target, spec, *self._arguments)

    def info(self) -> TargetInfo:
        """It changes if the target starts CUDA late, and as the host device finds what it cannot see."""
        if self._own_info is None:
            self._start()
            self._own_info = self._workers[0].call("info")
            if self._hearing:
                self._hearing.require_sanitizer(self.spec.argument)
        return self._hearing.described(self._own_info) if self._hearing else self._own_info

    def build(self, op: str, part: int, parts: int) -> None:
        self._start()
        self._workers[0].call("build", op, part, parts)

    def run(self, call: Call) -> Outcome:
        return self._ask("run_large", call, call)

    def reject(self, call: Call) -> Outcome:
        return self._ask("reject", call, call)

    def capture(self, script: CaptureScript) -> Outcome:
        return self._ask("capture", script, script.final)

    def restart(self) -> None:
        if not self.is_fresh:
            for worker in self._workers:
                worker.stop()
            self.life, self.is_fresh = self.life + 1, True

    @contextlib.contextmanager
    def persisting(self) -> Iterator[None]:
        """Run even an operator that was given up on, and count no death against it."""
        before, self.gives_up = self.gives_up, False
        try:
            yield
        finally:
            self.gives_up = before

    @contextlib.contextmanager
    def on_own_account(self) -> Iterator[None]:
        """Deaths in such blocks lead to giving up only in such blocks."""
        self._losses, self._other_losses = self._other_losses, self._losses
        try:
            yield
        finally:
            self._losses, self._other_losses = self._other_losses, self._losses

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        if self._hearing:
            self._hearing.close()

    def _start(self) -> None:
        """Where the host device reports, a start is kept apart from the first case."""
        if self._hearing and not self._workers[0].is_running:
            self._hearing.start(self._workers[0], is_command=self.spec.kind == "exec")

    def _ask(self, method: str, request: object, call: Call) -> Outcome:
        losses = self._losses[call.case.op]
        if self.gives_up and self._is_hopeless(losses):
            return NotRun(
                "given up, since crashes or hangs on this operator had cost too much time", gave_up=True
            )
        if shortage := lack_of_memory(call):
            return NotRun(shortage)
        # After one hang, more are likely: wait only several times as long as any answer has taken.
        seconds = min(self._limit, max(2.0, 10 * self._slowest)) if self._has_hung else self._limit
        seconds = time_limit(call, seconds, self.spec.is_ours)
        with self.right_of_way.turn() if self.right_of_way else contextlib.nullcontext() as claim:

            def attempt() -> Outcome:
                self.is_fresh = False
                return _most_telling(
                    self._ask_worker(worker, method, request, seconds, memory_limit(call), claim)
                    for worker in self._workers
                )

            started = self._clock()
            outcome = self._heard(self._hearing, call.case.op, attempt) if self._hearing else attempt()
        if isinstance(outcome, Misbehaviour) and outcome.symptom == "exhausted memory" and is_giant(call):
            return NotRun(
                f"the device has no room for {call.nbytes / 2**30:.0f} GiB of tensors: {outcome.message}"
            )
        spent = self._clock() - started
        if isinstance(outcome, Misbehaviour) and outcome.fatal:
            losses.deaths += self.gives_up
            losses.seconds += spent * self.gives_up
            self._has_hung |= outcome.symptom == "hang"
        else:
            losses.answers += 1
            self._slowest = max(self._slowest, spent / time_limit(call, 1, self.spec.is_ours))
        return outcome

    def _heard(self, hearing: Hearing, op: str, attempt: Callable[[], Outcome]) -> Outcome:
        self._start()
        outcome = hearing.outcome_of(attempt)
        self._launched[op].update(hearing.launched)
        if hearing.is_spoiled:
            self.restart()
        return outcome

    def _is_hopeless(self, losses: _Losses) -> bool:
        if losses.answers:
            return losses.deaths >= 5 and losses.seconds > _LOST_SECONDS
        others_answered = any(other.answers for other in self._losses.values())
        patience = 5 if others_answered or len(self._losses) == 1 else 2
        return losses.deaths >= patience and losses.seconds > _LOST_SECONDS_WITHOUT_ANSWER

    def _ask_worker(
        self,
        worker: Worker,
        method: str,
        request: object,
        seconds: float,
        memory: int,
        when_late: Callable[[], None] | None,
    ) -> Outcome:
        outcome: Outcome
        try:
            outcome = worker.call(method, request, seconds=seconds, memory=memory, when_late=when_late)
        except WorkerDied as death:
            outcome = Misbehaviour(death.symptom, f"the target's process: {death}", fatal=True)
        except RemoteError as error:
            outcome = Misbehaviour("stray exception", str(error), fatal=True)
        if isinstance(outcome, Misbehaviour) and outcome.fatal:
            self.restart()
        log = worker.take_log()
        if isinstance(outcome, Misbehaviour):
            require_disk_space(outcome.message + log)
        if log and self._sanitize and self.spec.uses_device:
            from ..targets.sanitizers import finding

            if found := finding(log):
                return found
        if log and isinstance(outcome, Misbehaviour) and outcome.fatal:
            return replace(outcome, message=f"{outcome.message}\n{last_words(log)}")
        return outcome
