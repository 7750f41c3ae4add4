"""Rounding to each of ONNX's number formats. NumPy converts only values that the format holds exactly."""

from __future__ import annotations

from functools import cache

import ml_dtypes
import numpy as np

from kernelproof.core.dtypes import BY_CODE, is_float, is_integer, value_bits

from ...arrays import Array, DType, Readable, gather, read
from ...node import CheckedNode
from ...precision import FLOAT64, precision_of, spacing

SINGLE: DType = np.dtype(np.float32)
E8M0: DType = np.dtype(ml_dtypes.float8_e8m0fnu)
_E5M2: DType = np.dtype(ml_dtypes.float8_e5m2)
_E8M0_BIAS, _E8M0_NAN = 127, 255


def named_dtype(node: CheckedNode, name: str, default: DType | None = None) -> DType:
    """The output's dtype, by an attribute. With a default, 0 stands for that."""
    code = node.attribute(name)
    dtype = BY_CODE.get(code) if code else default
    if dtype is None:
        raise node.invalid(f"{name} {code} is not an ONNX data type")
    node.check_output_dtype(dtype, name if code else "the output")
    return dtype


def saturates(node: CheckedNode) -> bool:
    return node.attribute("saturate") is None or node.flag("saturate")


def elements(tensor: Readable, at: Array | None) -> Array:
    return read(tensor).reshape(tensor.shape) if at is None else gather(tensor, at)


def real_values(array: Array) -> Array:
    """Exactly, in float64 or wider."""
    is_long = is_integer(array.dtype) and array.dtype.itemsize == 8
    return array.astype(FLOAT64.wide if is_long else np.float64)


@cache
def integer_range(dtype: DType) -> tuple[int, int]:
    limits = ml_dtypes.iinfo(dtype)
    return int(limits.min), int(limits.max)


def is_unsigned_zero(dtype: DType) -> bool:
    """Whether the format has NaN where others have -0."""
    return dtype.name.endswith("fnuz")


def lacks_nan(dtype: DType) -> bool:
    return not is_float(dtype) or value_bits(dtype) < 8


def rounded(values: Array, dtype: DType, saturate: bool = False) -> Array:
    """To the nearest number of a float format, with ties to even. The result keeps the type of `values`.

    `saturate` applies to 8 bits alone: narrower formats always do, and wider ones never.
    """
    step, largest, bits = spacing(values, dtype), precision_of(dtype).largest, value_bits(dtype)
    nearest = np.rint(values / step) * step
    if bits < 8 or (bits == 8 and saturate):
        beyond = largest
    else:
        beyond = np.inf if bits > 8 or dtype == _E5M2 else np.nan
    nearest = np.where(np.abs(nearest) > largest, np.copysign(beyond, values), nearest)
    return np.asarray(nearest + 0.0 if is_unsigned_zero(dtype) else nearest)


def stored(values: Array, dtype: DType) -> Array:
    """Numbers that `dtype` holds. Where it lacks NaN, that becomes 0."""
    if lacks_nan(dtype):
        values = np.where(np.isnan(values), 0, values)
    return np.asarray(values.astype(SINGLE) if dtype.itemsize < 4 else values).astype(dtype)


def low_bits(integers: Array, dtype: DType) -> Array:
    """In two's complement."""
    if value_bits(dtype) >= 8:
        return integers.astype(dtype)
    return np.asarray(integers.astype(np.uint8) & (2 ** value_bits(dtype) - 1)).view(dtype)


def to_e8m0(values: Array, mode: str, saturate: bool) -> tuple[Array, Array]:
    """The powers of two, and where ONNX specifies them."""
    least, most = 2.0**-_E8M0_BIAS, 2.0**_E8M0_BIAS
    fraction, exponent = np.frexp(np.clip(values, least, most))  # The fraction lies in [1/2, 1).
    goes_up = {"up": fraction > 0.5, "down": False, "nearest": fraction >= 0.75}[mode]
    is_nan, graded = np.isnan(values), np.isnan(values) | ~np.signbit(values)
    if not saturate:
        is_nan = is_nan | (values < least) | (values > most)
        # The table does not say whether these modes may round into the range.
        if mode == "up":
            graded &= ~(values < least)
        if mode == "down":
            graded &= ~((values > most) & (values < 2 * most))
    codes = np.where(is_nan, _E8M0_NAN, exponent - 1 + goes_up + _E8M0_BIAS)
    return codes.astype(np.uint8).view(E8M0), np.asarray(graded)
