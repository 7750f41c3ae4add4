"""How each of GridSample's kernels shares a call out between blocks and threads."""

import math
from dataclasses import replace

from ..launch import SECTOR_BYTES, VECTOR_BYTES, WARP, block_threads, ceil_div, even_share
from .base import ValidCall
from .grid_sample_shapes import GridTiling, Sampling
from .grid_sample_variants import Variant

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
_SCATTERED_OUTPUTS = 4
_SCATTERED_GROUP_BYTES = 8 << 20
_BUSY_THREADS = 768
"""For each multiprocessor. With fewer, a thread's channels are better spread over more threads."""
_WINDOW_ROW_BYTES = 16 * VECTOR_BYTES
_WINDOW_ROWS = 188
_WINDOW_CHANNELS = 64
_WINDOW_BOX = (32, 8, 1)
_TEAM = 4
_TEAM_VECTORS = 4
_TEAM_THREADS = 256


def boxed(sampling: Sampling, variant: Variant, call: ValidCall, team: int = 1) -> GridTiling:
    """For the kernels that read through the cache."""
    capped, channels = call.tuning.max_blocks, sampling.channels
    depth, height, width = (1, 1, *sampling.output[2:])[-3:]
    box = _CAPPED_BOX if capped else _VOLUME_BOX if depth > 1 else _BOX
    if team > 1 and not capped:
        box = (_TEAM_THREADS // (4 * team), *box[1:])
    threads = math.prod(box)
    if height < box[1] or (width < _WIDE_OUTPUT and not capped):
        whole_warps = ceil_div(even_share(sampling.points, threads), WARP) * WARP
        depth, width = 1, min(1 << (sampling.points - 1).bit_length(), whole_warps, threads)
        box = (width, 1, min(threads // width, _MAX_BLOCK_DEPTH))

    at_once, points = variant.channels * team, sampling.batch * sampling.points
    most = _TEAM_VECTORS * at_once if variant.path == "interleaved" else _GROUP_CHANNELS
    if sampling.may_scatter and sampling.image_strides[1] != 1:
        most = min(most, _SCATTERED_GROUP_BYTES // (sampling.pixels * sampling.itemsize))
    if not capped:
        most = min(most, channels * points * team // (_BUSY_THREADS * call.device.multiprocessors))
    batches = even_share(ceil_div(channels, at_once), max(most // at_once, 1))
    group_size = min(batches * at_once, channels)
    # More points for each thread spread the cost of finding its work, as long as enough blocks remain.
    blocks = points * ceil_div(channels, group_size) // threads
    whole_slice = ceil_div(sampling.points, depth * width * box[1])
    outputs = _SCATTERED_OUTPUTS if sampling.may_scatter else _OUTPUTS_PER_THREAD
    steps = min(outputs // group_size, whole_slice, blocks // (64 * call.device.multiprocessors))
    steps = 3 if capped else max(steps // variant.points, 1) * variant.points
    return GridTiling(box, group_size, width, depth, box[1] * steps, team)


def interleaved(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    # A team reads whole sectors. With a planar output, a warp's points must still fill those that it writes.
    most = _TEAM if sampling.channels_last else min(_TEAM, WARP * sampling.itemsize // SECTOR_BYTES)
    bits = min(most, ceil_div(sampling.channels, sampling.lanes)).bit_length() - 1
    return replace(boxed(sampling, variant, call, 1 << bits), extra=(bits,))


def windowed(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    capped = call.tuning.max_blocks
    box = (8, 4, 1) if capped else _WINDOW_BOX
    tiling = GridTiling(box, sampling.channels, sampling.output[3], 1, box[1] * variant.points)
    groups = ceil_div(_BUSY_THREADS * call.device.multiprocessors, math.prod((*tiling.tiles(sampling), *box)))
    most = 5 if capped else min(ceil_div(sampling.channels, groups), _WINDOW_CHANNELS)
    rows = 16 if capped else _WINDOW_ROWS
    group_size = even_share(sampling.channels, most)
    return replace(tiling, group_size=group_size, shared_bytes=rows * _WINDOW_ROW_BYTES, extra=(rows,))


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
        # A split of the points that just fills a whole number of waves.
        groups = sampling.batch * ceil_div(sampling.channels, size)
        splits = {
            1,
            2,
            3,
            4,
            *(max(waves * call.device.multiprocessors // groups, 1) for waves in range(1, 9)),
        }
        tilings += [_staged(sampling, variant, call, size, parts) for parts in sorted(splits)]
    return min(tilings, key=lambda tiling: staged_cycles(sampling, tiling, call))


def _staged(sampling: Sampling, variant: Variant, call: ValidCall, group_size: int, parts: int) -> GridTiling:
    points, nbytes = ceil_div(sampling.points, parts), staged_bytes(sampling, group_size)
    # Where several blocks fit, one computes while another copies.
    most = max(
        _STAGED_THREADS >> (call.device.max_shared_bytes // (nbytes + 1024) or 1).bit_length() - 1, 256
    )
    threads = ceil_div(even_share(ceil_div(points, variant.points), most), WARP) * WARP
    threads = block_threads(call.tuning, threads)
    return GridTiling(
        (threads, 1, 1), group_size, threads, 1, ceil_div(points, threads), 1, nbytes, (sampling.span(),)
    )


_COPY_RATE = 24
_POINT_CYCLES = 10
_TILE_CYCLES = 600


def staged_cycles(sampling: Sampling, tiling: GridTiling, call: ValidCall) -> float:
    """A rough time on the busiest multiprocessor, for a random grid."""
    warps = tiling.tile_rows * tiling.width / WARP
    each = _POINT_CYCLES * sampling.rank + tiling.group_size * (3.5 * sampling.taps**sampling.rank + 1)
    tile = _TILE_CYCLES + tiling.shared_bytes / _COPY_RATE + warps * each
    return ceil_div(math.prod(tiling.tiles(sampling)), call.device.multiprocessors) * tile


def cached_cycles(sampling: Sampling, call: ValidCall) -> float:
    """Likewise. A warp's load takes over half a cycle for each cache line that it touches."""
    lines = min(ceil_div(sampling.span() * sampling.itemsize, 128), WARP)
    loads = max(sampling.taps**sampling.rank, 2)
    return math.prod(sampling.output) / WARP * loads * 0.6 * lines / call.device.multiprocessors
