"""The pixels that an uncertain coordinate may touch: a box in one channel of the image."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....arrays import Array, DType, Readable, gather, is_half, strides
from .coordinates import Geometry

LISTABLE = 256
"""Boxes of up to this many pixels are read all together, and larger ones one by one."""
_LARGEST_READ = 2**16

Ranges = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Boxes:
    plane: Array
    """The flat index of the first pixel of each box's channel."""
    first: Array
    count: Array
    """[box, spatial axis]. A count is 0 where the box lies wholly in zero padding."""
    has_zero: Array
    """Whether zero padding is among the box's values."""

    @classmethod
    def covering(cls, geometry: Geometry, plane: Array, first_tap: Array, last_tap: Array) -> Boxes:
        """The pixels that stand in for the positions from `first_tap` to `last_tap`."""
        start, end = first_tap.astype(np.int64), last_tap.astype(np.int64)
        ends = geometry.pixel(start), geometry.pixel(end)
        first, last, top = np.minimum(*ends), np.maximum(*ends), geometry.lengths - 1
        if geometry.padding == "reflection":
            # A run that passes a mirror turns round at the pixel beside it.
            first = np.where(-start % geometry.period <= end - start, 0, first)
            last = np.where((top - start) % geometry.period <= end - start, top, last)
        count = last - first + 1
        if geometry.padding == "zeros":
            count[(end < 0) | (start > top)] = 0
        has_zero = (geometry.is_zero(start) | geometry.is_zero(end)).any(axis=1)
        return cls(plane, first, count, np.asarray(has_zero))

    def __getitem__(self, chosen: Array) -> Boxes:
        return Boxes(self.plane[chosen], self.first[chosen], self.count[chosen], self.has_zero[chosen])

    @cached_property
    def volume(self) -> Array:
        return np.asarray(self.count.prod(axis=1))

    def contents(self, image: Readable) -> tuple[Array, Array]:
        """The values of all boxes in one row, padding included, and how many each box has."""
        sizes = self.volume + self.has_zero
        box = np.repeat(np.arange(sizes.size), sizes)
        rest = np.arange(box.size) - (np.cumsum(sizes) - sizes)[box]
        is_padding = rest == self.volume[box]
        flat = self.plane[box]
        for axis, stride in enumerate(strides(image.shape[2:])):
            rest, step = np.divmod(rest, np.maximum(self.count[box, axis], 1))
            flat += (self.first[box, axis] + step) * stride
        values = gather(image, flat)
        values[is_padding] = np.zeros((), image.dtype)
        return values, sizes


class Extremes:
    """Finds the least and greatest value in boxes of one image. A NaN among them gives NaN."""

    def __init__(self, image: Readable, wide: DType) -> None:
        self._image, self._wide = image, wide
        self._known: dict[tuple[int, Ranges], Array] = {}

    def of(self, boxes: Boxes) -> tuple[Array, Array]:
        least, greatest = np.empty((2, boxes.volume.size), self._wide)
        small = boxes.volume <= LISTABLE
        if small.any():
            values, sizes = boxes[small].contents(self._image)
            values, starts = values.astype(self._wide), np.cumsum(sizes) - sizes
            least[small] = np.minimum.reduceat(values, starts)
            greatest[small] = np.maximum.reduceat(values, starts)
        for box in np.flatnonzero(~small):
            first, stop = boxes.first[box], boxes.first[box] + boxes.count[box]
            ranges = tuple(zip(first.tolist(), stop.tolist(), strict=True))
            least[box], greatest[box] = self._of_large(int(boxes.plane[box]), ranges)
        return (
            np.where(boxes.has_zero, np.minimum(least, 0), least),
            np.where(boxes.has_zero, np.maximum(greatest, 0), greatest),
        )

    def _of_large(self, plane: int, ranges: Ranges) -> Array:
        """Splits at powers of two and remembers the parts, so that overlapping boxes share their reads."""
        if (plane, ranges) not in self._known:
            counts = [stop - first for first, stop in ranges]
            if math.prod(counts) <= _LARGEST_READ:
                values = self._read(plane, ranges)
            else:
                axis = counts.index(max(counts))
                first, stop = ranges[axis]
                shift = (first ^ (stop - 1)).bit_length() - 1
                middle = (stop - 1) >> shift << shift
                halves = [
                    (*ranges[:axis], half, *ranges[axis + 1 :]) for half in ((first, middle), (middle, stop))
                ]
                values = np.concatenate([self._of_large(plane, half) for half in halves])
            self._known[plane, ranges] = np.array([values.min(), values.max()]).astype(self._wide)
        return self._known[plane, ranges]

    def _read(self, plane: int, ranges: Ranges) -> Array:
        flat = np.array([plane])
        for (first, stop), stride in zip(ranges, strides(self._image.shape[2:]), strict=True):
            flat = np.add.outer(flat, np.arange(first * stride, stop * stride, stride))
        values = gather(self._image, flat)
        return values.astype(np.float32) if is_half(values.dtype) else values
