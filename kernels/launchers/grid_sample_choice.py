"""Which of GridSample's kernels are correct for a call, and which of those is likely to be the fastest."""

import math

from kernelproof.devices.tensor import reach

from ..launch import I32, index_type
from . import grid_sample_costs as costs
from .base import ValidCall
from .grid_sample_shapes import Sampling
from .grid_sample_tilings import is_crowded, staged, staged_bytes
from .grid_sample_variants import Variant, variants

_LONGEST_FLOAT32_AXIS = 2**24
_FEW_OUTPUTS = 3 << 19
"""Up to here a call is over before a thread's work on many outputs could pay off."""


def correct_variants(sampling: Sampling, call: ValidCall) -> list[Variant]:
    every = variants(sampling.dtype, sampling.grid_dtype, sampling.rank, sampling.taps)
    if not _fits_32_bits(sampling, call):
        return every[-1:]
    grid = (sampling.batch, *sampling.output[2:], sampling.rank)
    spans = reach(sampling.image, sampling.image_strides)[1], reach(grid, sampling.grid_strides)[1]
    allowed = {
        "flat": index_type(max(*spans, math.prod(sampling.output)), call.tuning) is I32,
        "staged": min(sampling.image_strides[1:]) >= 0
        and staged_bytes(sampling, 1) <= call.device.max_shared_bytes,
        "interleaved": sampling.has_vectors or _fits_32_bits(sampling.interleaved(), call),
        # Its tiles may hang far over the last row.
        "windowed": sampling.image_strides[-1] == 1 and 64 * sampling.output[-1] * sampling.channels < 2**30,
    }
    return [variant for variant in every if allowed.get(variant.path, True)]


def _fits_32_bits(sampling: Sampling, call: ValidCall) -> bool:
    """Offsets between images and groups of channels are 64-bit in all kernels but the flat one."""
    largest = max(
        sampling.span(),
        abs(sampling.image_strides[1]),
        reach((*sampling.output[2:], sampling.rank), sampling.grid_strides[1:])[1],
        8 * sampling.points,  # What a last tile reaches.
        sampling.points * sampling.point_stride,
        math.prod(sampling.output[: 3 if sampling.rank == 3 else 2]),  # Planes and slices.
        math.prod(sampling.output) // 4,  # Tiles.
    )
    return max(sampling.image[2:]) <= _LONGEST_FLOAT32_AXIS and index_type(largest, call.tuning) is I32


def fastest_cached(sampling: Sampling, correct: list[Variant]) -> Variant:
    """Or the general one, where there is none."""
    most = min(sampling.channels, 2) if is_crowded(sampling) else sampling.channels
    cached = [variant for variant in correct if variant.path == "cached"] or correct
    return next((variant for variant in cached if variant.channels <= most), cached[-1])


def fastest(sampling: Sampling, correct: list[Variant], call: ValidCall) -> Variant:
    of = {variant.path: variant for variant in correct}
    if "interleaved" in of and sampling.has_vectors:
        return of["interleaved"]
    if "windowed" in of and _suits_window(sampling):
        return of["windowed"]
    listed = sampling.is_list and sampling.may_scatter
    flat = "flat" in of and _suits_flat(sampling, listed)
    direct = of["flat"] if flat else fastest_cached(sampling, correct)
    cycles = {direct: costs.direct(sampling, call)}
    dense_picture = not sampling.is_list and 3 * sampling.points >= sampling.pixels
    if "staged" in of and (listed or dense_picture):
        tiling = staged(sampling, of["staged"], call)
        cycles[of["staged"]] = costs.staged(sampling, tiling, call) + costs.SPLIT * dense_picture
    # A copy would slow a smooth grid down, and a picture of points is most often that.
    if "interleaved" in of and listed:
        cycles[of["interleaved"]] = costs.copied(sampling, call)
    return min(cycles, key=cycles.__getitem__)


def _suits_flat(sampling: Sampling, listed: bool) -> bool:
    if sampling.points > 256 or sampling.channels > 2:
        return listed or math.prod(sampling.output) <= _FEW_OUTPUTS
    # Very many images that are each hardly touched are bound by the memory, which fewer threads suit better.
    return sampling.batch < 4096 or sampling.span() * sampling.itemsize < 256 * sampling.points


def _suits_window(sampling: Sampling) -> bool:
    """Whether rows can be copied as vectors, and a grid that is likely to be smooth fills many tiles."""
    aligned = not any(stride % sampling.lanes for stride in sampling.image_strides[:3])
    large = math.prod(sampling.output) >= 1 << 20 and min(sampling.output[2:]) >= 64
    return aligned and large and not sampling.may_scatter
