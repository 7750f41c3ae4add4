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
    IndexType,
    Launch,
    block_threads,
    ceil_div,
    choose_path,
    even_share,
    grid_for,
    index_type,
    program,
)
from ..tensor import BITS
from ..tuning import Tuning
from .base import Shape

PADDINGS = ("zeros", "border", "reflection")
_F32, _F16, _BF16, _F64 = TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE
_TYPE_NAMES: dict[int, str] = {_F32: "f32", _F16: "f16", _BF16: "bf16", _F64: "f64"}
_TUNED_TYPES = ((_F32, _F32), (_F16, _F16), (_F16, _F32), (_BF16, _BF16), (_BF16, _F32), (_F64, _F64))
"""The types of X and grid that have kernels of their own."""
_RANKS, _TAPS = (1, 2, 3), (1, 2, 4)
_LONGEST_FLOAT32_AXIS = 2**24
_STAGED_THREADS = 1024
_MAX_BLOCK_DEPTH = 64
_WIDE_OUTPUT = 100
"""A narrower output is taken as one line, of which a block then covers several rows anyway."""
_BOX = (32, 8, 1)
_VOLUME_BOX = (32, 4, 2)
_GROUP_CHANNELS = 64
_OUTPUTS_PER_THREAD = 32
_FORCE = None


