"""Conformance and reference verification for ONNX CUDA kernels."""
