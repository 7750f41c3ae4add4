"""ONNX's element types, by their NumPy names."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from onnx import helper

from .case import Array

DType = np.dtype[Any]
STRING: DType = np.dtype(object)


@cache
def dtype_name(dtype: DType) -> str:
    return "string" if dtype == STRING else dtype.name


BY_CODE: dict[int, DType] = {
    code: helper.tensor_dtype_to_np_dtype(code) for code in helper.get_all_tensor_dtypes()
}
CODES = {dtype: code for code, dtype in BY_CODE.items()}
BY_NAME = {dtype_name(dtype): dtype for dtype in CODES}


@cache
def is_float(dtype: DType) -> bool:
    return "float" in dtype.name


@cache
def is_integer(dtype: DType) -> bool:
    return "int" in dtype.name


@cache
def value_bits(dtype: DType) -> int:
    """How many low bits of an element carry its value."""
    if dtype == np.bool_:
        return 1
    if is_integer(dtype):
        return int(ml_dtypes.iinfo(dtype).bits)
    return int(ml_dtypes.finfo(dtype).bits) if is_float(dtype) else 8 * dtype.itemsize


def bits_of(array: Array) -> Array:
    """The bit patterns of a numeric array of at most 8 bytes an element."""
    return array.view(f"u{array.dtype.itemsize}")
