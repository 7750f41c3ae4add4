"""Modes `linear` and `cubic`: weighted sums along each axis, with weights that carry their error."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ....arrays import Array, Shape, strides
from ....errors import Undefined

_MOST_TAPS = 1 << 24


@dataclass(frozen=True)
class Taps:
    """Along one axis. The arrays' last axis runs over the taps of an output pixel."""

    pixels: Array
    weights: Array
    errors: Array
    """Above 0 for each pixel that a kernel may read."""


@dataclass(frozen=True)
class Filter:
    cubic_a: float | None
    """None for the linear filter."""
    antialias: bool
    exclude_outside: bool

    def weight(self, distance: Array) -> Array:
        s, a = distance, self.cubic_a
        if a is None:
            return np.asarray(np.maximum(1 - s, 0))
        inner, outer = ((a + 2) * s - (a + 3)) * s * s + 1, a * (((s - 5) * s + 8) * s - 4)
        return np.where(s <= 1, inner, np.where(s < 2, outer, 0))

    def taps(self, x: Array, error: Array, length: int, scale: float, u: float) -> Taps:
        a, squeeze = self.cubic_a, min(1, scale) if self.antialias else 1
        radius, slope, roundings = (1, 1, 4) if a is None else (2, 1.5 + abs(a), 32 * (1 + abs(a)))
        reach = radius / squeeze + error[..., None]
        count = math.floor(2 * reach.max()) + 1
        if count * x.size > _MOST_TAPS:
            raise Undefined("Resize: there are too many taps to judge")
        pixels = np.ceil(x[..., None] - reach) + np.arange(count)
        distance = np.abs(pixels - x[..., None])
        is_read = (distance <= reach) & (((pixels >= 0) & (pixels < length)) | (not self.exclude_outside))
        weights = self.weight(distance * squeeze) * is_read
        errors = (slope * np.minimum(squeeze * error[..., None], 1) + roundings * u) * is_read
        if self.antialias or self.exclude_outside:
            total = weights.sum(-1, keepdims=True)
            doubt = (errors + (count + 5) * u * np.abs(weights)).sum(-1, keepdims=True)
            weights = weights / total
            errors = (errors + np.abs(weights) * doubt) / np.where(total > doubt, total - doubt, np.nan)
        return Taps(np.clip(pixels, 0, length - 1).astype(np.int64), weights, errors)


def filtered(image: Array, weights: Mapping[int, tuple[Array, Array]], dtype: np.dtype) -> Array:
    """In full, axis by axis. `weights` has the pixels and the weights of the axes that are resized."""
    # Those that shrink most come first.
    for axis in sorted(weights, key=lambda axis: weights[axis][0].size / image.shape[axis]):
        pixels, factors = (part.reshape(-1, part.shape[-1]) for part in weights[axis])
        taken = np.moveaxis(image, axis, -1)[..., pixels]
        image = np.moveaxis(np.einsum("...ik,ik->...i", taken.astype(dtype), factors.astype(dtype)), -1, axis)
    return image.astype(dtype)


def filtered_at(
    image: Array, weights: Mapping[int, tuple[Array, Array]], dtype: np.dtype, index: Sequence[Array]
) -> Array:
    """The same for some elements, which have an `index` along each axis."""
    if index[0].size * math.prod(pixels.shape[-1] for pixels, _ in weights.values()) > _MOST_TAPS:
        raise Undefined("Resize: there are too many taps to judge")
    places, factors = np.zeros((index[0].size, 1), np.int64), np.ones((index[0].size, 1), dtype)
    for axis, stride in enumerate(strides(image.shape)):
        pixels, own = weights.get(axis, (index[axis][:, None], np.ones((1, 1))))
        rows: Shape = (len(places), -1)
        places = (places[:, :, None] + pixels[:, None] * stride).reshape(rows)
        factors = (factors[:, :, None] * own[:, None]).reshape(rows)
    return np.asarray((image.take(places).astype(dtype) * factors).sum(1))
