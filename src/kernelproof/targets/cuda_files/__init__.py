"""Users' own CUDA files, with launch rules that are written with `kernelproof.rules`."""

from .kernels import FileKernels

__all__ = ["FileKernels"]
