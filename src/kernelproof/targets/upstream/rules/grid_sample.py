"""GridSample, from version 16 up."""

import math

import numpy as np
from onnx import TensorProto

from ..launch import OUTPUT, POINTER, Decline, Launch, NodeCall, crate_grid, require_dtype

ENTRIES = {"grid_sample": (POINTER, POINTER, POINTER, np.uint64, np.uint64, *[np.int32] * 8)}
DTYPES: list[int] = [TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16]
MODES = {"linear": 0, "bilinear": 0, "nearest": 1}
PADDINGS = ("zeros", "border", "reflection")


def plan(call: NodeCall) -> Launch:
    image, grid = call.required(0), call.required(1)
    mode = call.attributes.get("mode", "linear")
    if mode not in MODES:
        raise Decline(f"mode {mode} is not supported")
    if len(image.shape) != 4:
        raise Decline(f"X of rank {len(image.shape)} is not supported")
    require_dtype("X", image.dtype, DTYPES)
    if grid.dtype != image.dtype:
        raise Decline("X and grid must have the same type")

    shape = (*image.shape[:2], *grid.shape[1:3])
    size = math.prod(shape)
    padding = PADDINGS.index(call.attributes.get("padding_mode", "zeros"))
    choices = (DTYPES.index(image.dtype), MODES[mode], padding, call.attributes.get("align_corners", 0))
    arguments = (image, grid, OUTPUT, size, *image.shape[1:], *shape[2:], *choices)
    return Launch(shape, image.dtype, "grid_sample", arguments, crate_grid(size))
