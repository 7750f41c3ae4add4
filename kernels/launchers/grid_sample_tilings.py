"""How each of GridSample's kernels shares a call out between blocks and threads."""

import math
from collections.abc import Callable
from dataclasses import replace

from ..launch import I32, SECTOR_BYTES, VECTOR_BYTES, WARP, block_threads, ceil_div, even_share
from . import grid_sample_costs as costs
from .base import ValidCall
from .grid_sample_boxes import MOST_CHANNELS, boxed
from .grid_sample_shapes import GridTiling, Sampling
from .grid_sample_variants import Variant

_TEAM = 4
_FLAT_BLOCK, _FLAT_THREADS, _PAIRED_BYTES = 256, 1024, 8192
_WINDOW_BOX, _CAPPED_WINDOW_BOX = (32, 8, 1), (8, 4, 1)
_WINDOW_ROW_BYTES, _WINDOW_ROWS, _WINDOW_THREADS = 16 * VECTOR_BYTES, 188, 768
_STAGED_THREADS, _STAGED_CHANNELS = 1024, 16


def _general(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    return replace(boxed(sampling, variant, call), extra=(sampling.dtype,))


def _interleaved(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    # A team reads whole sectors. With a planar output, a warp's points must still fill those that it writes.
    most = _TEAM if sampling.channels_last else min(_TEAM, WARP * sampling.itemsize // SECTOR_BYTES)
    bits = min(most, ceil_div(sampling.channels, sampling.lanes)).bit_length() - 1
    return replace(boxed(sampling, variant, call, 1 << bits), extra=(bits,))


def _flat(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    capped, threads = call.tuning.max_blocks, block_threads(call.tuning, _FLAT_BLOCK)
    spare = ceil_div(math.prod(sampling.output), _FLAT_THREADS * call.device.multiprocessors)
    most = 2 if capped else max(spare, sampling.neighbouring_channels)
    # Trading taps pays once a warp's load no longer falls into a few cache lines.
    large = sampling.span() * sampling.itemsize > (64 if capped else _PAIRED_BYTES)
    in_pairs = sampling.taps > 1 and large and bool(capped or sampling.is_list)
    extra = (I32.struct(I32.divisor(sampling.points)), in_pairs)
    group_size, width = even_share(sampling.channels, most), sampling.batch * sampling.points
    return GridTiling((threads, 1, 1), group_size, width, 1, 1, extra=extra, flat=True)


def _windowed(sampling: Sampling, variant: Variant, call: ValidCall) -> GridTiling:
    box, rows = (_CAPPED_WINDOW_BOX, 16) if call.tuning.max_blocks else (_WINDOW_BOX, _WINDOW_ROWS)
    threads = ceil_div(sampling.batch * sampling.points, variant.points)
    groups = 1 if call.tuning.max_blocks else ceil_div(_WINDOW_THREADS * call.device.multiprocessors, threads)
    group_size = even_share(sampling.channels, min(ceil_div(sampling.channels, groups), MOST_CHANNELS))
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
    # Where several blocks run together, one computes while another copies. The driver keeps 1 KiB for each.
    tiles = sampling.batch * ceil_div(sampling.channels, group_size) * parts
    fitting = call.device.max_shared_bytes // (nbytes + 1024)
    resident = min(fitting, ceil_div(tiles, call.device.multiprocessors))
    most = _STAGED_THREADS // (4 if resident >= 4 else 2 if resident >= 2 else 1)
    whole_warps = ceil_div(even_share(ceil_div(points, variant.points), most), WARP) * WARP
    threads = block_threads(call.tuning, whole_warps)
    rows, extra = ceil_div(points, threads), (sampling.span(),)
    return GridTiling((threads, 1, 1), group_size, threads, 1, rows, shared_bytes=nbytes, extra=extra)


TILINGS: dict[str, Callable[[Sampling, Variant, ValidCall], GridTiling]] = {
    "cached": boxed,
    "flat": _flat,
    "staged": staged,
    "windowed": _windowed,
    "interleaved": _interleaved,
    "general": _general,
}
