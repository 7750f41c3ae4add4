"""How each of GridSample's kernels shares a call out between blocks and threads."""

import math
from collections.abc import Callable
from dataclasses import replace

from kernelproof.devices.base import Dim3
from kernelproof.devices.tensor import dense_strides, reach

from ..launch import I32, SECTOR_BYTES, VECTOR_BYTES, WARP, block_threads, ceil_div, even_share
from . import grid_sample_costs as costs
from .base import ValidCall
from .grid_sample_shapes import GridTiling, Sampling
from .grid_sample_variants import Variant

_BUSY_THREADS = 768
"""For each multiprocessor. With fewer, a thread's channels are better spread over more threads."""
_BUSY_BLOCKS = 24
"""Likewise for a thread's points."""

_BOX, _VOLUME_BOX, _WINDOW_BOX = (32, 4, 1), (32, 1, 4), (32, 8, 1)
_CAPPED_BOX, _CAPPED_WINDOW_BOX = (4, 2, 2), (8, 4, 1)
"""For a capped grid: small outputs fill it several times in each direction."""
_MAX_BLOCK_DEPTH = 64
_WIDE_OUTPUT = 100
"""A narrower output is taken as one line, of which a block then covers several rows anyway."""
_GROUP_CHANNELS, _LARGE_GROUP_CHANNELS, _LARGE_POINTS = 64, 16, 1 << 14
_OUTPUTS_PER_THREAD, _SCATTERED_OUTPUTS = 32, 4
_SCATTERED_GROUP_BYTES = 8 << 20
"""Few channels and few points for a thread keep what a random grid is reading inside the L2 cache."""
_UNCACHED_BYTES = 20 << 20

_TEAM, _TEAM_VECTORS = 4, 4
_FLAT_BLOCK, _FLAT_THREADS, _PAIRED_BYTES = 256, 1024, 8192
_WINDOW_ROW_BYTES, _WINDOW_ROWS = 16 * VECTOR_BYTES, 188
_STAGED_THREADS, _STAGED_CHANNELS = 1024, 16


def is_crowded(sampling: Sampling) -> bool:
    """Whether a random grid would push a volume's channels out of the cache, unless few are taken at once."""
    nbytes = sampling.span(sampling.channels) * sampling.itemsize
    return sampling.rank == 3 and sampling.may_scatter and nbytes > _SCATTERED_GROUP_BYTES


