"""Pad, from version 1 up. The crate does not know version 1's `paddings` attribute."""

import math

import numpy as np
from onnx import TensorProto

from ....kernels.tensor import NUMPY_DTYPES
from ..launch import OUTPUT, POINTER, WHOLE_BYTE_DTYPES, Decline, Launch, NodeCall, crate_grid, require_dtype

ENTRIES = {"pad_bytes": (POINTER, POINTER, POINTER, np.int32, np.int32, np.int32, np.uint64)}
MODES = ("constant", "reflect", "edge", "wrap")


def plan(call: NodeCall) -> Launch:
    data = call.required(0)
    require_dtype("data", data.dtype, WHOLE_BYTE_DTYPES)
    mode = call.attributes.get("mode", "constant")
    before, after = amounts(call, len(data.shape))
    shape = tuple(map(sum, zip(before, data.shape, after, strict=True)))
    if mode != "constant" and any(new and not old for old, new in zip(data.shape, shape, strict=True)):
        raise Decline(f"mode {mode} cannot extend an empty axis")

    if given := call.optional(2):
        fill = given.read()
    else:
        with np.errstate(over="ignore"):
            value, dtype = call.attributes.get("value"), NUMPY_DTYPES[data.dtype]
            fill = np.zeros(dtype.itemsize, np.uint8) if value is None else np.array(value).astype(dtype)
    table = np.array([before, data.shape, strides(data.shape), strides(shape)], np.int64)
    size = math.prod(shape)
    arguments = (
        data,
        OUTPUT,
        table.tobytes() + fill.tobytes(),
        len(shape),
        MODES.index(mode),
        fill.nbytes,
        size,
    )
    return Launch(shape, data.dtype, "pad_bytes", arguments, crate_grid(size))


def amounts(call: NodeCall, rank: int) -> tuple[list[int], list[int]]:
    """What is added before and after each axis."""
    given_pads, given_axes = call.optional(1), call.optional(3)
    pads = given_pads.read().tolist() if given_pads else call.attributes.get("pads")
    if pads is None:
        raise Decline("it needs a pads input or attribute")
    if given_axes:
        require_dtype("axes", given_axes.dtype, [TensorProto.INT64])
    axes = given_axes.read().tolist() if given_axes else range(rank)
    before, after = [0] * rank, [0] * rank
    for index, axis in enumerate(axes):
        before[axis], after[axis] = pads[index :: len(axes)]
    return before, after


def strides(shape: tuple[int, ...]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
