"""The replay test through the CUDA graphs that onnxruntime captures for a provider."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnxruntime
from onnx import ModelProto, parser

from ..core.case import Array, Call, OutputSpec
from ..core.dtypes import CODES, STRING
from ..core.onnx_form import feeds
from ..core.outcomes import NotRun, Output, Rerun
from .ort_values import to_array, to_value
from .prepared import POISONS, SECOND_REPLAY

GRAPH_OPTION = {"enable_cuda_graph": "1"}
_ORDINARY_RUN = "At least one output should be requested"
_BRANCHING_MODEL = """
<ir_version: 8, opset_import: ["" : 17]> branching (bool c, float[1] x) => (float[1] y) {
    y = If<then_branch = a () => (float[1] p) { p = Neg(x) },
           else_branch = b () => (float[1] q) { q = Abs(x) }>(c)
}"""


def captures_graphs(session_with_option: Callable[[ModelProto], object]) -> bool:
    """A provider may ignore the option in silence. If it acts on it, onnxruntime objects to control flow."""
    try:
        session_with_option(parser.parse_model(_BRANCHING_MODEL))
    except Exception as error:
        return "graph capture" in str(error)
    return False


def obstacle_to_capture(final: Call) -> str:
    if final.shape_from_data:
        return "the outputs' shapes depend on the data, so no call can be captured"
    if any(tensor.dtype == STRING for tensor in final.tensors):
        return "strings have no form on a device, so no call can be captured"
    if all(0 in spec.shape for spec in final.outputs):
        return "the outputs are empty, so a replay shows nothing"
    return ""


class GraphRun:
    """One session, whose inputs and outputs stay where they are."""

    def __init__(self, session: Any, final: Call, on_gpu: bool) -> None:
        self._session, self._final, self._on_gpu = session, final, on_gpu
        self._inputs: dict[str, Any] = {}
        self._outputs: list[Any] = []
        self._binding = session.io_binding()
        is_recorded = all(map(self._is_recorded, session.get_output_memory_infos()))
        self.obstacle = "" if is_recorded else "the provider writes an output on the CPU, outside any graph"

    def record(self, earlier: dict[str, Array]) -> None:
        """In a first run, onnxruntime warms the provider up, captures, and replays."""
        session, final = self._session, feeds(self._final.case)
        for declared, memory in zip(session.get_inputs(), session.get_input_memory_infos(), strict=True):
            name = declared.name
            if self._is_recorded(memory):
                value = self._inputs[name] = self._allocated(final[name].shape, final[name].dtype)
                _copy(earlier[name], value)
            else:  # The provider reads it on the CPU, so the graph rightly keeps what it held at capture.
                value = to_value(final[name])
            self._binding.bind_ortvalue_input(name, value)
        for declared, spec in zip(session.get_outputs(), self._final.outputs, strict=True):
            self._outputs.append(self._allocated(spec.shape, spec.dtype))
            self._binding.bind_ortvalue_output(declared.name, self._outputs[-1])
        self._binding.synchronize_inputs()
        session.run_with_iobinding(self._binding)
        self._binding.synchronize_outputs()

    def replayed(self) -> Output | NotRun:
        final = feeds(self._final.case)
        for name, value in self._inputs.items():
            _copy(final[name], value)
        try:
            first, second = map(self._replay_over, POISONS)
        except RuntimeError as error:
            if _ORDINARY_RUN not in str(error):
                raise
            return NotRun("the provider captured no graph for this model")
        return Output(first, reruns=(Rerun(self._final.case, second, SECOND_REPLAY),))

    def _replay_over(self, poison: int) -> tuple[Array, ...]:
        pairs = list(zip(self._outputs, self._final.outputs, strict=True))
        for value, spec in pairs:
            _copy(_filled(spec, poison), value)
        self._binding.synchronize_inputs()
        # Only a replay can do without bindings, so an ordinary run cannot pass for one.
        self._session.run_with_iobinding(self._session.io_binding())
        self._binding.synchronize_outputs()
        return tuple(_read(value, spec) for value, spec in pairs)

    def _is_recorded(self, memory: Any) -> bool:
        is_default = memory.device_mem_type == onnxruntime.OrtDeviceMemoryType.DEFAULT
        return not self._on_gpu or (is_default and memory.device_vendor_id != 0)

    def _allocated(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        device = "cuda" if self._on_gpu else "cpu"
        return onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, CODES[dtype], device)


def _filled(spec: OutputSpec, byte: int) -> Array:
    array = np.empty(spec.shape, spec.dtype)
    array.reshape(-1).view(np.uint8).fill(byte)
    return array


def _copy(array: Array, value: Any) -> None:
    if array.size:
        value.update_inplace(to_value(array))


def _read(value: Any, spec: OutputSpec) -> Array:
    copy = to_value(array := _filled(spec, 0))
    if array.size:
        copy.update_inplace(value)
    return to_array(copy)
