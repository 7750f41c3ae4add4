"""The inputs of Resize that say how much: roi, scales and sizes."""

import math

import numpy as np

from ....core.case import Array
from ....core.dtypes import DType
from ...choices import Choices
from ...tensors import Shape, cast

_UP = (2, 3, 4, 1.5, 2.5, 1.3, 1.125, 8)
_DOWN = (0.5, 0.25, 0.6, 0.75, 1 / 3, 0.8, 0.4, 0.125)


def scales_for(choices: Choices, lengths: Shape, resized: list[bool], room: int) -> list[float]:
    """Each leaves a pixel, and together they make at most about `room` elements."""
    scales, growth = [], room / max(1, math.prod(lengths))
    for length, is_resized in zip(lengths, resized, strict=True):
        options = [s for s in choices.pick([_UP, _DOWN]) if length * s >= 1 and s <= max(1, growth)] or [2]
        scales.append(choices.pick(options) if is_resized else 1)
        growth /= scales[-1]
    return scales


def sizes_for(choices: Choices, lengths: Shape, resized: list[bool], room: int) -> list[int]:
    sizes = []
    for length, scale in zip(lengths, scales_for(choices, lengths, resized, room), strict=True):
        near = math.floor(length * scale)
        # One more than a power of two makes the coordinates of aligned corners exact.
        others = [near + 1, 2 ** (near.bit_length() - 1) + 1, *([] if choices.plain else [1])] if near else []
        sizes.append(choices.pick([near, near, *others]) if scale != 1 else length)
    return sizes


def roi_for(choices: Choices, dtype: DType, resized: list[bool], ordered: bool) -> Array:
    """Unless it is `ordered`, it may flip an axis."""
    rng, margin = choices.rng(), choices.pick([0, 0.3])
    ends = np.stack([rng.uniform(-margin, 0.3, len(resized)), rng.uniform(0.8, 1 + margin, len(resized))])
    if choices.one_in(2):
        ends = np.round(ends * 8) / 8
    if not ordered and choices.rarely(5):
        ends = ends[::-1]
    return cast(np.where(resized, ends, [[0], [1]]).ravel(), dtype)
