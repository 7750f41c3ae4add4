"""The ways in which a kernel or a device says no."""

from kernelproof.devices.errors import CannotRunOnHost, CaptureError, CompileError, DeviceUnavailable

__all__ = [
    "CannotRunOnHost",
    "CaptureError",
    "CompileError",
    "DeviceUnavailable",
    "InvalidInput",
    "Unsupported",
]


class InvalidInput(ValueError):
    """The node or its inputs break the operator's rules."""


class Unsupported(NotImplementedError):
    """Valid ONNX that these kernels do not implement."""
