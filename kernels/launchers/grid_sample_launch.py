"""From a valid GridSample to a launch of one of the kernels in `cuda/grid_sample.cu`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from kernelproof.devices.base import Device, Dim3
from kernelproof.devices.plan import OUTPUT, InputAddress, KernelLaunch
from kernelproof.devices.tensor import BITS

from ..launch import (
    I32,
    I64,
    WARP,
    IndexType,
    block_threads,
    ceil_div,
    choose_path,
    even_share,
    grid_for,
    index_type,
)
from ..tuning import Tuning
from .base import Shape
from .grid_sample_variants import PROGRAM_OF, Variant, variants

PADDINGS = ("zeros", "border", "reflection")
_LONGEST_FLOAT32_AXIS = 2**24
_STAGED_THREADS = 1024
_MAX_BLOCK_DEPTH = 64
_WIDE_OUTPUT = 100
"""A narrower output is taken as one line, of which a block then covers several rows anyway."""
_BOX = (32, 4, 1)
_VOLUME_BOX = (32, 1, 4)
_CAPPED_BOX = (4, 2, 2)
"""For a capped grid: small outputs fill it several times in each direction."""
_GROUP_CHANNELS = 64
_STAGED_CHANNELS = 16
_OUTPUTS_PER_THREAD = 32
_SCATTERED_GROUP_BYTES = 8 << 20


@dataclass(frozen=True)
class Sampling:
    image: Shape
    output: Shape
    dtype: int
    grid_dtype: int
    taps: int
    padding: str
    align_corners: bool

    @property
    def rank(self) -> int:
        return len(self.image) - 2

    @property
    def pixels(self) -> int:
        return math.prod(self.image[2:])

    @property
    def points(self) -> int:
        return math.prod(self.output[2:])

    @property
    def channel_bytes(self) -> int:
        return self.pixels * BITS[self.dtype] // 8

    @property
    def may_scatter(self) -> bool:
        """A grid of the image's own shape is nearly always a smooth warp. This guess affects only speed."""
        return self.output != self.image


