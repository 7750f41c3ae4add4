"""NumPy arrays of any dtype as onnxruntime's values in the CPU's memory, and back."""

import ctypes
from typing import Any

import numpy as np
import onnxruntime
from onnx import numpy_helper, parser

from ..core.case import Array
from ..core.dtypes import CODES, STRING
from ..devices.tensor import from_storage, storage_bytes, to_storage

CPU = "CPUExecutionProvider"
_STRINGS_MODEL = (
    '<ir_version: 8, opset_import: ["" : 17]> text () => (string[] y) { y = Constant<value = string {""}>() }'
)


def to_value(array: Array) -> Any:
    if array.dtype == STRING:
        return _strings(array)
    # onnxruntime reads packed types from the front of a buffer that has the unpacked shape.
    if (raw := to_storage(array)).size < array.nbytes:
        raw = np.pad(raw, (0, array.nbytes - raw.size))
    carrier = raw.view(array.dtype if array.dtype.kind == "c" else f"u{array.itemsize}").reshape(array.shape)
    return onnxruntime.OrtValue.ortvalue_from_numpy_with_onnx_type(carrier, CODES[array.dtype])


def _strings(array: Array) -> Any:
    """Only a model can make an `OrtValue` of strings, and a run without those knows no float8."""
    model = parser.parse_model(_STRINGS_MODEL)
    model.graph.node[0].attribute[0].t.CopyFrom(numpy_helper.from_array(array))
    session = onnxruntime.InferenceSession(model.SerializeToString(), plain_options(), [CPU])
    return session.run_with_ort_values(None, {})[0]


def to_array(value: Any) -> Array:
    """`OrtValue.numpy` knows only NumPy's own dtypes."""
    shape, dtype = tuple(value.shape()), value.element_type()
    if dtype == CODES[STRING]:
        return np.asarray(value.numpy(), STRING)
    size = storage_bytes(shape, dtype)
    raw = np.empty(size, np.uint8)
    if size:
        ctypes.memmove(raw.ctypes.data, value.data_ptr(), size)
    return from_storage(raw, shape, dtype)


def plain_options() -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    return options
