"""The data of quantization: scales, zero points, and values that divide to ties."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import BY_CODE, DType, is_float, is_integer
from ....references.families.cast.formats import E8M0
from ...attributes import attribute_of
from ...choices import Choices
from ...model_node import ModelNode
from ...tensors import Shape, cast, counting, random_bits, require_room, special_values, sprinkle
from .landmarks import POOL, landmarks, nudged, spread


def quantized_dtype(node: Case | ModelNode) -> DType:
    is_input = node.op == "DequantizeLinear"
    for given in (node.input(0) if is_input else None, node.input(2)):
        if given is not None and given.dtype is not None:
            return given.dtype
    return BY_CODE.get(0 if is_input else attribute_of(node, "output_dtype"), np.dtype(np.uint8))


def scales(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """Mostly powers of two, by which every kernel divides exactly, so that ties are judged."""
    require_room(shape)
    is_exact, rng = choices.weighted((True, 3), (False, 2)), choices.rng()
    if is_integer(dtype):
        return cast(2 ** rng.integers(0, 5, shape) if is_exact else rng.integers(1, 100, shape), dtype)
    values = 2.0 ** (rng.integers(-7, 4, shape) if is_exact or dtype == E8M0 else rng.uniform(-10, 4, shape))
    if dtype != E8M0 and choices.rarely(12):
        values = values * rng.choice([1, -1], shape)
    return cast(values, dtype)


def zero_points(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """A float type seldom has one, and int32 never."""
    if dtype == np.int32 or not (choices.rarely(4) if is_float(dtype) else choices.weighted((0, 1), (1, 5))):
        return np.zeros(shape, dtype)
    rng = choices.rng()
    return cast(rng.integers(-4, 5, shape) / 2, dtype) if is_float(dtype) else random_bits(rng, dtype, shape)


def dequantizable(choices: Choices, dtype: DType, shape: Shape) -> Array:
    require_room(shape)
    if choices.weighted((True, 1), (False, 7)) and not choices.plain:
        return counting(dtype, shape)
    array = random_bits(rng := choices.rng(), dtype, shape)
    if dtype == np.int32:
        array = np.asarray(array >> rng.integers(0, 28, shape, np.int32))
    if choices.rarely(2):
        sprinkle(choices, array, special_values(dtype))
    return array


def quantizable(
    choices: Choices, dtype: DType, shape: Shape, levels: DType, scale: Array, zero: Array
) -> Array:
    """Values that land on `levels`, between them and just beyond them. The scale and zero broadcast."""
    require_room(shape)
    rng = choices.rng()
    pool = landmarks(rng, levels, min(math.prod(shape), POOL), (1e-9, 1e9), ends=0.15)
    if not (has_extremes := choices.rarely(3)):
        pool = np.where(np.isfinite(pool), pool, 1)
    array = nudged(rng, ((spread(rng, pool, shape) - zero) * scale).reshape(-1), dtype).reshape(shape)
    if has_extremes:
        sprinkle(choices, array, special_values(dtype))
    return array
