"""The kernels under mutation, inside their worker. Programs are built from the sources given here."""

import contextlib
import os
import signal
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..core.dtypes import STRING
from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour, NotRun, Outcome, Output
from ..devices import Program, host, open_device
from ..devices.errors import CannotRunOnHost, CompileError, DeviceUnavailable
from ..devices.host.modules import ModuleSource
from ..devices.source import laid_out
from ..devices.tensor import ONNX_DTYPES
from ..targets.base import Target, TargetInfo
from ..targets.guarded import open_guarded_target
from ..targets.kernel_set import KernelSet
from ..targets.loading import load_kernel_set
from ..targets.spec import TargetSpec
from .official import OfficialTest

_LONGEST_TIMER = 1e8
"""`--timeout` may be infinite, and a timer may not."""


class DoesNotCompile(Exception):
    pass


def _host_device() -> Any:
    try:
        return open_device("host")
    except DeviceUnavailable as error:
        raise SetupError(str(error)) from error


class MutantService:
    def __init__(self, spec: TargetSpec, sources: Mapping[str, str]) -> None:
        self._spec, self._sources = spec, sources
        self._folders = contextlib.ExitStack()
        self._root: Path | None = None
        self._from_sources: Callable[[Program], Program] = cache(self._relocated)
        self._device = _host_device()
        build = self._device.function
        self._device.function = lambda program, entry: build(self._from_sources(program), entry)

    @cached_property
    def _kernels(self) -> KernelSet:
        return load_kernel_set(self._spec, "host")

    @cached_property
    def _target(self) -> Target:
        return open_guarded_target(self._spec, "host")

    def info(self) -> TargetInfo:
        return self._target.info()

    def first_error(self, files: Collection[str]) -> str:
        """Of all entries of these `.cu` files."""
        whole: dict[object, Program] = {}
        for program in (one for one in self._kernels.programs() if one.label in files):
            earlier = whole.get(key := (program.label, program.defines, program.search_path), program)
            whole[key] = replace(program, entries=(*dict.fromkeys(earlier.entries + program.entries),))
        sources = (ModuleSource(self._device.compiler, self._relocated(one)) for one in whole.values())
        return next(filter(None, (source.first_error() for source in sources)), "")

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
        except (SetupError, CompileError, host.KernelFault) as error:
            if isinstance(error.__cause__ or error, CompileError):
                return DoesNotCompile(str(error))
            if isinstance(error.__cause__, DeviceUnavailable):
                raise
            # Such as for an argument that no longer fits its parameter, which would end `check` too.
            return Misbehaviour("stops the run" if isinstance(error, SetupError) else "crash", str(error))
        return outcome

    def run_plainly(self, test: OfficialTest) -> Outcome:
        """With no guards, a stray write lands in this process's heap, and then anything may be raised."""
        device, case = self._plain_device, test.case
        if any(array is not None and array.dtype == STRING for array in (*case.inputs, *test.expected)):
            return NotRun("strings cannot lie on a device")
        try:
            inputs = [None if array is None else device.upload(array) for array in case.inputs]
            outs = tuple(device.empty(array.shape, ONNX_DTYPES[array.dtype]) for array in test.expected)
            self._kernels.create(case.node(), case.opset).execute(inputs, outs[0] if len(outs) == 1 else outs)
            return Output(tuple(map(device.download, outs)))
        except (self._kernels.package.Unsupported, CannotRunOnHost) as error:
            return NotRun(str(error))
        except Exception as error:
            return Misbehaviour("crash", repr(error))

    @cached_property
    def _plain_device(self) -> Any:
        """ONNX's cases launch only a few entries, so those are built one by one."""
        build = self._device.function
        self._device.function = cache(lambda program, entry: build(replace(program, entries=(entry,)), entry))
        return self._device

    def _relocated(self, program: Program) -> Program:
        home = program.include_dir
        if home is None or program.label not in self._sources:
            return program
        root = self._root = self._root or self._folders.enter_context(laid_out(program, self._sources))
        folders = (Path(os.path.normpath(root / os.path.relpath(one, home))) for one in program.search_path)
        return replace(program, text=self._sources[program.label], include_dir=root, search_path=(*folders,))
