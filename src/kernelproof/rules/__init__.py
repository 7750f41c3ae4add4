"""Launch rules: how the kernels in your own CUDA files compute an operator. See docs/cuda-files.md."""

from .arguments import struct, view
from .declaring import RuleCall, rule
from .launches import Measurement, Plan, Source, blocks, copy, fill
from .tensors import ANY_DTYPE, Decline, DeviceTensor, ctype, scratch, upload

__all__ = [
    "ANY_DTYPE",
    "Decline",
    "DeviceTensor",
    "Measurement",
    "Plan",
    "RuleCall",
    "Source",
    "blocks",
    "copy",
    "ctype",
    "fill",
    "rule",
    "scratch",
    "struct",
    "upload",
    "view",
]
