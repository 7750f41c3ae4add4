"""onnxruntime, as a target and as the second opinion."""

import ctypes
import re
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as status

from ..core.case import Array, Call
from ..core.dtypes import CODES, STRING
from ..core.errors import SetupError
from ..core.onnx_form import feeds, to_model
from ..core.outcomes import Outcome, Output, Refusal
from ..devices.tensor import from_storage, storage_bytes, to_storage
from .base import Target, TargetInfo

CPU = "CPUExecutionProvider"
# The file, line and C++ signature that onnxruntime puts before its reason.
_SOURCE_PLACE = re.compile(
    r"/\S+\.(?:cc|h):\d+ [^(]*\((?:[^()]|\([^()]*\))*\)(?: const)?(?: \[with [^]]*\])? "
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
    # onnxruntime reads packed types from the front of a buffer that has the unpacked shape.
    carrier = np.zeros(array.shape, array.dtype if array.dtype.kind == "c" else f"u{array.dtype.itemsize}")
    raw = to_storage(array)
    carrier.reshape(-1).view(np.uint8)[: raw.size] = raw
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(carrier, CODES[array.dtype])


def _array(value: Any) -> Array:
    """`OrtValue.numpy` knows only NumPy's own dtypes."""
    shape, dtype = tuple(value.shape()), value.element_type()
    if dtype == CODES[STRING]:
        return np.asarray(value.numpy(), STRING)
    size = storage_bytes(shape, dtype)
    raw = ctypes.string_at(value.data_ptr(), size) if size else b""
    return from_storage(np.frombuffer(raw, np.uint8), shape, dtype)


class OrtTarget(Target):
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
        self._options = options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        if self._provider != CPU:
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

    def info(self) -> TargetInfo:
        return TargetInfo(_short(self._provider), f"onnxruntime's {self._provider}")

    def run(self, call: Call) -> Outcome:
        try:
            model = to_model(call).SerializeToString()
            session = onnxruntime.InferenceSession(model, self._options, [self._provider], enable_fallback=0)
            if session.get_providers()[0] != self._provider:
                raise SetupError(f"{self._provider} did not load, and onnxruntime fell back to the CPU")
            inputs = feeds(call.case)
            if any(array.dtype == STRING for array in inputs.values()):
                return Output(tuple(session.run(None, inputs)))
            values = {name: _value(array) for name, array in inputs.items()}
            return Output(tuple(map(_array, session.run_with_ort_values(None, values))))
        except STATUS_ERRORS as error:
            return Refusal("unspecified", _SOURCE_PLACE.sub("", str(error)))


def _short(provider: str) -> str:
    return provider.removesuffix("ExecutionProvider").lower()
