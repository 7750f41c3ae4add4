"""`ort-plugin:`: a provider that onnxruntime loads from a library of its own."""

import ctypes
import re
from typing import Any

import onnxruntime
from onnx import ModelProto, parser

from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour, Refusal
from .base import TargetInfo
from .ort import ANY_MODEL, NO_FALLBACK, SessionTarget, is_unclaimed, reason_of
from .ort_plugin_loading import find_library, is_nvidia_gpu, register
from .ort_values import plain_options

_NOT_CLAIMED = "the plugin does not claim the node"
# It holds a hash of the model, which would make each refusal look new.
_FUSED_NAME = re.compile(
    r"Non-zero status code returned while running \S+ node\. Name:'\S*' Status Message: "
)


class _Replaced(Exception):
    """onnxruntime has put other nodes, or none, in the place of the model's."""


class PluginTarget(SessionTarget):
    def __init__(self, argument: str, device: str) -> None:
        onnxruntime.set_default_logger_severity(4)
        library, module_version = find_library(argument)
        self._device = chosen = register(library, device)
        try:
            self._open(parser.parse_model(ANY_MODEL), plain_options(), {})
        except Exception as error:
            raise SetupError(f"the plugin {library} cannot make a session: {reason_of(error)}") from error
        hardware = chosen.device
        # Some plugins take any GPU, and reach it by other means than CUDA.
        gpu = _started_gpu() if is_nvidia_gpu(hardware) else ""
        self._has_own_memory = hardware.type != onnxruntime.OrtHardwareDeviceType.CPU
        name = argument if module_version else chosen.ep_name
        self._info = TargetInfo(
            device if gpu else hardware.type.name.lower(),
            f"the plugin provider {chosen.ep_name}" + (f" on {gpu}" if gpu and device == "cuda" else ""),
            {
                "onnxruntime": onnxruntime.__version__,
                name: module_version or chosen.ep_metadata.get("version", "unknown"),
            },
        )

    def info(self) -> TargetInfo:
        return self._info

    def meaning_of(self, error: Exception) -> Refusal | Misbehaviour:
        if isinstance(error, _Replaced) or is_unclaimed(error):
            # In real use another provider takes the node, so this disputes no ruling.
            return Refusal("unsupported", _NOT_CLAIMED, ran_nothing=True, by_types=True)
        return super().meaning_of(error)

    def _reason(self, error: Exception) -> str:
        return _FUSED_NAME.sub("", reason_of(error))

    def session(self, model: ModelProto, provider_options: dict[str, str] | None = None) -> Any:
        options = plain_options()
        options.add_session_config_entry(NO_FALLBACK, "1")
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        session = self._open(model, options, provider_options or {})
        # With the CPU ruled out, onnxruntime still expands a function, and turns a constant into data.
        claimed = {
            node.op_type
            for part in session.get_provider_graph_assignment_info()
            if part.ep_name == self._device.ep_name
            for node in part.get_nodes()
        }
        if model.graph.node[0].op_type not in claimed:
            raise _Replaced
        return session

    def _open(self, model: ModelProto, options: Any, provider_options: dict[str, str]) -> Any:
        options.add_provider_for_devices([self._device], provider_options)
        return onnxruntime.InferenceSession(model.SerializeToString(), options, enable_fallback=0)


def _started_gpu() -> str:
    """The name of the first GPU. Empty unless this process has started CUDA."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return ""
    name = ctypes.create_string_buffer(256)
    return "" if driver.cuDeviceGetName(name, len(name), 0) else name.value.decode()
