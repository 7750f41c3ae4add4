"""The CUDA source inside the `onnx-runtime-ep-cuda` crate's Rust files."""

from .kernels import UpstreamKernels

__all__ = ["UpstreamKernels"]
