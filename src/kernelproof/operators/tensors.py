"""The contents of tensors."""

import math
from functools import cache

import ml_dtypes
import numpy as np

from ..core.case import Array
from ..core.dtypes import STRING, DType, is_float, is_integer, value_bits
from .choices import Choices

Shape = tuple[int, ...]
INT64: DType = np.dtype(np.int64)
FLOAT32: DType = np.dtype(np.float32)
_FEW_ADDENDS = 64
MOST_ELEMENTS = 1 << 25
"""Of one tensor. The references work on whole tensors in host memory."""


class TooLarge(Exception):
    pass


def require_room(shape: Shape) -> None:
    if math.prod(shape) > MOST_ELEMENTS:
        raise TooLarge(f"a tensor has over {MOST_ELEMENTS:,} elements")


def int64(values: object) -> Array:
    return np.array(values, INT64)


def cast(values: object, dtype: DType) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(dtype)


def counting(dtype: DType, shape: Shape, start: int = 1) -> Array:
    """1, 2, 3 and so on, as far as the type goes: easy to read in a failure."""
    count = np.arange(start, start + math.prod(shape)).reshape(shape)
    if dtype == STRING:
        return np.array([f"s{n}" for n in count.ravel()], STRING).reshape(shape)
    if dtype.kind == "c":
        return cast(count - 0.5j * count, dtype)
    if (bits := value_bits(dtype)) <= 8:
        return cast(count % 2**bits, np.dtype(np.uint8)).view(dtype)
    return cast(count % 251 if bits == 16 else count, dtype)


def random_bits(rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
    raw = np.frombuffer(rng.bytes(math.prod(shape) * dtype.itemsize), np.uint8)
    return np.asarray(raw & (2 ** min(8, value_bits(dtype)) - 1)).view(dtype).reshape(shape)


@cache
def special_values(dtype: DType) -> Array:
    """Values that do not survive a careless conversion."""
    if dtype.kind == "c":
        parts = special_values(np.dtype(f"f{dtype.itemsize // 2}"))
        return np.stack([parts, parts[::-1]], axis=1).view(dtype).ravel()
    bits = value_bits(dtype)
    sign, ones = 1 << (bits - 1), (1 << bits) - 1
    patterns = [sign, ones, sign - 1, 0, 1, sign | 1]
    if is_integer(dtype):
        patterns += [ones - 2, 2**24 + 1, 2**32 + 1, 2**53 + 1, -(2**53) - 1]
    elif is_float(dtype):
        fraction = (1 << ml_dtypes.finfo(dtype).nmant) - 1
        infinity = (sign - 1) & ~fraction
        # Infinities, a signalling and a quiet NaN with payloads, the largest finite and subnormal values.
        patterns += [infinity, sign | infinity, infinity | 1, infinity | (fraction + 1) // 2 | 5]
        patterns += [infinity - 1, fraction]
    return np.array([pattern & ones for pattern in patterns], f"u{dtype.itemsize}").view(dtype)


def sprinkle(choices: Choices, array: Array, values: Array, most: int = 3) -> None:
    """Put a few of `values` into `array`."""
    flat = array.reshape(-1)
    for _ in range(choices.between(1, most) if flat.size else 0):
        place, source = choices.between(0, flat.size - 1), choices.between(0, len(values) - 1)
        flat[place : place + 1] = values[source : source + 1]  # A slice keeps NaN payloads.


def any_bits(choices: Choices, dtype: DType, shape: Shape, start: int = 1) -> Array:
    """Data for an operator that only moves it."""
    require_room(shape)
    if dtype == STRING or choices.plain:
        return counting(dtype, shape, start)
    style = choices.weighted(("counting", 2), ("random", 3), ("special", 3))
    array = random_bits(choices.rng(), dtype, shape) if style == "random" else counting(dtype, shape, start)
    if style == "special":
        sprinkle(choices, array, special_values(dtype))
    return array


def numbers(choices: Choices, dtype: DType, shape: Shape, extremes: bool = True) -> Array:
    """Data for an operator that computes. With `extremes`, some of it is tiny, huge or not finite."""
    require_room(shape)
    if dtype.kind == "c":
        parts = numbers(choices, np.dtype(f"f{dtype.itemsize // 2}"), (*shape, 2), extremes)
        return parts.view(dtype).reshape(shape)
    if not (is_float(dtype) or is_integer(dtype)):
        return any_bits(choices, dtype, shape)
    unusual = int(extremes and not choices.plain)
    style = choices.weighted(
        ("counting", 1),
        ("whole", 4),
        ("random", 6),
        ("scattered", 2),
        ("special", 3 * unusual),
        ("bits", unusual),
    )
    if style == "counting":
        return counting(dtype, shape)
    rng = choices.rng()
    if style == "bits":
        return random_bits(rng, dtype, shape)
    if style == "whole" or is_integer(dtype):
        # Few values make ties, and sums of them are exact in any order.
        most = 3 if style == "whole" else 2 ** (value_bits(dtype) - 2) if style == "scattered" else 50
        array = cast(
            rng.integers(0 if dtype.name.startswith("u") else -most, most, shape, endpoint=True), dtype
        )
    else:
        scale = 2.0 ** rng.integers(-8, 8, shape) if style == "scattered" else 4
        array = cast(rng.uniform(-1, 1, shape) * scale, dtype)
    if style == "special":
        sprinkle(choices, array, special_values(dtype))
    return array


def addends(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """`numbers` for a sum. The bound of a long one is wide, so many of those are exact in any order.

    They have a few whole numbers among zeros, which even bfloat16 adds up without rounding.
    """
    if math.prod(shape) <= _FEW_ADDENDS or choices.one_in(2):
        return numbers(choices, dtype, shape)
    require_room(shape)
    sparse, rng = np.zeros(math.prod(shape)), choices.rng()
    places = [0, -1, *rng.integers(0, sparse.size, _FEW_ADDENDS)]
    sparse[places] = rng.choice([1, 2, 3] if dtype.kind in "ub" else [1, 2, 3, -1, -2], len(places))
    return cast(sparse.reshape(shape), dtype)


def has_nan(array: Array | None) -> bool:
    if array is None or not (is_float(array.dtype) or array.dtype.kind == "c"):
        return False
    with np.errstate(invalid="ignore"):
        return bool(np.isnan(array).any())


def has_negative_zero(array: Array) -> bool:
    if array.dtype.kind == "c":
        return has_negative_zero(array.real) or has_negative_zero(array.imag)
    with np.errstate(invalid="ignore"):
        return is_float(array.dtype) and bool(((array == 0) & np.signbit(array)).any())