def _boxed(sampling: Sampling, variant: Variant, call: ValidCall, team: int = 1) -> GridTiling:
    box, width, depth = _box(sampling, team, bool(call.tuning.max_blocks))
    group_size = _group_size(sampling, variant, call, team)
    uncached = reach(sampling.image, sampling.image_strides)[1] * sampling.itemsize > _UNCACHED_BYTES
    planar = sampling.image_strides[2:] == dense_strides(sampling.image[2:])
    worthwhile = bool(call.tuning.max_blocks) or (uncached and box[0] % WARP == 0)
    prefetches = worthwhile and planar and not sampling.may_scatter and sampling.taps > 1
    # More points for each thread spread the cost of finding its work, as long as enough blocks remain.
    blocks = sampling.batch * sampling.points * ceil_div(sampling.channels, group_size) // math.prod(box)
    steps = min(
        (_SCATTERED_OUTPUTS if sampling.may_scatter else _OUTPUTS_PER_THREAD) // group_size,
        # What all blocks have prefetched has to stay in the cache.
        64 // sampling.itemsize if prefetches else _OUTPUTS_PER_THREAD,
        ceil_div(sampling.points, depth * width * box[1]),
        blocks // (_BUSY_BLOCKS * call.device.multiprocessors),
    )
    steps = 3 if call.tuning.max_blocks else max(steps // variant.points, 1) * variant.points
    return GridTiling(box, group_size, width, depth, box[1] * steps, team, prefetches=prefetches)


def _box(sampling: Sampling, team: int, capped: bool) -> tuple[Dim3, int, int]:
    """And the width and depth that the output is taken to have."""
    depth, height, width = (1, 1, *sampling.output[2:])[-3:]
    box = _CAPPED_BOX if capped else _VOLUME_BOX if depth > 1 else _BOX
    if team > 1 and not capped:
        box = (2 * box[0] // team, *box[1:])
    if height >= box[1] and (capped or (width >= _WIDE_OUTPUT and not is_crowded(sampling))):
        return box, width, depth
    threads = math.prod(box)
    whole_warps = ceil_div(even_share(sampling.points, threads), WARP) * WARP
    width = min(1 << (sampling.points - 1).bit_length(), whole_warps, threads)
    return (width, 1, min(threads // width, _MAX_BLOCK_DEPTH)), width, 1


def _group_size(sampling: Sampling, variant: Variant, call: ValidCall, team: int) -> int:
    at_once = variant.channels * team
    most = _GROUP_CHANNELS if sampling.points < _LARGE_POINTS else _LARGE_GROUP_CHANNELS
    if variant.path == "interleaved":
        most = _TEAM_VECTORS * at_once
    elif sampling.may_scatter:
        most = min(most, _SCATTERED_GROUP_BYTES // (sampling.pixels * sampling.itemsize))
    if not call.tuning.max_blocks:
        most = min(most, math.prod(sampling.output) * team // (_BUSY_THREADS * call.device.multiprocessors))
    if variant.path != "interleaved":
        most = max(most, sampling.neighbouring_channels)
    batches = even_share(ceil_div(sampling.channels, at_once), max(most // at_once, 1))
    return min(batches * at_once, sampling.channels)


def _general(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    return replace(_boxed(sampling, variant, call), extra=(sampling.dtype,))


def _interleaved(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    # A team reads whole sectors. With a planar output, a warp's points must still fill those that it writes.
    most = _TEAM if sampling.channels_last else min(_TEAM, WARP * sampling.itemsize // SECTOR_BYTES)
    bits = min(most, ceil_div(sampling.channels, sampling.lanes)).bit_length() - 1
    return replace(_boxed(sampling, variant, call, 1 << bits), extra=(bits,))


def _flat(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    capped, threads = call.tuning.max_blocks, block_threads(call.tuning, _FLAT_BLOCK)
    spare = math.prod(sampling.output) // (_FLAT_THREADS * call.device.multiprocessors)
    most = 2 if capped else max(spare, sampling.neighbouring_channels)
    # Trading taps pays once a warp's load no longer falls into a few cache lines.
    in_pairs = sampling.may_scatter and sampling.span() * sampling.itemsize > (
        64 if capped else _PAIRED_BYTES
    )
    extra = (I32.struct(I32.divisor(sampling.points)), in_pairs)
    group_size, width = even_share(sampling.channels, most), sampling.batch * sampling.points
    return GridTiling((threads, 1, 1), group_size, width, 1, 1, extra=extra, flat=True)


def _windowed(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    box, rows = (_CAPPED_WINDOW_BOX, 16) if call.tuning.max_blocks else (_WINDOW_BOX, _WINDOW_ROWS)
    threads = ceil_div(sampling.batch * sampling.points, variant.points)
    groups = 1 if call.tuning.max_blocks else ceil_div(_BUSY_THREADS * call.device.multiprocessors, threads)
    group_size = even_share(sampling.channels, min(ceil_div(sampling.channels, groups), _GROUP_CHANNELS))
    tile_rows, nbytes = box[1] * variant.points, rows * _WINDOW_ROW_BYTES
    return GridTiling(box, group_size, sampling.output[3], 1, tile_rows, shared_bytes=nbytes, extra=(rows,))


def staged_bytes(sampling: Sampling, channels: int) -> int:
    """The copy may start up to a sector in."""
    return sampling.span(channels) * sampling.itemsize + SECTOR_BYTES


def staged(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    sizes = {even_share(sampling.channels, most) for most in range(1, _STAGED_CHANNELS + 1)}
    fitting = [size for size in sorted(sizes) if staged_bytes(sampling, size) <= call.device.max_shared_bytes]
    if call.tuning.max_blocks:
        return _staged(sampling, variant, call, fitting[len(fitting) // 2], 2)
    tilings = []
    for size in fitting:
        groups = sampling.batch * ceil_div(sampling.channels, size)
        whole_waves = {max(waves * call.device.multiprocessors // groups, 1) for waves in range(1, 9)}
        tilings += [
            _staged(sampling, variant, call, size, parts) for parts in sorted({1, 2, 3, 4} | whole_waves)
        ]
    return min(tilings, key=lambda tiling: costs.staged(sampling, tiling, call))


def _staged(sampling: Sampling, variant: Variant, call: ValidCall, group_size: int, parts: int) -> GridTiling:
    """With an image's points in so many `parts`."""
    points, nbytes = ceil_div(sampling.points, parts), staged_bytes(sampling, group_size)
    # Where several blocks fit, one computes while another copies. The driver keeps 1 KiB for each.
    resident = call.device.max_shared_bytes // (nbytes + 1024)
    most = _STAGED_THREADS // (4 if resident >= 4 else 2 if resident >= 2 else 1)
    whole_warps = ceil_div(even_share(ceil_div(points, variant.points), most), WARP) * WARP
    threads = block_threads(call.tuning, whole_warps)
    rows, extra = ceil_div(points, threads), (sampling.span(),)
    return GridTiling((threads, 1, 1), group_size, threads, 1, rows, shared_bytes=nbytes, extra=extra)


TILINGS: dict[str, Callable[[Sampling, Variant, ValidCall], GridTiling]] = {
    "cached": _boxed,
    "flat": _flat,
    "staged": staged,
    "windowed": _windowed,
    "interleaved": _interleaved,
    "general": _general,
}
