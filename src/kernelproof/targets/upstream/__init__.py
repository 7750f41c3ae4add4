"""The CUDA source inside the `onnx-runtime-ep-cuda` crate's Rust files."""

from .crate import host_code
from .kernels import UpstreamKernels

__all__ = ["UpstreamKernels", "host_code"]
