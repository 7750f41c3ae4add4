"""The device and stream on which kernels are tried, and what is watched while they run."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from ...core import watchdog
from ...core.case import Call, Case
from ...core.outcomes import Outcome
from ...devices.tensor import Tensor
from .. import sanitizers
from ..kernel_set import KernelSet
from .buffers import FIRST, Setting
from .explain import explain
from .failure import CheckFailed, require
from .memory import Binding, GuardedMemory

_WORKSPACE = "the workspace"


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
        if sanitizers.finds_races() and self._on_host:
            self.device.find_races = True
        elif sanitized and self._on_host:
            self.device.sanitize = True
        elif sanitized:
            self.device.cupy.cuda.set_allocator(None)
        self.memory = GuardedMemory(self.device, sanitized)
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
            return explain(error, self.memory)
        finally:
            self.memory.release()
            if schedule:
                self.device.schedule = schedule

    def create(self, case: Case) -> Any:
        placement = case.placement
        tuning = self.package.Tuning(placement.max_blocks, placement.wide_indices, placement.path)
        return self.kernels.create(case.node(), case.opset, tuning)

    def schedule(self, setting: Setting, call: Call) -> None:
        """Forward first, then reversed. A third of the cases have the forward run shuffled instead."""
        if self._on_host:
            seed = sum(call.outputs[0].shape) + call.case.placement.out_offset
            order = "reversed" if setting is not FIRST else "forward" if seed % 3 else "shuffled"
            self.device.schedule = replace(
                self.device.schedule, order=order, seed=seed, shared_poison=setting.input_poison
            )

    def lend_workspace(self, kernel: Any, binding: Binding, earlier: Binding | None = None) -> None:
        """Exactly as much as the call asks for, or asked for `earlier`, if its case has one."""
        if earlier and earlier.workspace:
            binding.workspace = self.memory.scratch(_WORKSPACE, earlier.workspace.nbytes, binding.setting)
        elif binding.call.case.placement.workspace and _takes_workspace(kernel):
            self.launched = []
            nbytes = kernel.workspace_bytes(list(binding.inputs), _out_of(binding))
            binding.workspace = self.memory.scratch(_WORKSPACE, nbytes, binding.setting)

    def execute(self, kernel: Any, binding: Binding, with_out: bool = True) -> list[Tensor]:
        self.launched = []
        strays, numbers = [], itertools.count()

        def on_launch(entry: str) -> None:
            self.launched.append(entry)
            if self._current_stream() != self._stream_identity:
                strays.append(entry)

        def lend_scratch(nbytes: int) -> Tensor:
            message = f"a call with out allocated {nbytes:,} bytes, where only a workspace may serve"
            require(not (with_out and _takes_workspace(kernel)), "allocation with out", message)
            return self.memory.scratch(f"scratch {next(numbers)}", nbytes, binding.setting)

        out = _out_of(binding) if with_out else None
        more = {"workspace": binding.workspace} if with_out and binding.workspace else {}
        self.device.on_launch, self.device.lend_scratch = on_launch, lend_scratch
        try:
            result = kernel.execute(list(binding.inputs), out, **more)
        finally:
            self.device.on_launch = self.device.lend_scratch = None
        if strays:
            raise CheckFailed("wrong stream", f"{strays[0]} was launched on another stream than the caller's")
        same_stream = self._current_stream() == self._stream_identity
        require(same_stream, "wrong stream", "the call changed the current stream")
        require(
            out is None or result is out,
            "out not returned",
            "execute was given out, but returned another object",
        )
        return list(result) if isinstance(result, tuple) else [result]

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


def _takes_workspace(kernel: Any) -> bool:
    """A package's `create` may wrap its `Kernel` in an object that does not."""
    return hasattr(kernel, "workspace_bytes")


def _out_of(binding: Binding) -> Tensor | tuple[Tensor, ...]:
    return binding.outs[0] if len(binding.outs) == 1 else tuple(binding.outs)
