"""The device, stream and guarded memory on which kernels are tried."""

import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from onnx import TensorProto

from ...core import watchdog
from ...core.case import Call, Case
from ...core.errors import BuildError, SetupError
from ...core.outcomes import Misbehaviour, NotRun, Outcome, Refusal
from .. import sanitizers
from ..kernel_sets import KernelSet
from .buffers import FIRST, Binding, Buffer, Setting, element_bytes, onnx_dtype, stored_bytes, stored_form
from .failure import CheckFailed, require
from .regions import HostRegion, Regions

_CUDA_FAULTS = {
    "ILLEGALADDRESS": "memory fault",
    "MISALIGNEDADDRESS": "misaligned access",
    "ASSERT": "assertion failed",
}


class GuardedDevice:
    def __init__(self, kernels: KernelSet) -> None:
        self.kernels = kernels
        self.package = kernels.package
        self.refusals = (self.package.InvalidInput, self.package.Unsupported)
        device: Any = kernels.device  # Each kind of device has settings of its own.
        self.device = device
        self.device.while_building = watchdog.patience
        self.launched: list[str] = []
        """The entries that the latest `execute` launched."""
        self._on_host = self.device.name == "host"
        sanitized = sanitizers.is_active()
        if sanitized and self._on_host:
            self.device.sanitize = True
        elif sanitized:
            self.device.cupy.cuda.set_allocator(None)
        self._regions = Regions(self.device, sanitized)
        self._buffers: list[Buffer] = []
        self._stream = self.device.new_stream()
        with self._stream:
            self._stream_identity = self._current_stream()

    def attempt(self, check: Callable[[], Outcome]) -> Outcome:
        """Run `check` on our stream, and say what any exception from it means."""
        schedule = self.device.schedule if self._on_host else None
        try:
            with self._stream:
                return check()
        except Exception as error:
            return self._explain(error)
        finally:
            while self._buffers:
                self._buffers.pop().region.release()
            if schedule:
                self.device.schedule = schedule

    def create(self, case: Case) -> Any:
        placement = case.placement
        tuning = self.package.Tuning(placement.max_blocks, placement.wide_indices, placement.path)
        return self.kernels.create(case.node(), case.opset, tuning)

    def bind(self, call: Call, setting: Setting, on_host: Collection[int]) -> Binding:
        placement, inputs, buffers = call.case.placement, list[Any](), {}
        for position, array in enumerate(call.case.inputs):
            if array is None or position in on_host:
                inputs.append(None if array is None else array.copy())
                continue
            dtype, payload = onnx_dtype(array.dtype), stored_form(array)
            offset = placement.input_offset * element_bytes(dtype)
            buffer = buffers[position] = self.buffer(f"input {position}", payload.size, offset, setting, True)
            buffer.fill(setting.input_poison, payload)
            inputs.append(self.tensor(buffer.pointer, array.shape, dtype))
        return Binding(
            call,
            setting,
            inputs,
            buffers,
            *self.output(call.output.shape, onnx_dtype(call.output.dtype), placement.out_offset, setting),
        )

    def output(
        self, shape: tuple[int, ...], dtype: int, offset: int = 0, setting: Setting = FIRST
    ) -> tuple[Any, Buffer]:
        buffer = self.buffer("out", stored_bytes(shape, dtype), offset * element_bytes(dtype), setting)
        buffer.fill(setting.output_poison)
        return self.tensor(buffer.pointer, shape, dtype), buffer

    def buffer(
        self, name: str, nbytes: int, offset: int, setting: Setting, exactly_flush: bool = False
    ) -> Buffer:
        region = self._regions.take(nbytes + offset)
        buffer = Buffer(name, region, region.start_for(nbytes, offset, setting.flush, exactly_flush), nbytes)
        self._buffers.append(buffer)
        return buffer

    def tensor(self, pointer: int, shape: tuple[int, ...], dtype: int) -> Any:
        return self.package.Tensor(self.device, 0 if dtype == TensorProto.STRING else pointer, shape, dtype)

    def schedule(self, setting: Setting, call: Call) -> None:
        """Forward first, then reversed. A third of the cases have the forward run shuffled instead."""
        if self._on_host:
            seed = sum(call.output.shape) + call.case.placement.out_offset
            order = "reversed" if setting is not FIRST else "forward" if seed % 3 else "shuffled"
            self.device.schedule = replace(
                self.device.schedule, order=order, seed=seed, shared_poison=setting.input_poison
            )

    def execute(self, kernel: Any, inputs: list[Any], out: Any) -> Any:
        self.launched = []
        strays = []

        def on_launch(entry: str) -> None:
            self.launched.append(entry)
            if self._current_stream() != self._stream_identity:
                strays.append(entry)

        self.device.on_launch = on_launch
        try:
            result = kernel.execute(list(inputs), out)
        finally:
            self.device.on_launch = None
        if strays:
            raise CheckFailed("wrong stream", f"{strays[0]} was launched on another stream than the caller's")
        require(
            self._current_stream() == self._stream_identity,
            "wrong stream",
            "the call changed the current stream",
        )
        require(
            out is None or result is out,
            "out not returned",
            "execute was given out, but returned another object",
        )
        return result

    def refusal(self, error: Exception, op: str) -> Refusal:
        require(op in str(error), "unclear refusal", f"the refusal does not name {op}: {error}")
        return Refusal(
            "invalid" if isinstance(error, self.package.InvalidInput) else "unsupported", str(error)
        )

    def check_refused_cleanly(self, binding: Binding, error: Exception) -> None:
        if self.launched:
            raise CheckFailed(
                "launch before refusal", f"{self.launched[0]} was launched before the refusal: {error}"
            )
        binding.check_untouched("write before refusal", f"before the refusal: {error}")

    @contextmanager
    def allocations(self) -> Iterator[list[int]]:
        """The sizes of what is allocated inside the block."""
        sizes, allocate = [], self.device.allocate

        def noted(nbytes: int) -> Any:
            sizes.append(nbytes)
            return allocate(nbytes)

        self.device.allocate = noted
        try:
            yield sizes
        finally:
            self.device.allocate = allocate

    def _current_stream(self) -> object:
        return self.device.current_stream if self._on_host else self.device.cupy.cuda.get_current_stream().ptr

    def _explain(self, error: Exception) -> Outcome:
        if isinstance(error, CheckFailed):
            return error.outcome
        if isinstance(error, SetupError):
            raise error
        if isinstance(error, self.package.CompileError):
            raise BuildError(str(error)) from error
        if isinstance(error, self.package.DeviceUnavailable):
            raise SetupError(str(error)) from error
        if isinstance(error, self.package.CannotRunOnHost):
            return NotRun(str(error))
        # By name, since a copy of the kernels has a class of its own, and CuPy may not be installed.
        name = type(error).__name__
        if name == "KernelFault":
            return self._host_fault(error)
        if name in ("CUDARuntimeError", "CUDADriverError"):
            code = str(error).partition(":")[0].replace("_", "").upper()
            symptoms = [symptom for ending, symptom in _CUDA_FAULTS.items() if code.endswith(ending)]
            return Misbehaviour(symptoms[0] if symptoms else "CUDA error", str(error), fatal=True)
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Misbehaviour(f"stray {name}", f"{name}: {error} ({Path(frame.filename).name}:{frame.lineno})")

    def _host_fault(self, fault: Any) -> Misbehaviour:
        near = [
            buffer
            for buffer in self._buffers
            if fault.address
            and isinstance(buffer.region, HostRegion)
            and buffer.region.is_near(fault.address)
        ]
        if near:
            return Misbehaviour(fault.symptom, f"{fault}: {near[0].describe(fault.address)}")
        # A pointer that wild may already have written over the process's own memory.
        return Misbehaviour(fault.symptom, str(fault), fatal=fault.symptom == "memory fault")
