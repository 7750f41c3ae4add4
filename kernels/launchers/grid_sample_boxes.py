"""GridSample's tiles as boxes of the output, in which a thread has some points of some channels."""

import math
from collections.abc import Iterator

from kernelproof.devices.base import Dim3
from kernelproof.devices.tensor import dense_strides, reach

from ..launch import MAX_THREADS, WARP, ceil_div, even_share
from .base import ValidCall
from .grid_sample_shapes import GridTiling, Sampling
from .grid_sample_variants import Variant

MOST_CHANNELS = 64
"""For one thread."""

_BOX, _VOLUME_BOX = (32, 4, 1), (32, 1, 4)
_CAPPED_BOX = (4, 2, 2)
"""For a capped grid: small outputs fill it several times in each direction."""
_MAX_BLOCK_DEPTH = 64
_WIDE_OUTPUT = 100
"""A narrower output is taken as one line, of which a block then covers several rows anyway."""

_GROUP_CHANNELS, _LARGE_GROUP_CHANNELS, _LARGE_POINTS = 32, 16, 1 << 14
_TEAM_VECTORS = 4
_ONE_WAVE_STEPS = 4
_BUSY_BLOCKS = 24
"""For each multiprocessor. With fewer, the last wave leaves too many idle."""
_THREAD_BYTES, _PREFETCHED_OUTPUTS = 64, 32
_SCATTERED_BYTES = 8 << 20
"""Of X, which a random grid may be reading at one time and still find in the L2 cache."""
_UNCACHED_BYTES = 20 << 20


def channels_in_cache(sampling: Sampling) -> int:
    """How many a thread may have, without a random grid pushing them out."""
    fitting = _SCATTERED_BYTES // (sampling.pixels * sampling.itemsize)
    most = min(fitting, MOST_CHANNELS) if sampling.may_scatter else MOST_CHANNELS
    return max(most, sampling.neighbouring_channels)


def boxed(sampling: Sampling, variant: Variant, call: ValidCall, team: int = 1) -> GridTiling:
    capped = bool(call.tuning.max_blocks)
    box, width, depth = _box(sampling, team, capped)
    uncached = reach(sampling.image, sampling.image_strides)[1] * sampling.itemsize > _UNCACHED_BYTES
    planar = sampling.image_strides[2:] == dense_strides(sampling.image[2:])
    worthwhile = capped or (uncached and box[0] % WARP == 0)
    prefetches = worthwhile and planar and not sampling.may_scatter and sampling.taps > 1

    def tiling(group_size: int, steps: int) -> GridTiling:
        return GridTiling(box, group_size, width, depth, box[1] * steps, team, prefetches=prefetches)

    def blocks_each(one: GridTiling) -> float:
        return math.prod(one.tiles(sampling)) / call.device.multiprocessors

    sizes = _group_sizes(sampling, variant, team)
    group_size = sizes[-1] if variant.path == "interleaved" else _usual_size(sampling, sizes)
    if capped:
        return tiling(group_size, 3)
    # A second wave of a few blocks would nearly double the time of a small call.
    resident = variant.blocks * MAX_THREADS // (math.prod(box) * team)
    for share in _growing_shares(sampling, variant, sizes, prefetches):
        if blocks_each(tiling(*share)) <= resident:
            return tiling(*share)
    steps = min(
        _most_steps(sampling, group_size, prefetches),
        ceil_div(sampling.points, depth * width * box[1]),
        max(int(blocks_each(tiling(group_size, 1))) // _BUSY_BLOCKS, 2),
    )
    return tiling(group_size, max(steps // variant.points, 1) * variant.points)


def _box(sampling: Sampling, team: int, capped: bool) -> tuple[Dim3, int, int]:
    """And the width and depth that the output is taken to have."""
    depth, height, width = (1, 1, *sampling.output[2:])[-3:]
    box = _CAPPED_BOX if capped else _VOLUME_BOX if depth > 1 else _BOX
    if team > 1 and not capped:
        box = (2 * box[0] // team, *box[1:])
    crowded = sampling.rank == 3 and channels_in_cache(sampling) < min(sampling.channels, 2)
    if height >= box[1] and (capped or (width >= _WIDE_OUTPUT and not crowded)):
        return box, width, depth
    threads = math.prod(box)
    whole_warps = ceil_div(even_share(sampling.points, threads), WARP) * WARP
    width = min(1 << (sampling.points - 1).bit_length(), whole_warps, threads)
    return (width, 1, min(threads // width, _MAX_BLOCK_DEPTH)), width, 1


def _group_sizes(sampling: Sampling, variant: Variant, team: int) -> list[int]:
    """The channels that a thread or a team may have, fewest first. They share all channels out evenly."""
    at_once = variant.channels * team
    if variant.path == "interleaved":
        fewest, most = 1, _TEAM_VECTORS
    else:
        fewest = max(sampling.neighbouring_channels // at_once, 1)
        most = max(channels_in_cache(sampling) // at_once, fewest)
    batches = {even_share(ceil_div(sampling.channels, at_once), count) for count in range(fewest, most + 1)}
    return [min(count * at_once, sampling.channels) for count in sorted(batches)]


def _usual_size(sampling: Sampling, sizes: list[int]) -> int:
    most = _GROUP_CHANNELS if sampling.points < _LARGE_POINTS else _LARGE_GROUP_CHANNELS
    return max((size for size in sizes if size <= most), default=sizes[0])


def _growing_shares(
    sampling: Sampling, variant: Variant, sizes: list[int], prefetches: bool
) -> Iterator[tuple[int, int]]:
    """A thread's channels and steps. Channels grow first, since they share their taps."""
    yield from ((size, variant.points) for size in sizes)
    most = min(_most_steps(sampling, sizes[-1], prefetches), _ONE_WAVE_STEPS)
    yield from ((sizes[-1], steps) for steps in range(2 * variant.points, most + 1, variant.points))


def _most_steps(sampling: Sampling, group_size: int, prefetches: bool) -> int:
    """More points for each thread spread the cost of finding its work, but widen what is being read."""
    elements = _THREAD_BYTES // sampling.itemsize
    steps = min((_PREFETCHED_OUTPUTS if prefetches else elements) // group_size, elements)
    if sampling.may_scatter:
        return min(steps, elements * sampling.points // (group_size * sampling.pixels))
    return steps
