"""`ort-plugin:`: a provider that onnxruntime loads from a library of its own."""

import ctypes
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import onnxruntime
from onnx import ModelProto

from ..core.errors import SetupError
from ..devices.host.compiler import Compiler
from ..devices.host.flags import LIBRARY_FLAGS
from .base import TargetInfo
from .ort import STATUS_ERRORS, SessionTarget, plain_options


class PluginTarget(SessionTarget):
    def __init__(self, argument: str, device: str) -> None:
        import importlib

        path = argument if "/" in argument else importlib.import_module(argument).get_library_path()
        onnxruntime.set_default_logger_severity(4)
        known = len(onnxruntime.get_ep_devices())
        try:
            onnxruntime.register_execution_provider_library("plugin", path)
            if len(onnxruntime.get_ep_devices()) == known:
                onnxruntime.unregister_execution_provider_library("plugin")
                plugin = ctypes.CDLL(path)
                source = Path(__file__).with_name("ort_host_gpu.cpp")
                path = str(Compiler().own_library([source], list(LIBRARY_FLAGS), nullcontext))
                ctypes.CDLL(path).kp_forward_to(plugin.CreateEpFactories, plugin.ReleaseEpFactory)
                onnxruntime.register_execution_provider_library("plugin", path)
        except STATUS_ERRORS as error:
            raise SetupError(str(error)) from error
        self._device = onnxruntime.get_ep_devices()[known]
        self._where = device if self._device.device.type.name == "GPU" else "cpu"
        self._options = plain_options()
        self._options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        self._options.add_provider_for_devices([self._device], {})

    def info(self) -> TargetInfo:
        return TargetInfo(self._where, self._device.ep_name, {"onnxruntime": onnxruntime.__version__})

    def _session(self, model: ModelProto) -> Any:
        return onnxruntime.InferenceSession(model.SerializeToString(), self._options, enable_fallback=0)
