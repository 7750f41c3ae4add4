"""From a valid GridSample to a launch of one of the kernels in `cuda/grid_sample.cu`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from ..devices.base import Device, Dim3
from ..launch import (
    I32,
    I64,
    UNSIGNED,
    WARP,
    IndexType,
    Launch,
    block_threads,
    ceil_div,
    choose_path,
    grid_for,
    index_type,
    program,
)
from ..tensor import BITS
from ..tuning import Tuning
from .base import Shape

PADDINGS = ("zeros", "border", "reflection")
_FLOATS: dict[int, str] = {
    TensorProto.FLOAT: "f32",
    TensorProto.FLOAT16: "f16",
    TensorProto.BFLOAT16: "bf16",
    TensorProto.DOUBLE: "f64",
}
_RANKS, _TAPS = (1, 2, 3), (1, 2, 4)
_LONGEST_FLOAT32_AXIS = 2**24
_STAGED_THREADS = 1024
_MAX_BLOCK_DEPTH = 64
_WIDE_OUTPUT = 100
"""A narrower output is taken as one line, of which a block then covers several rows anyway."""
_GROUP_CHANNELS = 16
_LOADS_IN_FLIGHT = 16


def _entry(path: str, dtype: int, rank: int, taps: int) -> str:
    if path == "general":
        return f"grid_sample_general<{rank}, {taps}>"
    element = UNSIGNED[BITS[dtype] // 8] if taps == 1 else _FLOATS[dtype]
    arguments = f"{element}, {'f64' if dtype == TensorProto.DOUBLE else 'f32'}, {rank}, {taps}"
    if path == "staged":
        return f"grid_sample_staged<{arguments}>"
    return f"grid_sample_cached<{arguments}, {min(max(_LOADS_IN_FLIGHT // taps**rank, 1), 8)}>"


def _entries(taps: int) -> list[str]:
    cached = [_entry("cached", dtype, rank, taps) for dtype in _FLOATS for rank in _RANKS]
    return list(dict.fromkeys(cached + [_entry("staged", dtype, 2, taps) for dtype in _FLOATS]))


_BY_TAPS = {taps: program("grid_sample.cu", _entries(taps)) for taps in _TAPS}
_GENERAL = {
    taps: program("grid_sample.cu", [_entry("general", 0, r, taps) for r in _RANKS]) for taps in _TAPS
}
PROGRAMS = (*_BY_TAPS.values(), *_GENERAL.values())
REPRESENTATIVE_ENTRIES = (
    _entry("cached", TensorProto.FLOAT, 2, 2),
    _entry("cached", TensorProto.FLOAT16, 3, 2),
    _entry("cached", TensorProto.BFLOAT16, 2, 1),
    _entry("cached", TensorProto.BFLOAT16, 2, 4),
    _entry("cached", TensorProto.DOUBLE, 1, 4),
    _entry("staged", TensorProto.FLOAT, 2, 2),
    _entry("staged", TensorProto.FLOAT16, 2, 1),
    _entry("general", 0, 2, 2),
    _entry("general", 0, 3, 1),
    _entry("general", 0, 1, 4),
)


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


@dataclass(frozen=True)
class _Tiling:
    """A `Layout`, less what the shapes fix."""

    block: Dim3
    group_size: int
    extent: Dim3
    """The output's width, height and depth as the kernel sees them."""
    tiles: Dim3


def plan(sampling: Sampling, device: Device, tuning: Tuning) -> Launch:
    paths = _correct_paths(sampling, device, tuning)
    reused = sampling.points >= 2 * sampling.pixels and sampling.points >= 4 * _STAGED_THREADS
    path = choose_path("staged" if "staged" in paths and reused else paths[0], paths, tuning)
    tiling = (_staged_tiling if path == "staged" else _boxed_tiling)(sampling, device, tuning)
    index = I64 if path == "general" else I32
    real = np.float64 if path == "general" or sampling.dtype == TensorProto.DOUBLE else np.float32

    batch, channels = sampling.image[:2]
    width, height, depth = tiling.extent
    groups = ceil_div(channels, tiling.group_size)
    tiles = math.prod(tiling.tiles) * groups
    layout = [
        tiles,
        channels,
        tiling.group_size,
        sampling.pixels,
        sampling.points,
        width,
        height,
        batch * depth,
    ]
    for divisor in (depth, *tiling.tiles[:2], groups):
        layout += index.divisor(divisor)
    parameters = (_image(sampling, real, index), index.struct(layout))
    return Launch(
        (_GENERAL if path == "general" else _BY_TAPS)[sampling.taps],
        _entry(path, sampling.dtype, sampling.rank, sampling.taps),
        grid_for(tiles, tuning),
        tiling.block,
        (*parameters, np.int32(sampling.dtype)) if path == "general" else parameters,
        tiling.group_size * sampling.channel_bytes if path == "staged" else 0,
    )


def _correct_paths(sampling: Sampling, device: Device, tuning: Tuning) -> list[str]:
    """The usual path first."""
    planes = math.prod(sampling.image[:2])
    # Offsets between channels are 64-bit on every path. The last term bounds the count of tiles.
    largest = max(sampling.pixels, sampling.points, planes, math.prod(sampling.output) // 4)
    loses_digits = sampling.grid_dtype == TensorProto.DOUBLE != sampling.dtype
    if (
        sampling.dtype not in _FLOATS
        or loses_digits
        or max(sampling.image[2:]) > _LONGEST_FLOAT32_AXIS
        or index_type(max(largest, sampling.image[0] * sampling.output[2]), tuning) is I64
    ):
        return ["general"]
    if sampling.rank == 2 and sampling.channel_bytes <= device.max_shared_bytes:
        return ["cached", "staged", "general"]
    return ["cached", "general"]


def _boxed_tiling(sampling: Sampling, device: Device, tuning: Tuning) -> _Tiling:
    batch, channels = sampling.image[:2]
    depth, height, width = (1, 1, *sampling.output[2:])[-3:]
    threads = block_threads(tuning)
    if width < _WIDE_OUTPUT and not tuning.max_blocks:
        depth, height, width = 1, 1, sampling.points
    # Capped grids get a box that small outputs fill several times in each direction.
    widest = threads if height == 1 else 4 if tuning.max_blocks else WARP
    x = min(_power_of_two(width), widest)
    y = min(_power_of_two(height), threads // x // (2 if depth > 1 and x < threads else 1))
    z = min(threads // (x * y), _MAX_BLOCK_DEPTH)
    tiles = (ceil_div(width, x), ceil_div(height, y), ceil_div(batch * depth, z))
    groups = ceil_div(channels, _GROUP_CHANNELS)
    return _Tiling((x, y, z), ceil_div(channels, groups), (width, height, depth), tiles)


def _staged_tiling(sampling: Sampling, device: Device, tuning: Tuning) -> _Tiling:
    batch, channels = sampling.image[:2]
    threads = block_threads(tuning, _STAGED_THREADS)
    groups = ceil_div(channels, min(device.max_shared_bytes // sampling.channel_bytes, _GROUP_CHANNELS))
    # Split the points until every multiprocessor has several tiles, while a tile still repays its copy.
    wanted = ceil_div(4 * device.multiprocessors, batch * groups)
    across = max(min(wanted, sampling.points // max(sampling.pixels, threads)), 1)
    width = ceil_div(sampling.points, across * WARP) * WARP
    tiles = (ceil_div(sampling.points, width), 1, batch)
    return _Tiling((threads, 1, 1), ceil_div(channels, groups), (width, 1, 1), tiles)


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()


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
