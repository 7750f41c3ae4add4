"""RoiAlign: each region is cut into bins, and each bin pools a regular grid of bilinear samples."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...arrays import Array, positions
from ...errors import Undefined
from ...expectation import Expectation
from ...interval import around
from ...node import CheckedNode
from ...precision import Precision, is_power_of_two
from ...result import Result
from ...rulings import Readings, Ruling, touched
from .rounding import arithmetic_rulings, never_round, precision_for, underflow

WEIGHTED_MAXIMUM = Ruling(
    "maximum of weighted pixels",
    refusable=False,
    ours="RoiAlign's `max` is the greatest of the interpolated samples",
    other="The greatest of their pixels times their weights, as in ONNX's official test",
)
ROI_LIMITS = Ruling(
    "region at the limits",
    refusable=False,
    ours="In RoiAlign a sample more than a pixel outside the image is 0, and a region that is not shifted by "
    "half a pixel is at least one pixel wide",
    other="Anything in such a bin",
)
_MOST_SAMPLES = 1 << 26


@dataclass(frozen=True)
class _Samples:
    """Along one axis of the image. The arrays' last axis runs over the samples of a bin."""

    x: Array
    """Clamped to the image."""
    error: Array
    is_used: Array
    is_inside: Array
    is_sure: Array
    """False where rounding may decide how many samples there are, or whether one is inside."""
    is_at_limit: Array

    def taps(self, length: int) -> list[tuple[Array, Array]]:
        """The two pixels, with their weights."""
        low, fraction = self.x.astype(np.int64), self.x % 1
        pixels = low, np.minimum(low + 1, length - 1)
        return list(zip(pixels, ((1 - fraction) * self.is_inside, fraction * self.is_inside), strict=True))


class RoiAlignResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._image, self._rois, self._batches = image, rois, batches = tuple(map(node.array, range(3)))
        self._is_max = node.choice("mode", ("avg", "max")) == "max"
        modes = ("half_pixel", "output_half_pixel")
        self._shifts = node.version >= 16 and node.choice("coordinate_transformation_mode", modes) == modes[0]
        self._scale, self._ratio = node.attribute("spatial_scale"), node.attribute("sampling_ratio")
        bins = node.attribute("output_height"), node.attribute("output_width")
        if image.ndim != 4 or batches.ndim != 1 or rois.shape != (batches.size, 4):
            raise node.invalid("X must have rank 4, rois the shape [n, 4] and batch_indices the shape [n]")
        if ((batches < 0) | (batches >= len(image))).any():
            raise node.invalid(f"a batch index lies outside [0, {len(image) - 1}]")
        if self._ratio < 0 or min(bins) < 0:
            raise node.invalid("sampling_ratio, output_height and output_width cannot be negative")
        if 0 in (*bins, *image.shape[2:]):
            raise node.invalid("neither the image nor the output may have an empty spatial axis", house=True)
        self.shape, self.dtype = (len(rois), image.shape[1], *bins), image.dtype

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        precision = precision_for(self.dtype, readings)
        shape, (roi, channel, *bins) = positions(self.shape, at)
        rows, columns = (self._samples(axis, roi, bins[axis], precision) for axis in (0, 1))
        if math.prod(shape) * rows.x.shape[-1] * columns.x.shape[-1] > _MOST_SAMPLES:
            raise Undefined("RoiAlign: there are too many samples to judge")
        height, width = self._image.shape[2:]
        plane = ((self._batches[roi] * self.shape[1] + channel) * height)[..., None]
        nearby, wide = _greatest_nearby(self._image), np.promote_types(precision.wide, np.float64)
        pool, start = (np.maximum, -np.inf) if self._is_max else (np.add, 0)
        value, error, size = np.full(shape, start, wide), np.zeros(shape), np.zeros(shape)
        for n in range(rows.x.shape[-1]):
            row = _Samples(*(part[..., n : n + 1] for part in vars(rows).values()))
            used = row.is_used & columns.is_used
            terms = [
                self._image.take((plane + y) * width + x).astype(wide) * (y_weight * x_weight)
                for (y, y_weight), (x, x_weight) in product(row.taps(height), columns.taps(width))
            ]
            samples = (np.maximum if WEIGHTED_MAXIMUM in readings else np.add).reduce(terms)
            y, x = (np.rint(one.x).astype(np.int64) for one in (row, columns))
            most = nearby.take((plane + y) * width + x).astype(np.float64)
            doubt = 2 * row.error + 2 * columns.error + 8 * precision.u
            errors = most * doubt * (row.is_inside & columns.is_inside)
            value = pool(value, pool.reduce(samples, -1, where=used, initial=start))
            error = pool(error, pool.reduce(errors, -1, where=used, initial=0))
            size += most.sum(-1, where=used)
        count = rows.is_used.sum(-1) * columns.is_used.sum(-1)
        if not self._is_max:
            value, error = value / count, (error + (4 * count + 5) * precision.u * size * (error > 0)) / count
        error += 8 * count * underflow(self.dtype, precision, readings) * (error > 0)
        graded = (count > 0) & (size < precision.largest / 4)
        for axis in (rows, columns):
            is_open = ~axis.is_sure | (axis.is_at_limit & (ROI_LIMITS in readings))
            graded = graded & ~(is_open & axis.is_used).any(-1)
        return around(np.where(graded, value, 0), np.where(graded, error, 0), self.dtype, graded)

    def rulings(self) -> list[Ruling]:
        return [*touched({WEIGHTED_MAXIMUM: self._is_max}), *arithmetic_rulings(self._image), ROI_LIMITS]

    def _samples(self, axis: int, roi: Array, bin_number: Array, precision: Precision) -> _Samples:
        """Axis 0 is y, which a region gives second."""
        length, bins, u = self._image.shape[2 + axis], self.shape[2 + axis], precision.u
        wide = np.promote_types(precision.wide, np.float64)
        ends = np.stack([self._rois[roi, 1 - axis], self._rois[roi, 3 - axis]]).astype(wide)[..., None]
        is_finite = np.isfinite(ends * self._scale).all(0)
        start, end = np.where(is_finite, ends * self._scale, 0) - self._shifts / 2
        is_widened = (end - start < 1) & (not self._shifts)
        extent = np.where(is_widened, 1, end - start)
        reach = np.maximum(abs(start), abs(end)) + 1
        extent_error = 6 * u * reach * ~never_round([start, end, 0.5], 2 * reach, precision)
        count, count_is_sure = np.full(extent.shape, self._ratio), True
        if not self._ratio:
            count = np.ceil(extent / bins)
            is_whole = (count * bins == extent) & (extent_error == 0)
            doubt = extent_error + 6 * u * abs(extent)
            fewest = np.ceil(np.maximum(extent - doubt, not self._shifts) / bins)
            count_is_sure = is_whole | (fewest == np.ceil((extent + doubt) / bins))
        if count.max() * np.broadcast(roi, bin_number).size > _MOST_SAMPLES // 16:
            raise Undefined("RoiAlign: there are too many samples to judge")
        number, count = np.arange(max(1, int(count.max()))), np.maximum(count, 0)
        step = extent / (bins * np.maximum(count, 1))
        x = start + (bin_number[..., None] * count + number + 0.5) * step
        is_exact = is_power_of_two(bins * count) & never_round([start, step / 2, 0.5], 2 * reach, precision)
        error = (u * (8 * reach + 12 * abs(extent)) * ~is_exact).astype(np.float64)
        is_inside = (x >= -1) & (x <= length)
        is_sure = (np.minimum(abs(x + 1), abs(x - length)) >= error) & ((error < 0.5) | ~is_inside)
        parts = np.clip(x, 0, length - 1), error, number < count, is_inside
        return _Samples(
            *np.broadcast_arrays(*parts, is_sure & is_finite & count_is_sure, ~is_inside | is_widened)
        )


def _greatest_nearby(image: Array) -> Array:
    """The greatest magnitude among each pixel and its eight neighbours. It keeps a NaN."""
    sizes = np.abs(image.astype(np.promote_types(image.dtype, np.float32)))
    for lines in (sizes, sizes.swapaxes(2, 3)):
        pairs = np.maximum(lines[..., 1:], lines[..., :-1])
        lines[..., 1:] = pairs
        np.maximum(lines[..., :-1], pairs, out=lines[..., :-1])
    return np.asarray(sizes)
