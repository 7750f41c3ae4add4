"""From grid values to pixel coordinates, with the error that a kernel may have made on the way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....arrays import Array
from ....precision import Precision

# At this grid value every tap of every mode is outside the image, so nothing changes further out.
_FAR_OUTSIDE = 16.0
# From here on, the error of a reflected coordinate spans the image even in float64.
_LOST = 2.0**60


@dataclass(frozen=True)
class Span:
    """Exact pixel coordinates and the ends of their error. Each array is [element, spatial axis]."""

    low: Array
    exact: Array
    high: Array

    def __getitem__(self, elements: Array | slice) -> Span:
        return Span(self.low[elements], self.exact[elements], self.high[elements])

    def clamped(self, least: Array | float, greatest: Array | float) -> Span:
        return Span(*(np.minimum(np.maximum(x, least), greatest) for x in (self.low, self.exact, self.high)))


@dataclass(frozen=True)
class Geometry:
    lengths: Array
    """Of the image's spatial axes, outermost first."""
    padding: str
    align_corners: bool
    reach: int
    """How far from a coordinate a pixel stops having weight: 2 for cubic, otherwise 1."""

    @property
    def period(self) -> Array:
        """The distance after which a reflected image repeats."""
        return np.asarray(np.maximum(2 * (self.lengths - self.align_corners), 1))

    def pixel(self, taps: Array) -> Array:
        """The pixel that stands in for each integer position in [..., axis]. `zeros` must mask it."""
        if self.padding != "reflection":
            return np.asarray(np.minimum(np.maximum(taps, 0), self.lengths - 1))
        mirrored = -taps if self.align_corners else -1 - taps
        return np.asarray(np.minimum(taps % self.period, mirrored % self.period))

    def is_zero(self, taps: Array) -> Array:
        return np.asarray(((taps < 0) | (taps >= self.lengths)) & (self.padding == "zeros"))

    def locate(self, grid: Array, precision: Precision) -> Span:
        """Where grid values point, moved near the image in a way that changes no result."""
        reflects, lengths = self.padding == "reflection", self.lengths
        limit = _LOST if reflects else _FAR_OUTSIDE
        g = np.minimum(np.maximum(grid, -limit), limit).astype(precision.wide)
        x = unnormalise(g, lengths, self.align_corners)
        error = precision.u * lengths * (2 * (np.abs(g) + 1) + 3 * reflects)
        error[self._is_exact(g, precision)] = 0
        if reflects:
            x, error = np.fmod(x, self.period), np.minimum(error, self.period)
            return Span(x - error, x, x + error)
        margin = self.reach + 1 if self.padding == "zeros" else self.reach - 1
        return Span(x - error, x, x + error).clamped(-margin, lengths - 1 + margin)

    def _is_exact(self, g: Array, precision: Precision) -> Array:
        """Where no sensible formula for the coordinate rounds, in any order, fused or not.

        If g is a multiple of 2^-q, then so is every intermediate result, or its double. All of
        them are below `largest`, so they are representable if `largest` * 2^q fits the significand.
        """
        largest = (np.abs(g) + (5 if self.padding == "reflection" else 1)) * self.lengths + 1
        q = precision.digits - np.frexp(largest)[1]
        scaled = np.ldexp(g, q)
        # On an axis of one pixel, the coordinate is multiplied by 0 or else cannot matter.
        moot = (self.lengths == 1) & (self.align_corners or self.padding != "zeros")
        return np.asarray(((q >= 0) & (scaled == np.rint(scaled))) | moot)


def unnormalise(g: Array, lengths: Array, align_corners: bool) -> Array:
    """-1 and 1 are the centres of the end pixels with `align_corners`, and their outer edges without."""
    return np.asarray((g + 1) / 2 * (lengths - 1) if align_corners else ((g + 1) * lengths - 1) / 2)


@np.errstate(all="ignore")
def pixel_coordinates(attributes: Mapping[str, Any], x_shape: Sequence[int], grid: Array) -> Array:
    """Where each grid value points before padding, in float64 and in the grid's own axis order."""
    lengths = np.array(x_shape[:1:-1], np.float64)
    return unnormalise(grid.astype(np.float64), lengths, bool(attributes.get("align_corners", 0)))
