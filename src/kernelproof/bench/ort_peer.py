"""The workloads in onnxruntime, on the same memory and stream as every other implementation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import onnxruntime
from onnx import ModelProto

from ..core.case import Call, OutputSpec
from ..core.errors import SetupError
from ..core.onnx_form import to_model
from ..devices.tensor import NUMPY_DTYPES
from ..kernels import Device, Tensor
from ..operators.workloads import Generated
from ..targets.ort import STATUS_ERRORS, OrtTarget, is_unclaimed, reason_of
from ..targets.spec import TargetSpec
from .buffers import Buffers, TimedCall
from .results import Timing
from .timing import Recording, record
from .ways import Way
from .workloads import case_of

_ERRORS = (*STATUS_ERRORS, RuntimeError)
_QUEUED = "its runs are queued on a busy stream, which costs more for each launch than a graph does"
_WAITS = "its time includes the host's, since its runs could not be queued ahead of the GPU"


class OrtContender:
    """Like PyTorch, it is checked, and its time counts even where it misses our error bounds."""

    def __init__(self, spec: TargetSpec, device: Device) -> None:
        self.label, self._device = str(spec), device
        self._cupy = getattr(device, "cupy", None)
        self._target = OrtTarget(spec.argument)
        self._memory = "cuda" if self._cupy else "cpu"
        if self._target.info().device != self._memory:
            raise SetupError(
                f"{spec} does not work in the memory that is timed: use ort:{self._memory.upper()}"
            )
        self._run_options = onnxruntime.RunOptions()
        self._run_options.add_run_config_entry("disable_synchronize_execution_providers", "1")

    def ways(self, buffers: TimedCall, calls: int) -> list[Way] | Timing:
        if not isinstance(buffers, Buffers):
            return Timing(None, "declined", "a derived workload is not put to onnxruntime")
        if not all(one.contiguous for one in (*buffers.inputs, buffers.out) if isinstance(one, Tensor)):
            return Timing(None, "declined", "it takes only contiguous tensors")
        try:
            if (session := self._newest_session(buffers)) is None:
                return Timing(
                    None, "declined", "the provider has no kernel for this operator and these types"
                )
            return [self._way(self._bound(session, buffers), buffers, calls)]
        except _ERRORS as error:
            return Timing(None, "declined", reason_of(error).partition("\n")[0])

    def _newest_session(self, buffers: Buffers) -> Any:
        """A provider's kernels may lag behind an operator's versions. No node is left to another provider."""
        cuda = self._cupy and self._cupy.cuda
        options = cuda and {"user_compute_stream": str(cuda.get_current_stream().ptr)}
        for opset in buffers.equivalent_opsets():
            try:
                return self._target.session(_model(buffers, opset), options)
            except _ERRORS as error:
                if not is_unclaimed(error):
                    raise
        return None

    def _bound(self, session: Any, buffers: Buffers) -> Callable[[], object]:
        binding = session.io_binding()
        inputs = [one for one in buffers.inputs if isinstance(one, Tensor)]
        number = self._cupy.cuda.Device().id if self._cupy else 0
        for bind, declared, tensors in (
            (binding.bind_input, session.get_inputs(), inputs),
            (binding.bind_output, session.get_outputs(), buffers.outs),
        ):
            for port, tensor in zip(declared, tensors, strict=True):
                bind(port.name, self._memory, number, tensor.dtype, tensor.shape, tensor.pointer)
        return partial(session.run_with_iobinding, binding, self._run_options)

    def _way(self, run: Callable[[], object], buffers: Buffers, calls: int) -> Way:
        """A graph of runs where that works, so that the host's part of a run is not counted against it."""

        def checked(recording: Recording, caveat: str = "") -> Way:
            buffers.poison()
            recording.replay()
            return Way(recording, buffers.mistakes(house=False), caveat)

        queued = checked(Recording(self._device, lambda: [run() for _ in range(calls)], calls, run), _QUEUED)
        if queued.recording.counts_host_time():
            return replace(queued, caveat=_WAITS)
        try:
            captured = checked(record(self._device, run, calls))
        except _ERRORS:
            return queued
        # Work on another stream would be missing from the graph.
        return captured if captured.mistakes == queued.mistakes else queued


def _model(buffers: Buffers, opset: int) -> ModelProto:
    """What our kernels are given as host values are its constants."""
    case, out = case_of(buffers.workload), buffers.out
    constants = tuple(n for n, one in enumerate(buffers.workload.inputs) if not isinstance(one, Generated))
    case = replace(case, opset=opset, placement=replace(case.placement, constant_inputs=constants))
    return to_model(Call(case, (OutputSpec(out.shape, NUMPY_DTYPES[out.dtype]),)))
