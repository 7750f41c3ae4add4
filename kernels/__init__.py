"""CUDA kernels for ONNX operators."""

from kernelproof.devices import Device, open_device
from kernelproof.devices.tensor import Tensor

from .catalogue import programs, representative_entries, strided_inputs
from .claim import unsupported_reason
from .errors import CannotRunOnHost, CaptureError, CompileError, DeviceUnavailable, InvalidInput, Unsupported
from .functions import (
    blackman_window,
    constant_of_shape,
    grid_sample,
    grid_sample_workspace_bytes,
    hamming_window,
    hann_window,
    one_hot,
    pad,
)
from .kernel import CaptureSupport, Kernel, create
from .tuning import Tuning

__all__ = [
    "CannotRunOnHost",
    "CaptureError",
    "CaptureSupport",
    "CompileError",
    "Device",
    "DeviceUnavailable",
    "InvalidInput",
    "Kernel",
    "Tensor",
    "Tuning",
    "Unsupported",
    "blackman_window",
    "constant_of_shape",
    "create",
    "grid_sample",
    "grid_sample_workspace_bytes",
    "hamming_window",
    "hann_window",
    "one_hot",
    "open_device",
    "pad",
    "programs",
    "representative_entries",
    "strided_inputs",
    "unsupported_reason",
]
