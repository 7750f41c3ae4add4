"""ConstantOfShape, from version 9 up."""

import numpy as np
from onnx import TensorProto

from ....kernels.tensor import BITS, ONNX_DTYPES, storage_bytes, to_storage
from ..launch import OUTPUT, POINTER, Launch, NodeCall, crate_grid, require_dtype

ENTRIES = {"fill_pattern": (POINTER, np.uint64, np.int32, np.uint64, np.uint64)}
DTYPES = [
    dtype
    for dtype in BITS
    if dtype not in (TensorProto.STRING, TensorProto.COMPLEX64, TensorProto.COMPLEX128)
]


def plan(call: NodeCall) -> Launch:
    value = call.attributes.get("value", np.zeros(1, np.float32))
    dtype = ONNX_DTYPES[value.dtype]
    require_dtype("value", dtype, DTYPES)
    shape = tuple(call.required(0).read().tolist())
    # A packed value is repeated until it fills a byte.
    pattern = to_storage(np.repeat(value, max(8 // BITS[dtype], 1))).tobytes()
    low, high = np.frombuffer(pattern.ljust(16, b"\0"), np.uint64)
    nbytes = storage_bytes(shape, dtype)
    return Launch(shape, dtype, "fill_pattern", (OUTPUT, nbytes, len(pattern), low, high), crate_grid(nbytes))
