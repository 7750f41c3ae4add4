"""Rough times of GridSample's kernels on a random grid, in cycles of the busiest multiprocessor.

The numbers are fitted to an H200. They only choose between kernels that are all correct.
"""

import math

from ..launch import VECTOR_BYTES, WARP, ceil_div
from .base import ValidCall
from .grid_sample_shapes import GridTiling, Sampling

SPLIT = {"flat": 12000, "cached": 30000}
"""What staging has to save on a random grid, to be worth a second launch on a smooth one.

By the kernel that goes first: the flat one has time to spare.
"""
_LAUNCH, _TILE = 3000, 600
_STAGING_BYTES, _COPYING_BYTES, _GATHERING_BYTES = 24, 14, 26
"""In a cycle."""
_AXIS, _SHARED_LOAD = 10, 3.5
"""For a warp: finding its taps along one axis, and a load with its bank conflicts."""
_L2_REQUEST = 1.7


def direct(sampling: Sampling, call: ValidCall) -> float:
    """A row of taps is one request, which costs more the less of a channel stays in the L1 cache."""
    request: float = min(0.5 * (sampling.span() * sampling.itemsize / 4096) ** 0.35, _L2_REQUEST)
    return (
        math.prod(sampling.output) * (sampling.loads // sampling.taps) * request / call.device.multiprocessors
    )


def staged(sampling: Sampling, tiling: GridTiling, call: ValidCall) -> float:
    warps = tiling.tile_rows * tiling.width / WARP
    each = _AXIS * sampling.rank + tiling.group_size * (_SHARED_LOAD * sampling.loads + 1)
    tile = _TILE + tiling.shared_bytes / _STAGING_BYTES + warps * each
    return ceil_div(math.prod(tiling.tiles(sampling)), call.device.multiprocessors) * tile


def copied(sampling: Sampling, call: ValidCall) -> float:
    """A channels-last copy, and the interleaved kernel on that."""
    pixel_bytes = ceil_div(sampling.channels, sampling.lanes) * VECTOR_BYTES
    copy = 2 * sampling.pixels * pixel_bytes / _COPYING_BYTES
    gather = sampling.points * sampling.loads * (_L2_REQUEST / 2 + pixel_bytes / _GATHERING_BYTES)
    return _LAUNCH + sampling.batch * (copy + gather) / call.device.multiprocessors
