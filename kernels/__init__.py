"""CUDA kernels for ONNX operators."""

from .devices import Device, open_device
from .errors import CannotRunOnHost, CaptureError, CompileError, DeviceUnavailable, InvalidInput, Unsupported
from .tensor import Tensor
from .tuning import Tuning

__all__ = [
    "CannotRunOnHost",
    "CaptureError",
    "CompileError",
    "Device",
    "DeviceUnavailable",
    "InvalidInput",
    "Tensor",
    "Tuning",
    "Unsupported",
    "open_device",
]