@dataclass(frozen=True)
class _Tiling:
    """The choices in a `Layout`."""

    block: Dim3
    group_size: int
    width: int
    depth: int
    tile_rows: int

    def tiles(self, sampling: Sampling) -> tuple[int, int, int, int]:
        """Across, down, over channels and over slices."""
        batch, channels = sampling.image[:2]
        return (
            ceil_div(self.width, self.block[0]),
            ceil_div(sampling.points // self.depth, self.width * self.tile_rows),
            ceil_div(channels, self.group_size),
            ceil_div(batch * self.depth, self.block[2]),
        )


def plan(sampling: Sampling, device: Device, tuning: Tuning) -> KernelLaunch:
    correct = _correct_variants(sampling, device, tuning)
    variant = choose_path(_fastest(sampling, correct), correct, tuning)
    general, staged = variant.path == "general", variant.path == "staged"
    tiling = (
        _staged_tiling(sampling, device, tuning)
        if staged
        else _boxed_tiling(sampling, variant, device, tuning)
    )
    index = I64 if general else I32
    real = np.float64 if general or sampling.dtype == TensorProto.DOUBLE else np.float32

    batch, channels = sampling.image[:2]
    tiles = tiling.tiles(sampling)
    layout = [math.prod(tiles), channels, tiling.group_size, sampling.pixels, sampling.points, tiling.width]
    layout += [sampling.points // tiling.depth, batch * tiling.depth, tiling.tile_rows]
    for divisor in (tiling.depth, *tiles[:3]):
        layout += index.divisor(divisor)
    arguments = (
        OUTPUT,
        InputAddress(0),
        InputAddress(1),
        _image(sampling, real, index),
        index.struct(layout),
    )
    return KernelLaunch(
        PROGRAM_OF[variant.entry],
        variant.entry,
        grid_for(math.prod(tiles), tuning),
        tiling.block,
        (*arguments, np.int32(sampling.dtype)) if general else arguments,
        tiling.group_size * sampling.channel_bytes if staged else 0,
    )


def _correct_variants(sampling: Sampling, device: Device, tuning: Tuning) -> list[Variant]:
    every = variants(sampling.dtype, sampling.grid_dtype, sampling.rank, sampling.taps)
    # Offsets between channels are 64-bit everywhere. The other terms bound the positions that a last
    # tile reaches, the planes and slices, and the tiles.
    slices = math.prod(sampling.output[: 3 if sampling.rank == 3 else 2])
    largest = max(sampling.pixels, 8 * sampling.points, slices, math.prod(sampling.output) // 4)
    if max(sampling.image[2:]) > _LONGEST_FLOAT32_AXIS or index_type(largest, tuning) is I64:
        return every[-1:]
    fits = sampling.channel_bytes <= device.max_shared_bytes
    return [variant for variant in every if fits or variant.path != "staged"]


def _fastest(sampling: Sampling, correct: list[Variant]) -> Variant:
    staged = [variant for variant in correct if variant.path == "staged"]
    if staged and sampling.may_scatter and sampling.points >= max(sampling.pixels // 2, 4 * _STAGED_THREADS):
        return staged[0]
    cached = [variant for variant in correct if variant.path == "cached"]
    return next((variant for variant in cached if variant.channels <= sampling.image[1]), correct[0])


def _boxed_tiling(sampling: Sampling, variant: Variant, device: Device, tuning: Tuning) -> _Tiling:
    batch, channels = sampling.image[:2]
    depth, height, width = (1, 1, *sampling.output[2:])[-3:]
    block = _CAPPED_BOX if tuning.max_blocks else _VOLUME_BOX if depth > 1 else _BOX
    threads = math.prod(block)
    if height < block[1] or (width < _WIDE_OUTPUT and not tuning.max_blocks):
        whole_warps = ceil_div(even_share(sampling.points, threads), WARP) * WARP
        depth, width = 1, min(1 << (sampling.points - 1).bit_length(), whole_warps, threads)
        block = (width, 1, min(threads // width, _MAX_BLOCK_DEPTH))

    most = _GROUP_CHANNELS
    if sampling.may_scatter:
        most = min(most, _SCATTERED_GROUP_BYTES // sampling.channel_bytes)
    batches = even_share(ceil_div(channels, variant.channels), max(most // variant.channels, 1))
    group_size = min(batches * variant.channels, channels)
    # More points for each thread spread the cost of finding its work, as long as enough blocks remain.
    blocks = batch * sampling.points * ceil_div(channels, group_size) // threads
    whole_slice = ceil_div(sampling.points, depth * width * block[1])
    steps = min(_OUTPUTS_PER_THREAD // group_size, whole_slice, blocks // (64 * device.multiprocessors))
    steps = 3 if tuning.max_blocks else max(steps // variant.points, 1) * variant.points
    return _Tiling(block, group_size, width, depth, block[1] * steps)


def _staged_tiling(sampling: Sampling, device: Device, tuning: Tuning) -> _Tiling:
    batch, channels = sampling.image[:2]
    threads = block_threads(tuning, _STAGED_THREADS)
    group_size = even_share(
        channels, min(device.max_shared_bytes // sampling.channel_bytes, _STAGED_CHANNELS)
    )
    # Split the points until every multiprocessor has two tiles, while a tile still repays its copy.
    wanted = ceil_div(2 * device.multiprocessors, batch * ceil_div(channels, group_size))
    parts = max(min(wanted, sampling.points // sampling.pixels), 1)
    return _Tiling((threads, 1, 1), group_size, threads, 1, ceil_div(sampling.points, parts * threads))


def _image(sampling: Sampling, real: type[np.floating[Any]], index: IndexType) -> NDArray[Any]:
    """An `Image`."""
    scales, extents, stride = np.zeros((3, 4)), np.zeros((3, 4), np.int64), 1
    aligned = int(sampling.align_corners)
    for axis, length in enumerate(reversed(sampling.image[2:])):
        margin = 3 + (length if sampling.padding == "reflection" else 0)
        # One aligned pixel is everywhere, even at infinity, where the product with its scale of 0 is NaN.
        low, high = (0, 0) if length == aligned else (-margin, length - 1 + margin)
        scales[axis] = (length - aligned) / 2, (length - 1) / 2, low, high
        extents[axis] = length - 1, stride, aligned - 1, 2 * length - 1 - aligned
        stride *= length
    options = PADDINGS.index(sampling.padding), sampling.grid_dtype
    fields = [("scales", real, (3, 4)), ("extents", index.scalar, (3, 4)), ("options", index.scalar, (2,))]
    return np.array([(scales, extents, options)], fields)
