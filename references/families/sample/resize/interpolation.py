"""The bound of an interpolated image, from the error of its weights and the roundings of its sums."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....arrays import Array, is_integer
from ....expectation import Expectation
from ....interval import Interval, around
from ....precision import Precision
from ....rulings import SATURATION, Readings, Ruling
from ..rounding import underflow
from .filters import Filter, Taps, filtered, filtered_at
from .geometry import Coordinates, ResizedAxis

INTEGER_PASSES = Ruling(
    "integer arithmetic in Resize",
    refusable=False,
    ours="Integers are interpolated as floats, and converted once",
    other="Each axis's result is rounded and saturated, and weights of 8-bit pixels have 10 binary places",
)


@dataclass(frozen=True)
class Interpolation:
    filter: Filter
    axes: Sequence[ResizedAxis]
    coordinates: Coordinates
    chosen: Sequence[Array] | None
    """An index along each axis for the elements that are judged, or None for all."""
    precision: Precision
    readings: Readings

    def of(self, image: Array) -> Expectation:
        """Of real numbers."""
        sizes, in_passes = np.abs(image.astype(np.float64)), INTEGER_PASSES in self.readings
        is_wild = ~(sizes < self.precision.largest / 16)
        if any_wild := bool(is_wild.any()):
            image, sizes = np.where(is_wild, np.zeros((), image.dtype), image), np.where(is_wild, 0, sizes)
        taps = {
            n: self._taps(n, *self.coordinates[n]) for n, axis in enumerate(self.axes) if not axis.is_kept
        }
        if in_passes and image.dtype.itemsize == 1:
            taps = {n: replace(own, errors=own.errors + 2.0**-10) for n, own in taps.items()}
        value = self._summed(image, taps, lambda own: own.weights)
        most = self._summed(sizes, taps, lambda own: np.abs(own.weights) + own.errors)
        error = np.maximum(most - self._summed(sizes, taps, lambda own: np.abs(own.weights)), 0)
        roundings = math.prod(own.pixels.shape[-1] for own in taps.values()) + len(taps)
        tiny = 2 * underflow(image.dtype, self.precision, self.readings)
        error += roundings * (self.precision.u * most + tiny * (most > 0))
        graded = most < self.precision.largest
        if any_wild:
            graded &= ~self._reads(is_wild)
        value, error = np.where(graded, value, 0), np.where(graded, error, 0)
        if not is_integer(image.dtype):
            return around(value, error, image.dtype, graded)
        if in_passes:
            error += _lost_between_passes(image, list(taps.values()))
        # ONNX does not say how a result becomes an integer: down, toward zero, or to the nearest.
        low, high = (
            np.floor(value - error),
            np.maximum(np.trunc(value + error), np.floor(value + error + 0.5)),
        )
        saturate = SATURATION not in self.readings
        return Interval(image.dtype, value, low, high, graded=graded, rough=True, saturate=saturate)

    def _taps(self, number: int, x: Array, error: Array) -> Taps:
        axis = self.axes[number]
        scale = x.dtype.type(axis.scale.numerator) / axis.scale.denominator
        return self.filter.taps(x, error, axis.length, scale, self.precision.u)

    def _summed(self, pixels: Array, taps: Mapping[int, Taps], weights: Callable[[Taps], Array]) -> Array:
        by_axis = {number: (own.pixels, weights(own)) for number, own in taps.items()}
        wide = np.promote_types(self.precision.wide, np.float64)
        if self.chosen is None:
            return filtered(pixels, by_axis, wide)
        return filtered_at(pixels, by_axis, wide, self.chosen)

    def _reads(self, marked: Array) -> Array:
        """Where a kernel may read a marked pixel: even with a weight of 0, or after clamping x."""
        taps = {
            number: self._taps(number, np.clip(x, 0, length - 1), error)
            for number, ((x, error), length) in enumerate(zip(self.coordinates, marked.shape, strict=True))
        }
        return np.asarray(self._summed(marked, taps, lambda own: own.errors != 0) > 0)


def _lost_between_passes(image: Array, taps: Sequence[Taps]) -> float:
    """Each pass but the last loses a fraction, and whatever overshoots the type."""
    gain = math.prod(float(np.nanmax(np.abs(own.weights).sum(-1), initial=1)) for own in taps)
    limits, least, greatest = np.iinfo(image.dtype), float(image.min()), float(image.max())
    overshoot = (gain - 1) / 2 * (greatest - least) - min(limits.max - greatest, least - limits.min)
    return max(0, len(taps) - 1) * gain * (1 + max(0, overshoot))
