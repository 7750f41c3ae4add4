"""The contents of tensors."""

import math
from functools import cache

import ml_dtypes
import numpy as np

from ..core.case import Array
from ..core.dtypes import STRING, DType, is_float, is_integer, value_bits
from .choices import Choices

Shape = tuple[int, ...]
MOST_ELEMENTS = 1 << 25
"""Of one tensor. The references work on whole tensors in host memory."""


class TooLarge(Exception):
    pass


def require_room(shape: Shape) -> None:
    if math.prod(shape) > MOST_ELEMENTS:
        raise TooLarge(f"a tensor has over {MOST_ELEMENTS:,} elements")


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


def has_nan(array: Array | None) -> bool:
    if array is None or not (is_float(array.dtype) or array.dtype.kind == "c"):
        return False
    with np.errstate(invalid="ignore"):
        return bool(np.isnan(array).any())
