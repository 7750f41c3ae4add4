"""The kernels under mutation, in a worker process that each mutant is free to wreck."""

import signal
import tempfile
import time
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

from ..core.case import Call, Case
from ..core.errors import SetupError
from ..core.outcomes import CaptureScript, Misbehaviour, Outcome, Output
from ..devices import Program, host
from ..devices.errors import CompileError
from ..devices.host.source import entry_table, translate
from ..run.limits import MEMORY_LIMIT, time_limit
from ..run.workers.worker import Worker, WorkerDied
from ..targets.base import Target, TargetInfo
from ..targets.guarded import PackageTarget
from ..targets.loading import load_kernel_set
from ..targets.spec import TargetSpec
from .snapshot import cuda_sources

_IDLE_SECONDS = 600.0
_LONGEST_TIMER = 1e8
"""`--timeout` may be infinite, and a timer may not."""


class DoesNotCompile(Exception):
    pass


@dataclass(frozen=True)
class Unit:
    """What the host builds at one go."""

    op: str
    file: str
    entries: tuple[str, ...]


class _Service:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kernels = load_kernel_set(TargetSpec("kernels", str(folder)), "host")

    @cached_property
    def _target(self) -> PackageTarget:
        return PackageTarget(self._kernels)

    def info(self) -> TargetInfo:
        return self._target.info()

    def units(self, ops: list[str]) -> list[Unit]:
        return [
            Unit(op, program.label, program.entries) for op in ops for program in self._kernels.programs(op)
        ]

    def compile_error(self, files: set[str]) -> str:
        """Instantiates every entry of the files without generating code, which is most of a build."""
        programs = self._kernels.programs()
        with tempfile.TemporaryDirectory() as folder:
            for name, source in cuda_sources(self._folder).items():
                entries = tuple(entry for one in programs if one.label == name for entry in one.entries)
                table = entry_table(Program(name, source, entries)) if name in files else ""
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_text(translate(name, source) + table, "utf-8")
            answer = cast(host.HostDevice, self._kernels.device).compiler.run(
                *("-std=c++17", "-fsyntax-only", "-w", "-Wno-narrowing", "-Wfatal-errors", "-x", "c++"),
                *(f"-I{Path(host.__file__).parent / 'include'}", "-include", "kp/cuda.h", *sorted(files)),
                folder=folder,
            )
        errors = [line for line in answer.stderr.splitlines() if "error: " in line]
        if answer.returncode and not errors:
            raise SetupError(
                f"the C++ compiler ended with status {answer.returncode}: {answer.stderr[-500:]}"
            )
        return errors[0] if answer.returncode else ""

    def timed(self, method: str, request: object, seconds: float) -> tuple[Outcome | DoesNotCompile, float]:
        """The answer, and the processor time that it took."""
        started = time.process_time()
        # The timer's signal ends the process. It does not count the time of the compiler, a child.
        signal.setitimer(signal.ITIMER_PROF, min(seconds, _LONGEST_TIMER))
        try:
            return self._answer(method, request), time.process_time() - started
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def _answer(self, method: str, request: object) -> Outcome | DoesNotCompile:
        try:
            outcome: Outcome = getattr(self if method == "run_plainly" else self._target, method)(request)
        except Exception as error:
            if isinstance(error.__cause__ or error, CompileError):
                return DoesNotCompile(str(error))
            if not isinstance(error, host.KernelFault):
                raise
            return Misbehaviour("crash", str(error))
        return outcome

    def run_plainly(self, case: Case) -> Outcome:
        """With no guards, a stray write lands in this process's heap, and then anything may be raised."""
        device = self._plain_device
        try:
            inputs = [None if array is None else device.upload(array) for array in case.inputs]
            result = self._kernels.create(case.node(), case.opset).execute(inputs)
            return Output(tuple(map(device.download, result if isinstance(result, tuple) else [result])))
        except Exception as error:
            return Misbehaviour("crash", repr(error))

    @cached_property
    def _plain_device(self) -> Any:
        """ONNX's cases launch only a few entries, so those are built one by one."""
        device: Any = self._kernels.device
        build = device.function
        device.function = cache(lambda program, entry: build(replace(program, entries=(entry,)), entry))
        return device


class Subject(Target):
    """The target `kernels:DIR` on the host. Its methods may raise `DoesNotCompile`.

    The time limits are those of `check`, since tighter ones would kill mutants that are right but slow.
    They count processor time, so that a busy machine kills none either.
    """

    is_guarded = True

    def __init__(self, folder: Path, cache_folder: Path, timeout: float) -> None:
        self._timeout = timeout
        self.spent = 0.0
        """The processor time of the latest call."""
        self._worker = Worker(_Service, folder, env={"KERNELPROOF_CACHE": str(cache_folder)})

    def restart(self) -> None:
        """Read the folder anew, in a process that nothing has run in."""
        self._worker.stop()
        self._worker.take_log()

    def info(self) -> TargetInfo:
        return cast(TargetInfo, self._worker.call("info"))

    def units(self, ops: list[str]) -> list[Unit]:
        return cast(list[Unit], self._worker.call("units", ops))

    def check_compiles(self, files: set[str]) -> None:
        if error := self._worker.call("compile_error", files):
            raise DoesNotCompile(error)

    def run(self, call: Call) -> Outcome:
        return self._ask("run_large", call, time_limit(call, self._timeout, ours=True))

    def capture(self, script: CaptureScript) -> Outcome:
        return self._ask("capture", script, time_limit(script.final, self._timeout, ours=True))

    def run_plainly(self, case: Case) -> Outcome:
        """One launch in ordinary memory, as a test runner without our checks would make it."""
        return self._ask("run_plainly", case, self._timeout)

    def close(self) -> None:
        self._worker.close()

    def _ask(self, method: str, request: object, seconds: float) -> Outcome:
        try:
            answer, self.spent = self._worker.call(
                "timed", method, request, seconds, seconds=seconds + _IDLE_SECONDS, memory=MEMORY_LIMIT
            )
        except WorkerDied as death:
            return Misbehaviour("hang" if signal.SIGPROF.name in str(death) else death.symptom, str(death))
        if isinstance(answer, DoesNotCompile):
            raise answer
        return cast(Outcome, answer)
