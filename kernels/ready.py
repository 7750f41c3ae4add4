"""The warm path: a planned call needs its addresses checked, a stream, perhaps memory, and the launch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kernelproof.devices.tensor import NUMPY_DTYPES, Tensor, storage_bytes

from .arrays import CUPY_DTYPES
from .fingerprint import CUPY, TORCH, kind_of
from .planning import CallPlan, too_large


@dataclass(slots=True)
class Latest:
    """A kernel's latest successful eager call."""

    plan: CallPlan | None = None


class ReadyCall:
    """A plan, and whose arrays it was made for. The arguments are the inputs, `out` and the workspace."""

    def __init__(self, plan: CallPlan, arguments: Sequence[Any], prefers_cupy: bool, latest: Latest) -> None:
        self._plan, self._device, self._latest = plan, plan.device, latest
        self._out_position = len(arguments) - 2
        self._has_own, self._has_torch = libraries_of(arguments)
        self._lone_stream = plan.device.lone_stream
        self._checked: list[int] = []
        self._needs_scratch = bool(plan.scratch_bytes) and arguments[-1] is None
        wants_cupy = prefers_cupy or any(kind_of(given) in (CUPY, TORCH) for given in arguments)
        self._gives_cupy = wants_cupy and plan.device.name == "cuda" and plan.dtype in CUPY_DTYPES
        self._numpy_dtype, self._nbytes = NUMPY_DTYPES[plan.dtype], storage_bytes(plan.shape, plan.dtype)

    def run(self, addresses: list[int], out: Any, stream: int | None = None) -> Any:
        plan, launches = self._plan, self._plan.launches
        if addresses != self._checked:
            plan.check_addresses(addresses)
            self._checked = addresses.copy()
        if stream is None and (stream := self._lone_stream(self._has_own, self._has_torch)) is None:
            with self._device.ordered(self._has_own, self._has_torch) as stream:
                return self.run(addresses, out, stream)
        if out is None:
            out, addresses[self._out_position] = self._new_output(stream)
        if self._needs_scratch:
            try:
                scratch = (self._device.lend_scratch or self._device.allocate)(plan.scratch_bytes)
                addresses[self._out_position + 1] = scratch.pointer
            except MemoryError:
                launches = plan.without_scratch()
        launches.launch(addresses, stream)
        if plan is not self._latest.plan and not self._device.is_capturing():
            self._latest.plan = plan
        return out

    def _new_output(self, stream: int) -> tuple[Any, int]:
        plan = self._plan
        device: Any = self._device
        try:
            if self._gives_cupy:
                memory = device.cupy_memory(self._nbytes, stream)
                return device.cupy.ndarray(plan.shape, self._numpy_dtype, memory), memory.ptr
            tensor = device.empty(plan.shape, plan.dtype)
            return tensor, tensor.pointer
        except MemoryError as error:
            raise too_large(plan.node, device, plan.shape, plan.dtype) from error


def libraries_of(arguments: Sequence[Any]) -> tuple[bool, bool]:
    """Whether a call has arrays of the device's own, as a new output is, and whether it has PyTorch's."""
    has_own = any(kind_of(given) == CUPY or isinstance(given, Tensor) for given in arguments)
    return has_own or arguments[-2] is None, any(kind_of(given) == TORCH for given in arguments)
