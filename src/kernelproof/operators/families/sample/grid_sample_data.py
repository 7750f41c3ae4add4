"""Images and grids for GridSample."""

import math
from functools import cache

import ml_dtypes
import numpy as np

from ....core.case import Array
from ....core.dtypes import DType, is_float, is_integer
from ...choices import Choices
from ...tensors import Shape, cast, counting, random_bits, special_values, sprinkle

EXACT_LENGTH = 17
"""On axes up to this long, a multiple of 1/32 maps to a pixel without rounding."""
_FAR = (1e5, 9e6, 1e9, 4e9, 1e19, 1e30, 3e38)


def image(choices: Choices, dtype: DType, shape: Shape) -> Array:
    if not (is_float(dtype) or is_integer(dtype)):
        return counting(dtype, shape)
    style = choices.weighted(("counting", 2), ("random", 8), ("tiny", 1), ("large", 1), ("special", 2))
    if style == "counting":
        return counting(dtype, shape)
    rng = choices.rng()
    if is_integer(dtype):
        pixels = (
            cast(rng.integers(0, 100, shape), dtype) if style == "random" else random_bits(rng, dtype, shape)
        )
    else:
        limits = ml_dtypes.finfo(dtype)
        scale = {"tiny": float(limits.smallest_normal), "large": float(limits.max) / 64}.get(style, 4.0)
        pixels = cast(rng.uniform(-1, 1, shape) * scale, dtype)
    if style == "special" and not choices.plain:
        sprinkle(choices, pixels, special_values(dtype))
    return pixels


def ramp(dtype: DType, shape: Shape) -> Array:
    """Values that tell the position, so that a few pixels of doubt still leave a narrow range."""
    period = counting(dtype, (251,), start=0)
    return np.resize(period, shape)


@cache
def _landmarks(dtype: DType) -> Array:
    """Where a formula changes, and where an index stops fitting its type."""
    limits = ml_dtypes.finfo(dtype)
    far = [value for value in _FAR if value < float(limits.max)] + [float(limits.max)]
    sizes = [
        1.0,
        1 - float(limits.epsneg),
        1 + float(limits.eps),
        3.0,
        float(limits.smallest_subnormal),
        *far,
    ]
    return cast([sign * size for size in sizes for sign in (1, -1)], dtype)


def grid(choices: Choices, dtype: DType, shape: Shape, exact: bool) -> Array:
    """With `exact`, every coordinate is a multiple of 1/32, which makes many ties."""
    reach = choices.weighted((1, 5), (1.5, 4), (7, 2))
    if exact:
        steps = choices.pick([2, 4, 8, 32])
        most = int(steps * reach)
        points = choices.rng().integers(-most, most, shape, endpoint=True) / steps
    else:
        points = _spread(choices, shape) * reach
    return _with_extremes(choices, cast(points, dtype))


def _with_extremes(choices: Choices, coordinates: Array) -> Array:
    dtype = coordinates.dtype
    if choices.rarely(4):
        sprinkle(choices, coordinates, _landmarks(dtype), most=4)
    if choices.rarely(6):
        # Finite, but the pixel that it stands for is not.
        largest = float(ml_dtypes.finfo(dtype).max)
        sprinkle(choices, coordinates, cast([0.88 * largest, -0.88 * largest], dtype))
    if choices.rarely(16):
        sprinkle(choices, coordinates, cast([math.inf, -math.inf, math.nan], dtype))
    return coordinates


def _spread(choices: Choices, shape: Shape) -> Array:
    style = choices.weighted(("centre", 1), ("random", 24), ("smooth", 7))
    if style == "centre" and not choices.plain:
        return np.zeros(shape)
    noise = choices.rng().uniform(-1, 1, shape)
    if style != "smooth" or len(shape) != shape[-1] + 2:
        return noise
    # Near the identity, as optical flow is: neighbouring points share their pixels.
    smooth: Array = _identity(shape) + 0.1 * noise
    return smooth


def warp(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """A zoom and a shear of each image, with a jitter of about a pixel."""
    rng, identity, rank = choices.rng(), _identity(shape), shape[-1]
    zoom, shear = choices.pick([1, 0.6, 1.3]), rng.uniform(-0.2, 0.2, (shape[0], *[1] * rank, rank))
    jitter = rng.uniform(-1, 1, shape) / np.array(shape[-2:0:-1])
    return _with_extremes(choices, cast(zoom * identity + shear * identity[..., ::-1] + jitter, dtype))


def _identity(shape: Shape) -> Array:
    centres = [(2 * np.arange(length) + 1) / max(1, length) - 1 for length in shape[1:-1]]
    return np.stack(np.meshgrid(*centres, indexing="ij")[::-1], axis=-1)
