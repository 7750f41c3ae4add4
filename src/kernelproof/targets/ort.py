"""onnxruntime, as a target and as the second opinion."""

import ctypes
import re
import traceback
from abc import abstractmethod
from typing import Any

import numpy as np
import onnxruntime
from onnx import ModelProto, numpy_helper, parser
from onnxruntime.capi import onnxruntime_pybind11_state as status

from ..core.case import Array
from ..core.dtypes import CODES, STRING
from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour, Refusal
from ..devices.tensor import from_storage, storage_bytes, to_storage
from .base import TargetInfo
from .device_faults import device_fault, unless_fault
from .prepared import ModelTarget, Prepared

CPU = "CPUExecutionProvider"
_ANY_MODEL = '<ir_version: 8, opset_import: ["" : 17]> any (float[1] x) => (float[1] y) { y = Relu(x) }'
_STRINGS_MODEL = (
    '<ir_version: 8, opset_import: ["" : 17]> text () => (string[] y) { y = Constant<value = string {""}>() }'
)
# The file, line and C++ signature that onnxruntime puts before its reason.
_SOURCE_PLACE = re.compile(
    r"/\S+\.(?:cc|h):\d+ [^(]*\((?:[^()]|\([^()]*\))*\)(?: const)?(?: \[with [^]]*\])? "
)
_NO_KERNEL = re.compile(
    "NOT_IMPLEMENTED : Could not find an implementation for|fallback to CPU EP has been explicitly disabled"
)
STATUS_ERRORS = (
    status.Fail,
    status.InvalidArgument,
    status.InvalidGraph,
    status.InvalidProtobuf,
    status.NotImplemented,
    status.RuntimeException,
    status.EPFail,
)


def _value(array: Array) -> Any:
    if array.dtype == STRING:
        return _strings(array)
    # onnxruntime reads packed types from the front of a buffer that has the unpacked shape.
    if (raw := to_storage(array)).size < array.nbytes:
        raw = np.pad(raw, (0, array.nbytes - raw.size))
    carrier = raw.view(array.dtype if array.dtype.kind == "c" else f"u{array.itemsize}").reshape(array.shape)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(carrier, CODES[array.dtype])


def _strings(array: Array) -> Any:
    """Only a model can make an `OrtValue` of strings, and a run without those knows no float8."""
    model = parser.parse_model(_STRINGS_MODEL)
    model.graph.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(array))
    session = onnxruntime.InferenceSession(model.SerializeToString(), plain_options(), [CPU])
    return session.run_with_ort_values(None, {})[0]


def _array(value: Any) -> Array:
    """`OrtValue.numpy` knows only NumPy's own dtypes."""
    shape, dtype = tuple(value.shape()), value.element_type()
    if dtype == CODES[STRING]:
        return np.asarray(value.numpy(), STRING)
    size = storage_bytes(shape, dtype)
    raw = np.empty(size, np.uint8)
    if size:
        ctypes.memmove(raw.ctypes.data, value.data_ptr(), size)
    return from_storage(raw, shape, dtype)


def plain_options() -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    return options


class SessionTarget(ModelTarget):
    """One of onnxruntime's providers."""

    prepares_models = True

    @abstractmethod
    def _session(self, model: ModelProto) -> Any: ...

    def prepare(self, model: ModelProto) -> Prepared:
        session = self._session(model)

        def run(inputs: dict[str, Array]) -> list[Array]:
            values = {name: _value(array) for name, array in inputs.items()}
            return list(map(_array, session.run_with_ort_values(None, values)))

        return run

    def meaning_of(self, error: Exception) -> Refusal | Misbehaviour:
        name, message = type(error).__name__, _SOURCE_PLACE.sub("", str(error))
        if isinstance(error, STATUS_ERRORS):
            return unless_fault(
                Refusal("unspecified", message, name, ran_nothing=bool(_NO_KERNEL.search(message)))
            )
        stray = Misbehaviour("stray exception", "".join(traceback.format_exception(error)), fatal=True)
        return device_fault(message) or stray


class OrtTarget(SessionTarget):
    def __init__(self, provider: str = "") -> None:
        available = onnxruntime.get_available_providers()
        named = [name for name in available if provider.lower() in (name.lower(), _short(name))]
        if provider and not named:
            raise SetupError(
                f"this onnxruntime has no provider {provider!r}, only {', '.join(available)}: "
                "install the build that holds it"
            )
        self._provider = named[0] if provider else CPU
        onnxruntime.set_default_logger_severity(4)
        self._options = plain_options()
        if self._provider != CPU:
            self._require_provider()
            self._options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def info(self) -> TargetInfo:
        # Its distribution has another name for each provider, such as onnxruntime-gpu.
        versions = {"onnxruntime": onnxruntime.__version__}
        return TargetInfo(_short(self._provider), f"onnxruntime's {self._provider}", versions)

    def _session(self, model: ModelProto) -> Any:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), self._options, [self._provider], enable_fallback=0
        )
        if session.get_providers()[0] != self._provider:
            raise self._does_not_load("onnxruntime fell back to the CPU")
        return session

    def _require_provider(self) -> None:
        """Once the CPU is ruled out, a provider that is not there looks like one that refuses every node."""
        try:
            self._session(parser.parse_model(_ANY_MODEL))
        except (*STATUS_ERRORS, RuntimeError, ValueError) as error:
            raise self._does_not_load(str(error)) from error

    def _does_not_load(self, cause: str) -> SetupError:
        return SetupError(
            f"{self._provider} does not load ({cause}): check that its device is there, and that the "
            "libraries that it needs, such as CUDA and cuDNN, are installed and on LD_LIBRARY_PATH"
        )


def _short(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider").lower()
