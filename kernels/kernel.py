"""Kernel objects. A call is planned once, and after that costs a lookup, address checks and the launch."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from onnx import NodeProto

from kernelproof.devices import Device, open_device
from kernelproof.devices.cuda import open_gpu

from .arrays import convert_arguments, dlpack_views
from .fingerprint import fingerprint, gpu_of
from .launchers import launcher_for
from .launchers.base import Launcher
from .planning import UNLIMITED, CallPlan, cannot_read_back, make_plan
from .ready import Latest, ReadyCall, libraries_of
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
        self._follows_gpu = self._chosen_device == "cuda"
        self._ready: dict[Hashable, ReadyCall] = {}
        self._latest = Latest()

    @property
    def device(self) -> Device:
        """For `cuda`, the current GPU."""
        chosen = self._chosen_device
        return open_device(chosen) if isinstance(chosen, str) else chosen

    def execute(self, inputs: Sequence[Any], out: Any = None, workspace: Any = None) -> Any:
        """Launch on the current stream and return the output, which is `out` if that is given.

        Otherwise it is a CuPy array if any input is a CuPy, PyTorch or DLPack array, and else a `Tensor`.
        """
        arguments = (*inputs, out, workspace)
        key, addresses = fingerprint(arguments, False, self._follows_gpu)
        ready = self._ready.get(key)
        return ready.run(addresses, out) if ready else self.call(arguments)[0]

    def workspace_bytes(self, inputs: Sequence[Any], out: Any = None) -> int:
        """The size of the workspace that lets this call take its fastest path. Nothing is launched."""
        arguments, _ = dlpack_views(self._node, (*inputs, out, None))
        with self._device_for(arguments).ordered(*libraries_of(arguments)):
            return self.plan(arguments, may_allocate=True).scratch_bytes

    def capture_support(self) -> CaptureSupport:
        """Whether a call like the latest successful eager one could be captured now."""
        node, latest = self._node, self._latest.plan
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

    # The rest is for the functions and the PyTorch operators, which keep plans under keys of their own.
    # Their `arguments` are the inputs, `out` and the workspace.

    def call(self, given: Sequence[Any], prefers_cupy: bool = False) -> tuple[Any, ReadyCall | None]:
        """The output of any call, and what runs another with its fingerprint, if that needs no planning."""
        arguments, borrowed = dlpack_views(self._node, given)
        device: Any = self._device_for(arguments)
        key, addresses = fingerprint(arguments, prefers_cupy, self._follows_gpu)
        ready = reusable = self._ready.get(key)
        if ready is None:
            with device.ordered(*libraries_of(arguments)):  # Planning may read an input back.
                plan = self.plan(arguments, may_allocate=arguments[-2] is None)
            ready = ReadyCall(plan, arguments, prefers_cupy, self._latest)
            if key and not plan.read_back:
                if len(self._ready) >= _MAX_PLANS:
                    self._ready.clear()
                self._ready[key] = reusable = ready
        result = ready.run(addresses, given[-2])
        if borrowed:
            device.keep_until_done(borrowed)
        return result, reusable

    def plan(self, arguments: Sequence[Any], may_allocate: bool) -> CallPlan:
        """`may_allocate` says whether the caller finds scratch memory, where there is no workspace."""
        device = self._device_for(arguments)
        given = convert_arguments(device, self._launcher, arguments)
        limit = given.workspace.nbytes if given.workspace else UNLIMITED * may_allocate
        return make_plan(self._launcher, device, self._tuning, given, limit, self._latest.plan)

    def share_history(self, other: "Kernel") -> None:
        """From now on the two have one latest eager call."""
        self._latest = other._latest

    def _device_for(self, arguments: Sequence[Any]) -> Device:
        gpus = [gpu for gpu in map(gpu_of, arguments) if gpu is not None] if self._follows_gpu else []
        return open_gpu(gpus[0]) if gpus else self.device


def create(
    node: NodeProto, opset: int, *, device: Device | str | None = None, tuning: Tuning = _FASTEST
) -> Kernel:
    """A kernel for `node`. The device is opened by the first call.

    It is `cuda` unless named, which stands for the GPU of each call's arrays, or else the current one.
    """
    return Kernel(launcher_for(node, opset), device, tuning)
