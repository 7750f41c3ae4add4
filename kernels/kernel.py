"""Kernel objects. A call is planned once, and after that costs a lookup, address checks and the launch."""

from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from onnx import NodeProto

from kernelproof.devices import Device, open_device
from kernelproof.devices.tensor import Tensor

from .arrays import convert_arguments, to_cupy
from .fingerprint import fingerprint
from .launchers import launcher_for
from .launchers.base import Launcher
from .planning import UNLIMITED, CallPlan, cannot_read_back, make_plan, too_large
from .tuning import Tuning

_MAX_PLANS = 256
_FASTEST = Tuning()


@dataclass(frozen=True)
class CaptureSupport:
    supported: bool
    reason: str = ""
    """Why not, or on what condition."""

    def __bool__(self) -> bool:
        return self.supported


class Kernel:
    """Runs one node. It may be shared between threads."""

    def __init__(self, launcher: Launcher, device: Device | str | None, tuning: Tuning) -> None:
        self._launcher = launcher
        self._node = launcher.node
        self._chosen_device = device or "cuda"
        self._tuning = tuning
        self._plans: dict[Hashable, CallPlan] = {}
        self._latest: CallPlan | None = None

    @cached_property
    def device(self) -> Device:
        chosen = self._chosen_device
        return open_device(chosen) if isinstance(chosen, str) else chosen

    @cached_property
    def _cupy(self) -> Any:
        return getattr(self.device, "cupy", None)

    def execute(self, inputs: Sequence[Any], out: Any = None, workspace: Any = None) -> Any:
        """Launch on the current stream and return the output, which is `out` if that is given.

        Otherwise it is a CuPy array if any input is a CuPy, PyTorch or DLPack array, and else a `Tensor`.
        """
        arguments = [*inputs, out, workspace]
        key, addresses, stream = fingerprint(arguments, self._cupy)
        if stream is None:
            fresh = self._run(arguments, key, addresses)
        else:
            with stream:
                fresh = self._run(arguments, key, addresses)
        if fresh is None:
            return out
        has_arrays = any(
            hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray) for given in arguments
        )
        return to_cupy(fresh) if has_arrays else fresh

    def workspace_bytes(self, inputs: Sequence[Any], out: Any = None) -> int:
        """The size of the workspace that lets this call take its fastest path. Nothing is launched."""
        arguments = [*inputs, out]
        _, _, stream = fingerprint(arguments, self._cupy)
        with stream or nullcontext():
            given = convert_arguments(self.device, self._launcher, arguments[:-1], arguments[-1], None)
            plan = make_plan(self._launcher, self.device, self._tuning, given, UNLIMITED, self._latest)
        return plan.scratch_bytes

    def capture_support(self) -> CaptureSupport:
        """Whether a call like the latest successful eager one could be captured now."""
        node, latest = self._node, self._latest
        names = [
            name for position, name in enumerate(node.input_names) if position in self._launcher.shape_inputs
        ]
        if not names or (latest and not latest.read_back):
            return CaptureSupport(True)
        if latest is None:
            return CaptureSupport(
                False, f"{node.op} has not run yet, and capture depends on where {names[0]} lies"
            )
        if self._launcher.captures_when_warm:
            return CaptureSupport(
                True, f"{node.op} needs out, and the dtypes and shapes of its latest eager call"
            )
        return CaptureSupport(False, cannot_read_back(node, latest.read_back))

    def _run(self, arguments: list[Any], key: Hashable, addresses: list[int]) -> Tensor | None:
        """Returns the output if it had to be allocated."""
        plan = self._plans.get(key) or self._plan(arguments, key)
        self._check_addresses(plan, addresses)
        fresh = scratch = None
        if arguments[-2] is None:
            try:
                fresh = self.device.empty(plan.shape, plan.dtype)
            except MemoryError as error:
                raise too_large(self._node, self.device, plan.shape, plan.dtype) from error
            addresses[-2] = fresh.pointer
        if not plan.scratch_bytes:
            addresses.pop()
        elif arguments[-1] is None:
            scratch = self.device.scratch(plan.scratch_bytes)
            addresses[-1] = scratch.pointer
        plan.launches.launch(addresses)
        if plan is not self._latest and not self.device.is_capturing():
            self._latest = plan
        return fresh

    def _plan(self, arguments: list[Any], key: Hashable) -> CallPlan:
        given = convert_arguments(self.device, self._launcher, arguments[:-2], *arguments[-2:])
        limit = given.workspace.nbytes if given.workspace else 0 if given.out else UNLIMITED
        plan = make_plan(self._launcher, self.device, self._tuning, given, limit, self._latest)
        if not plan.read_back:
            if len(self._plans) >= _MAX_PLANS:
                self._plans.clear()
            self._plans[key] = plan
        return plan

    def _check_addresses(self, plan: CallPlan, addresses: list[int]) -> None:
        for written, other in plan.apart:
            distance = addresses[other.position] - addresses[written.position]
            if written.begin - other.end < distance < written.end - other.begin:
                raise self._node.invalid(f"{written.name} must not overlap {other.name}")
        for position, name, _, _, alignment in plan.extents:
            if addresses[position] % alignment:
                unit = f"{alignment} bytes" if name == "workspace" else "its element size"
                raise self._node.unsupported(f"{name} must be aligned to {unit}")


def create(
    node: NodeProto, opset: int, *, device: Device | str | None = None, tuning: Tuning = _FASTEST
) -> Kernel:
    """A kernel for `node`. The device, `cuda` unless named, is opened by the first call."""
    return Kernel(launcher_for(node, opset), device, tuning)
