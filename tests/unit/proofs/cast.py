from functools import partial

import ml_dtypes
import numpy as np

from kernelproof.core.dtypes import BY_CODE, STRING, is_float, is_integer, value_bits
from proofs import Differs, Kernel, Proof, in_float32


def narrowed(x, dtype, saturate, fnuz_infinity=None):
    """float32 to a narrower float, by ml_dtypes, which rounds float32 once and never saturates a float8."""
    if value_bits(dtype) < 8 or (value_bits(dtype) == 8 and saturate):
        largest = float(ml_dtypes.finfo(dtype).max)
        clipped = np.clip(x, -largest, largest)
        x = (
            np.where(np.isinf(x), fnuz_infinity, clipped)
            if fnuz_infinity and "fnuz" in dtype.name
            else clipped
        )
    return x.astype(dtype)


def to_e8m0(x, mode, saturate, fault):
    bits = np.abs(x).view(np.uint32)
    bias = {"up": 0x7FFFFF, "down": 0, "nearest": 0x400000}[mode]
    if fault == "e8m0 ties go down" and mode == "nearest":
        bias -= 1
    codes = np.where(
        x < 2.0**-126,
        x >= {"up": 2.0**-127 + 2.0**-149, "down": 1, "nearest": 1.5 * 2.0**-127}[mode],
        np.minimum((bits + np.uint32(bias)) >> 23, 254),
    )
    is_nan = np.isnan(x) | ((not saturate) & ((x < 2.0**-127) | (x > 2.0**127)))
    return np.where(is_nan, 255, codes).astype(np.uint8).view(ml_dtypes.float8_e8m0fnu)


def cast(node, fault=None):
    x = node.array(0)
    target = BY_CODE[node.attribute("to")] if len(node.inputs) == 1 else node.inputs[1].dtype
    if STRING in (x.dtype, target):
        return None
    if is_integer(x.dtype) and is_integer(target):
        x = x.astype(np.int64)
        if fault == "integers pass through float64":
            x = x.astype(np.float64).astype(np.int64)
        if fault == "int8 saturates" and target == np.int8:
            x = np.clip(x, -128, 127)
        return x.astype(target) if value_bits(target) >= 8 else x.astype(np.int8).astype(target)
    if target == np.bool_:
        return np.abs(x.astype(np.float64)) > 0 if fault == "NaN is false" else x.astype(np.float64) != 0
    if is_integer(target):
        x = x.astype(np.float64)
        if value_bits(target) < 8:
            return np.rint(x).astype(np.int8).astype(target)
        return (np.floor(x) if fault == "negative fractions round down" else x).astype(target)
    return to_float(node, x, target, fault)


def to_float(node, x, target, fault):
    if target.itemsize >= 4:
        return x.astype(target)
    if x.dtype.itemsize >= 4 and x.dtype != np.float32:
        return None
    x, saturate = x.astype(np.float32), node.attribute("saturate") != 0
    if target == ml_dtypes.float8_e8m0fnu:
        return to_e8m0(x, node.attribute("round_mode"), saturate, fault)
    if fault == "bfloat16 ties go away from zero" and target == ml_dtypes.bfloat16:
        x = np.where(np.isfinite(x), (x.view(np.uint32) | np.uint32(1)).view(np.float32), x)
    if fault == "float8 is reached through float16" and target.itemsize == 1:
        x = np.where(np.abs(x) < 65000, x.astype(np.float16), x)
    is_old = node.version < 24 and fault != "infinity saturates in FNUZ before version 24"
    return narrowed(x, target, saturate, np.nan if is_old else None)


