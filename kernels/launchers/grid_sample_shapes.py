"""A valid GridSample, and a way of sharing it out, as the structs that the kernels read."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.devices.base import Dim3
from kernelproof.devices.tensor import BITS, dense_strides, reach

from ..launch import I64, VECTOR_BYTES, IndexType, ceil_div, joined
from .base import Shape

PADDINGS = ("zeros", "border", "reflection")


@dataclass(frozen=True)
class Sampling:
    image: Shape
    image_strides: Shape
    grid_strides: Shape
    output: Shape
    channels_last: bool
    """Of the output."""
    dtype: int
    grid_dtype: int
    taps: int
    padding: str
    align_corners: bool

    @property
    def rank(self) -> int:
        return len(self.image) - 2

    @property
    def batch(self) -> int:
        return self.image[0]

    @property
    def channels(self) -> int:
        return self.image[1]

    @property
    def pixels(self) -> int:
        return math.prod(self.image[2:])

    @property
    def points(self) -> int:
        return math.prod(self.output[2:])

    @property
    def loads(self) -> int:
        """Pixels that a point reads."""
        return math.prod([self.taps] * self.rank)

    @property
    def point_stride(self) -> int:
        """In the output."""
        return self.channels if self.channels_last else 1

    @property
    def second_point(self) -> int:
        """Its offset in the grid, or 0 if there is only one."""
        by_axis = zip(self.output[:1:-1], self.grid_strides[-2:0:-1], strict=True)
        return next((stride for length, stride in by_axis if length > 1), 0)

    @property
    def itemsize(self) -> int:
        return BITS[self.dtype] // 8

    @property
    def lanes(self) -> int:
        return VECTOR_BYTES // self.itemsize

    def span(self, channels: int = 1) -> int:
        """The elements of memory that so many channels of one image reach over."""
        return reach((channels, *self.image[2:]), self.image_strides[1:])[1]

    @property
    def may_scatter(self) -> bool:
        """A grid of the image's own shape is nearly always a smooth warp. This guess affects only speed."""
        return self.output != self.image

    @property
    def is_list(self) -> bool:
        """Whether the grid is too narrow to be a picture. Its points are then likely to be far apart."""
        return sorted((1, *self.output[2:]))[-2] <= 16

    @property
    def has_vectors(self) -> bool:
        """Whether X's channels lie side by side in whole vectors."""
        by_axis = zip(self.image, self.image_strides, strict=True)
        uneven = [stride for length, stride in by_axis if length > 1 and stride % self.lanes]
        return self.channels % self.lanes == 0 and self.image_strides[1] == 1 and uneven == [1]

    @property
    def neighbouring_channels(self) -> int:
        """How many share a cache line, and are best read by one thread."""
        return 128 // self.itemsize if abs(self.image_strides[1]) == 1 else 1

    def interleaved(self) -> "Sampling":
        """On a channels-last copy of X, each of whose pixels is whole vectors."""
        shape = (self.batch, ceil_div(self.channels, self.lanes) * self.lanes, *self.image[2:])
        return replace(self, image_strides=dense_strides(shape, channels_last=True))

    def struct(self, real: type[np.floating[Any]], index: IndexType) -> NDArray[Any]:
        """An `Image`."""
        scales, extents = np.zeros((3, 5), real), np.zeros((3, 4), index.scalar)
        aligned = int(self.align_corners)
        for axis, (length, stride) in enumerate(
            zip(self.image[:1:-1], self.image_strides[:1:-1], strict=True)
        ):
            margin = 3 + (length if self.padding == "reflection" else 0)
            # One aligned pixel is everywhere, even at infinity, where the product with its scale of 0 is NaN.
            low, high = (0, 0) if length == aligned else (-margin, length - 1 + margin)
            inner_end = length - self.taps / 2 if self.image_strides[-1] == 1 else -math.inf
            scales[axis] = (length - aligned) / 2, (length - 1) / 2, low, high, inner_end
            extents[axis] = length - 1, stride, aligned - 1, 2 * length - 1 - aligned
        return joined(scales, extents, index.struct([PADDINGS.index(self.padding), self.grid_dtype]))


@dataclass(frozen=True)
class GridTiling:
    """The choices in a `Layout`."""

    box: Dim3
    """A block's points: across, down and over slices."""
    group_size: int
    width: int
    depth: int
    tile_rows: int
    team: int = 1
    """Threads for each point."""
    shared_bytes: int = 0
    extra: tuple[Any, ...] = ()
    """The kernel's last parameters, if it has any of its own."""
    prefetches: bool = False
    flat: bool = False
    """Whether `width` is the points of all images together."""

    @property
    def block(self) -> Dim3:
        return self.box[0] * self.team, *self.box[1:]

    def tiles(self, sampling: Sampling) -> tuple[int, int, int, int]:
        """Across, down, over channels and over slices."""
        if self.flat:
            return ceil_div(self.width, self.box[0]), 1, ceil_div(sampling.channels, self.group_size), 1
        return (
            ceil_div(self.width, self.box[0]),
            ceil_div(sampling.points // self.depth, self.width * self.tile_rows),
            ceil_div(sampling.channels, self.group_size),
            ceil_div(sampling.batch * self.depth, self.box[2]),
        )

    def struct(self, sampling: Sampling, index: IndexType, far: int, split: bool) -> NDArray[Any]:
        """A `Layout`."""
        tiles, points, channels = self.tiles(sampling), sampling.points, sampling.channels
        batch_strides = [sampling.image_strides[0], sampling.grid_strides[0], channels * points]
        fields = [sampling.image_strides[1], 1 if sampling.channels_last else points, sampling.point_stride]
        fields += [sampling.grid_strides[-1], math.prod(tiles), channels, points, self.width]
        fields += [
            points // self.depth,
            sampling.batch * self.depth,
            self.tile_rows,
            far,
            sampling.second_point,
            self.prefetches,
            split,
        ]
        for divisor in (self.group_size, self.depth, *tiles[:3]):
            fields += index.divisor(divisor)
        lengths, strides = (*sampling.output[:1:-1], 1, 1), (*sampling.grid_strides[-2:0:-1], 0, 0)
        jumps = [strides[axis + 1] - lengths[axis] * strides[axis] for axis in range(2)]
        fields += [strides[0], len(jumps) * any(jumps)]
        for axis, jump in enumerate(jumps):
            fields += [*index.divisor(math.prod(lengths[: axis + 1])), index.wrapped(jump)]
        return joined(I64.struct(batch_strides), index.struct(fields))
