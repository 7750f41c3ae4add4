"""The three windows. The crate runs every version from 17 up alike, and reads neither `alpha` nor `beta`."""

import numpy as np
from onnx import TensorProto

from ..launch import OUTPUT, POINTER, Decline, Launch, NodeCall, crate_grid, require_dtype

ENTRY_FOR: dict[int, str] = {
    TensorProto.FLOAT16: "window_f16",
    TensorProto.BFLOAT16: "window_bf16",
    TensorProto.FLOAT: "window_f32",
    TensorProto.DOUBLE: "window_f64",
}
ENTRIES = dict.fromkeys(ENTRY_FOR.values(), (POINTER, np.uint64, np.int32, np.int32))
KINDS = ("HannWindow", "HammingWindow", "BlackmanWindow")


def plan(call: NodeCall) -> Launch:
    given = call.required(0)
    require_dtype("size", given.dtype, [TensorProto.INT64])
    if given.shape:
        raise Decline("size must have rank 0")
    dtype = call.attributes.get("output_datatype", TensorProto.FLOAT)
    require_dtype("an output", dtype, list(ENTRY_FOR))
    size = given.read().item()
    arguments = (OUTPUT, size, call.attributes.get("periodic", 1), KINDS.index(call.op))
    return Launch((size,), dtype, ENTRY_FOR[dtype], arguments, crate_grid(size))
