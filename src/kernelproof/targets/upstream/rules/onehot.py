"""OneHot, from version 9 up."""

import math

import numpy as np
from onnx import TensorProto

from ....kernels.tensor import BITS
from ..launch import OUTPUT, POINTER, WHOLE_BYTE_DTYPES, Launch, NodeCall, crate_grid, require_dtype

ENTRY_FOR: dict[int, str] = {TensorProto.INT32: "onehot_i32", TensorProto.INT64: "onehot_i64"}
SIGNATURE = (POINTER, POINTER, POINTER, np.uint64, np.uint64, np.uint64, np.int32, np.int32)
ENTRIES = dict.fromkeys(ENTRY_FOR.values(), SIGNATURE)


def plan(call: NodeCall) -> Launch:
    indices, depth, values = map(call.required, range(3))
    require_dtype("indices", indices.dtype, list(ENTRY_FOR))
    require_dtype("depth", depth.dtype, list(ENTRY_FOR))
    require_dtype("values", values.dtype, WHOLE_BYTE_DTYPES)
    axis = call.attributes.get("axis", -1) % (len(indices.shape) + 1)
    classes, trailing = depth.read().item(), indices.shape[axis:]
    shape = (*indices.shape[:axis], classes, *trailing)
    size, width, counts_from_back = math.prod(shape), BITS[values.dtype] // 8, call.opset >= 11
    arguments = (indices, values, OUTPUT, size, math.prod(trailing), classes, width, counts_from_back)
    return Launch(shape, values.dtype, ENTRY_FOR[indices.dtype], arguments, crate_grid(size))
