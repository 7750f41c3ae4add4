"""The implementations that are timed, behind one interface."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial

from ..core.case import Case
from ..core.errors import SetupError
from ..devices.errors import CannotRunOnHost, CaptureError, CompileError
from ..kernels import Device, DeviceUnavailable, open_device
from ..run.used_files import as_of_commit
from ..targets.cuda_files import FileKernels
from ..targets.loading import load_kernel_set
from ..targets.rules import WrongOutput
from ..targets.spec import TargetSpec
from .buffers import Buffers, TimedCall, poison
from .derived import DerivedCall
from .results import TORCH_COMPILED, TORCH_EAGER, Timing
from .timing import Recording, record
from .torch_peer import TorchCalls, import_torch
from .ways import Contender, Way

_TORCH_PEERS = {"torch": (TORCH_EAGER, TORCH_COMPILED), "torch:eager": (TORCH_EAGER,)}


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
            self._call(DerivedCall("", case, self._device))[0]()
        except (package.Unsupported, CannotRunOnHost):
            return False
        except (package.InvalidInput, CompileError, WrongOutput):
            pass  # A workload will show it.
        return True

    def ways(self, buffers: TimedCall, calls: int) -> list[Way] | Timing:
        package = self._kernels.package
        try:
            call, wanted = self._call(buffers)
            ways = [Way(record(self._device, call, calls))]
            if wanted:
                workspace = self._device.allocate(wanted)
                recording = record(self._device, partial(call, workspace=workspace), calls)
                scratch = [*recording.scratch, workspace]
                ways.insert(0, Way(replace(recording, scratch=scratch), workspace_bytes=wanted))
        except (package.Unsupported, CannotRunOnHost) as refusal:
            return Timing(None, "declined", str(refusal))
        except CaptureError as error:
            return Timing(None, "failed" if self._is_ours else "declined", f"it cannot be captured: {error}")
        except (package.InvalidInput, CompileError, WrongOutput) as error:
            return Timing(None, "failed", str(error))
        for way in ways:
            if mistakes := self._mistakes(way.recording, buffers):
                which = " without a workspace" if wanted and not way.workspace_bytes else ""
                return Timing(None, "failed", mistakes + which)
        return ways

    def _mistakes(self, recording: Recording, buffers: TimedCall) -> str:
        # In a graph, one call may leave in scratch memory what the next forgets to write.
        for run in (recording.replay, recording.call) if recording.scratch else (recording.replay,):
            for memory in recording.scratch:
                poison(memory)
            buffers.poison()
            run()
            if mistakes := buffers.mistakes(house=self._is_ours):
                return mistakes
        return ""

    def _call(self, buffers: TimedCall) -> tuple[Callable[..., object], int]:
        """With the bytes of workspace that it could use."""
        if isinstance(self._kernels, FileKernels) and self._kernels.has(buffers.op):
            assumed = max(claim.rule.alignment for claim in self._kernels.claims[buffers.op])
            if any(out.pointer % assumed for out in buffers.outs):
                raise self._kernels.package.Unsupported(f"a rule assumes an alignment of {assumed} bytes")
        out = buffers.outs[0] if len(buffers.outs) == 1 else tuple(buffers.outs)
        kernel = self._kernels.create(buffers.node, buffers.opset)
        wanted = kernel.workspace_bytes(buffers.inputs, out) if hasattr(kernel, "workspace_bytes") else 0
        return partial(kernel.execute, buffers.inputs, out), wanted


@dataclass(frozen=True)
class TorchContender:
    """PyTorch does not promise our error bounds. Its time sets the bar even where it misses them."""

    label: str

    def ways(self, buffers: TimedCall, calls: int) -> list[Way] | Timing:
        if not isinstance(buffers, Buffers):
            return Timing(None, "declined", "a derived workload has no counterpart in PyTorch")
        peer, ways = TorchCalls(buffers), []
        try:
            for call in peer.calls(compiled=self.label == TORCH_COMPILED):
                recording, result = peer.record(call, calls)
                recording.replay()
                ways.append(Way(recording, buffers.mistakes(result, house=False)))
        except RuntimeError as error:
            return Timing(None, "declined", str(error).partition("\n")[0])
        return ways


def load_peers(against: list[str], target: TargetSpec, device: Device, stack: ExitStack) -> list[Contender]:
    """`stack` keeps the folders of git revisions."""
    peers: list[Contender] = []
    for text in dict.fromkeys(against):
        if text in _TORCH_PEERS:
            import_torch()
            peers += map(TorchContender, _TORCH_PEERS[text])
            continue
        spec = TargetSpec.parse(text)
        if spec.kind == "ort":
            from .ort_peer import OrtContender  # The gate need not wait for onnxruntime to load.

            peers.append(OrtContender(spec, device))
            continue
        # The folder is noise in a table, unless it is all that tells two columns apart.
        alone = sum(other.startswith("upstream:") for other in (str(target), *against)) == 1
        label = "upstream" if spec.kind == "upstream" and alone else text
        if spec.kind == "git":
            spec = stack.enter_context(as_of_commit(spec.argument, target))
        peers.append(KernelContender(label, spec, device))
    return list({peer.label: peer for peer in peers}.values())