def spread(node, position, fault):
    x, array, block = node.inputs[0], node.optional(position), node.attribute("block_size")
    array = np.float32(0) if array is None else array.astype(np.float32)
    if array.size == 1:
        return array.reshape(())
    axis = node.attribute("axis") % x.ndim
    if not block:
        return array.reshape([-1 if place == axis else 1 for place in range(x.ndim)])
    if fault == "the block size is worked out from the shapes" and array.size:
        block = -(-x.shape[axis] // array.shape[axis])
    return array.take(np.arange(x.shape[axis]) // block, axis)


def quantize(node, fault=None, reciprocal=False):
    scale, zero = spread(node, 1, fault), spread(node, 2, fault)
    given, code = node.optional(2), node.attribute("output_dtype")
    dtype = given.dtype if given is not None else BY_CODE[code] if code else np.dtype(np.uint8)
    working = BY_CODE.get(node.attribute("precision"), node.inputs[1].dtype)
    if node.version < 23 or working.itemsize == 1 or not is_float(working):
        working = np.dtype(np.float32)
    x, scale = node.array(0).astype(np.float64).astype(working), scale.astype(working)
    if working.itemsize == 2 and node.inputs[0].dtype == np.int32:
        return None  # ml_dtypes would round it twice.
    quotient = in_float32(np.asarray(x * (working.type(1) / scale) if reciprocal else x / scale))
    if is_float(dtype):
        return (
            narrowed(np.asarray(quotient + zero, np.float32), dtype, node.attribute("saturate"))
            if working != np.float64
            else None
        )
    if fault == "the zero point is added before rounding":
        levels = np.rint(quotient + zero)
    elif fault == "ties go away from zero":
        levels = np.trunc(quotient + np.copysign(0.5, quotient.astype(np.float64))) + zero
    elif fault == "the quotient passes through int32":
        levels = np.rint(quotient).astype(np.int32) + zero
    else:
        levels = np.rint(quotient) + zero
    limits = ml_dtypes.iinfo(dtype)
    return np.clip(levels, limits.min, limits.max).astype(np.int32).astype(dtype)


def dequantize(node, fault=None):
    x, scale, zero = node.array(0), spread(node, 1, fault), spread(node, 2, fault)
    difference = x.astype(np.float32) - zero
    if fault == "the difference wraps in int16" and x.dtype == np.int16:
        difference = difference.astype(np.int32).astype(np.int16)
    return (difference * scale).astype(BY_CODE.get(node.attribute("output_dtype"), node.inputs[1].dtype))


def dynamic_quantize(node, fault=None, reciprocal=False):
    x = node.array(0)
    seen = (
        x.ravel()[: x.size // 4 * 4] if fault == "the range misses the last elements" and x.size > 64 else x
    )
    least, most = seen.min(initial=0), seen.max(initial=0)
    if fault == "the range leaves 0 out" and x.size:
        least, most = x.min(), x.max()

    def divide(a, b):
        return a * (np.float32(1) / b) if reciprocal else a / b

    scale = np.float32(1) if most == least else divide(most - least, np.float32(255))
    zero = np.clip(divide(-least, scale), 0, 255)
    zero = np.floor(zero + 0.5) if fault == "the zero point's ties go up" else np.rint(zero)
    return np.clip(np.rint(divide(x, scale)) + zero, 0, 255).astype(np.uint8), scale, zero.astype(np.uint8)


KERNELS = {
    "Cast": cast,
    "CastLike": cast,
    "QuantizeLinear": quantize,
    "DequantizeLinear": dequantize,
    "DynamicQuantizeLinear": dynamic_quantize,
}
FAULTS = {
    "Cast": [
        "NaN is false",
        "integers pass through float64",
        "int8 saturates",
        "negative fractions round down",
        "bfloat16 ties go away from zero",
        "infinity saturates in FNUZ before version 24",
        "e8m0 ties go down",
    ],
    "CastLike": ["float8 is reached through float16"],
    "QuantizeLinear": [
        "the zero point is added before rounding",
        "ties go away from zero",
        "the quotient passes through int32",
    ],
    "DequantizeLinear": ["the block size is worked out from the shapes", "the difference wraps in int16"],
    "DynamicQuantizeLinear": [
        "the range misses the last elements",
        "the range leaves 0 out",
        "the zero point's ties go up",
    ],
}

PROOF = Proof(
    sound=[
        *(Kernel(op, "plain", kernel) for op, kernel in KERNELS.items()),
        Kernel("QuantizeLinear", "by a reciprocal", partial(quantize, reciprocal=True)),
        Kernel("DynamicQuantizeLinear", "by a reciprocal", partial(dynamic_quantize, reciprocal=True)),
    ],
    planted=[Kernel(op, fault, partial(KERNELS[op], fault=fault)) for op in FAULTS for fault in FAULTS[op]],
    body=[
        Differs(
            "CastLike",
            "onnx.reference casts an infinity to a FNUZ type by version 24's table in every version.",
            lambda case: (
                case.opset < 24
                and case.given(1).dtype.name.endswith("fnuz")
                and np.isinf(case.given(0).astype(np.float64)).any()
            ),
        ),
        Differs(
            "CastLike",
            "onnx.reference gives strings in a dtype of fixed width.",
            lambda case: case.given(1).dtype == STRING,
        ),
        Differs(
            "CastLike",
            "The body drops round_mode, and onnx.reference turns an infinity into NaN although it saturates.",
            lambda case: case.given(1).dtype == ml_dtypes.float8_e8m0fnu,
        ),
    ],
)