def _batch(path: str, rank: int, taps: int, channels: int) -> tuple[int, int]:
    if _FORCE:
        return _FORCE
    if path == "staged":
        return 1, 1
    return min(max(32 // taps**rank if taps**rank < 8 else 1, 1), 16, channels), 1


def _entry(path: str, types: tuple[int, int], rank: int, taps: int, channels: int = 99) -> str:
    if path == "general":
        return f"grid_sample_general<{rank}, {taps}>"
    dtype, grid_dtype = types
    element = UNSIGNED[BITS[dtype] // 8] if taps == 1 else _TYPE_NAMES[dtype]
    real = "f64" if dtype == _F64 else "f32"
    batch = "%d, %d" % _batch(path, rank, taps, channels)
    return f"grid_sample_{path}<{element}, {_TYPE_NAMES[grid_dtype]}, {real}, {rank}, {taps}, {batch}>"


def _tuned_entries(taps: int) -> list[str]:
    cached = [_entry("cached", types, rank, taps) for types in _TUNED_TYPES for rank in _RANKS]
    return list(dict.fromkeys(cached + [_entry("staged", types, 2, taps) for types in _TUNED_TYPES]))


_ANY = (0, 0)
_TUNED = {taps: program("grid_sample.cu", _tuned_entries(taps)) for taps in _TAPS}
_GENERAL = {
    taps: program("grid_sample.cu", [_entry("general", _ANY, rank, taps) for rank in _RANKS])
    for taps in _TAPS
}
PROGRAMS = (*_TUNED.values(), *_GENERAL.values())
REPRESENTATIVE_ENTRIES = (
    _entry("cached", (_F32, _F32), 2, 2),
    _entry("cached", (_F16, _F16), 3, 2),
    _entry("cached", (_BF16, _BF16), 2, 1),
    _entry("cached", (_BF16, _F32), 2, 4),
    _entry("cached", (_F64, _F64), 1, 4),
    _entry("staged", (_F32, _F32), 2, 2),
    _entry("staged", (_F16, _F16), 2, 1),
    _entry("general", _ANY, 2, 2),
    _entry("general", _ANY, 3, 1),
    _entry("general", _ANY, 1, 4),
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


def plan(sampling: Sampling, device: Device, tuning: Tuning) -> Launch:
    paths = _correct_paths(sampling, device, tuning)
    reused = sampling.points >= 2 * sampling.pixels and sampling.points >= 4 * _STAGED_THREADS
    path = choose_path("staged" if "staged" in paths and reused else paths[0], paths, tuning)
    tiling = (_staged_tiling if path == "staged" else _boxed_tiling)(sampling, device, tuning)
    index = I64 if path == "general" else I32
    real = np.float64 if path == "general" or sampling.dtype == _F64 else np.float32

    batch, channels = sampling.image[:2]
    tiles = tiling.tiles(sampling)
    layout = [math.prod(tiles), channels, tiling.group_size, sampling.pixels, sampling.points, tiling.width]
    layout += [sampling.points // tiling.depth, batch * tiling.depth, tiling.tile_rows]
    for divisor in (tiling.depth, *tiles[:3]):
        layout += index.divisor(divisor)
    parameters = (_image(sampling, real, index), index.struct(layout))
    return Launch(
        (_GENERAL if path == "general" else _TUNED)[sampling.taps],
        _entry(path, (sampling.dtype, sampling.grid_dtype), sampling.rank, sampling.taps),
        grid_for(math.prod(tiles), tuning),
        tiling.block,
        (*parameters, np.int32(sampling.dtype)) if path == "general" else parameters,
        tiling.group_size * sampling.channel_bytes if path == "staged" else 0,
    )


def _correct_paths(sampling: Sampling, device: Device, tuning: Tuning) -> list[str]:
    """The usual path first."""
    # Offsets between channels are 64-bit on every path. A last tile may overhang by less than a whole
    # slice, and a tile has at least 4 points unless it has a whole slice.
    slices = math.prod(sampling.output[: 3 if sampling.rank == 3 else 2])
    largest = max(sampling.pixels, 2 * sampling.points, slices, math.prod(sampling.output) // 4)
    if (
        (sampling.dtype, sampling.grid_dtype) not in _TUNED_TYPES
        or max(sampling.image[2:]) > _LONGEST_FLOAT32_AXIS
        or index_type(largest, tuning) is I64
    ):
        return ["general"]
    if sampling.rank == 2 and sampling.channel_bytes <= device.max_shared_bytes:
        return ["cached", "staged", "general"]
    return ["cached", "general"]


def _boxed_tiling(sampling: Sampling, device: Device, tuning: Tuning) -> _Tiling:
    batch, channels = sampling.image[:2]
    depth, height, width = (1, 1, *sampling.output[2:])[-3:]
    # A capped grid gets a box that small outputs fill several times in each direction.
    box = (4, 2, 2) if tuning.max_blocks else _VOLUME_BOX if depth > 1 else _BOX
    threads = math.prod(box)
    if height >= box[1] and (width >= _WIDE_OUTPUT or tuning.max_blocks):
        block = box
    else:
        depth, width = 1, min(_power_of_two(sampling.points), threads)
        block = (width, 1, min(threads // width, _MAX_BLOCK_DEPTH))
    group_size = even_share(channels, _GROUP_CHANNELS)
    # More points for each thread spread the cost of finding its work, if enough blocks remain.
    spare = (
        batch * sampling.points * ceil_div(channels, group_size) // (threads * 32 * device.multiprocessors)
    )
    steps = min(
        1 << max(_OUTPUTS_PER_THREAD // group_size, 1).bit_length() - 1,
        2 if tuning.max_blocks else 1 << max(spare, 1).bit_length() - 1,
    )
    return _Tiling(block, group_size, width, depth, block[1] * max(steps, 1, (_FORCE or (1, 1))[1]))


def _staged_tiling(sampling: Sampling, device: Device, tuning: Tuning) -> _Tiling:
    batch, channels = sampling.image[:2]
    threads = block_threads(tuning, _STAGED_THREADS)
    group_size = even_share(channels, min(device.max_shared_bytes // sampling.channel_bytes, _GROUP_CHANNELS))
    # Split the points until every multiprocessor has several tiles, while a tile still repays its copy.
    wanted = ceil_div(4 * device.multiprocessors, batch * ceil_div(channels, group_size))
    parts = max(min(wanted, sampling.points // sampling.pixels), 1)
    return _Tiling((threads, 1, 1), group_size, threads, 1, ceil_div(sampling.points, parts * threads))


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
