"""The implementations that are timed, behind one interface."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Protocol

from ..core.case import Case
from ..core.errors import SetupError
from ..devices.errors import CannotRunOnHost, CaptureError, CompileError
from ..kernels import Device, DeviceUnavailable, open_device
from ..targets.git import checked_out
from ..targets.loading import load_kernel_set
from ..targets.rules import WrongOutput
from ..targets.spec import TargetSpec
from .buffers import Buffers, TimedCall
from .derived import device_inputs
from .results import TORCH_COMPILED, TORCH_EAGER, Timing
from .timing import Recording, record
from .torch_peer import TorchCalls, import_torch


class Contender(Protocol):
    @property
    def label(self) -> str: ...

    def time(self, buffers: TimedCall) -> Timing: ...


def open_gpu() -> Device:
    try:
        return open_device("cuda")
    except DeviceUnavailable as error:
        raise SetupError(
            f"timing needs a GPU: {str(error).removesuffix(', or use the host device')}"
        ) from error


class KernelContender:
    """Kernels on one of our devices: ours, a copy of ours, a user's, or the upstream crate's."""

    def __init__(self, label: str, spec: TargetSpec, device: Device) -> None:
        self.label = label
        self._kernels = load_kernel_set(spec, device.name)
        self._is_ours = spec.is_ours
        self._device = device

    def takes(self, case: Case) -> bool:
        """Whether it does anything but decline."""
        package = self._kernels.package
        try:
            self._kernels.create(case.node(), case.opset).execute(device_inputs(case, self._device))
        except (package.Unsupported, CannotRunOnHost):
            return False
        except (package.InvalidInput, CompileError, WrongOutput):
            pass  # A workload will show it.
        return True

    def record(self, buffers: TimedCall) -> Recording | Timing:
        """A graph whose result was checked, or else why there is no time to count."""
        package, inputs = self._kernels.package, buffers.inputs
        out = buffers.outs[0] if len(buffers.outs) == 1 else tuple(buffers.outs)
        try:
            kernel = self._kernels.create(buffers.node, buffers.opset)
            recording = record(self._device, lambda: kernel.execute(inputs, out))
        except (package.Unsupported, CannotRunOnHost) as refusal:
            return Timing(None, "declined", str(refusal))
        except (package.InvalidInput, CaptureError, CompileError, WrongOutput) as error:
            return Timing(None, "failed", str(error))
        buffers.poison()
        recording.replay()
        mistakes = buffers.mistakes(house=self._is_ours)
        return Timing(None, "failed", mistakes) if mistakes else recording

    def time(self, buffers: TimedCall) -> Timing:
        recording = self.record(buffers)
        return recording if isinstance(recording, Timing) else Timing(recording.median())


@dataclass(frozen=True)
class TorchContender:
    """PyTorch does not promise our error bounds. Its time sets the bar even where it misses them."""

    label: str

    def time(self, buffers: TimedCall) -> Timing:
        if not isinstance(buffers, Buffers):
            return Timing(None, "declined", "a derived workload has no counterpart in PyTorch")
        peer, timings = TorchCalls(buffers), []
        try:
            for call in peer.calls(compiled=self.label == TORCH_COMPILED):
                recording, result = peer.record(call)
                recording.replay()
                mistakes = buffers.mistakes(result, house=False)
                timings.append(Timing(recording.median(), "inexact" if mistakes else "timed", mistakes))
        except RuntimeError as error:
            return Timing(None, "declined", str(error).partition("\n")[0])
        return min(timings, key=lambda timing: timing.us or 0)


def load_peers(against: list[str], target: TargetSpec, device: Device, stack: ExitStack) -> list[Contender]:
    """`stack` keeps the folders of git revisions."""
    peers: list[Contender] = []
    for text in dict.fromkeys(against):
        if text == "torch":
            import_torch()
            peers += [TorchContender(TORCH_EAGER), TorchContender(TORCH_COMPILED)]
            continue
        spec = TargetSpec.parse(text)
        # The folder is noise in a table, unless it is all that tells two columns apart.
        alone = sum(other.startswith("upstream:") for other in (str(target), *against)) == 1
        label = "upstream" if spec.kind == "upstream" and alone else text
        if spec.kind == "git":
            spec = stack.enter_context(checked_out(spec.argument, target))
        peers.append(KernelContender(label, spec, device))
    return peers
