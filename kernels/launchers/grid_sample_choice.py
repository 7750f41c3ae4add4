"""Which of GridSample's kernels are correct for a call, and which of those is likely to be the fastest."""

import math

from kernelproof.devices.tensor import reach

from ..launch import I32, index_type
from . import grid_sample_costs as costs
from .base import ValidCall
from .grid_sample_boxes import channels_in_cache
from .grid_sample_shapes import GridTiling, Sampling
from .grid_sample_tilings import staged, staged_bytes
from .grid_sample_variants import Variant, variants

_LONGEST_FLOAT32_AXIS = 2**24
_FEW_OUTPUTS = 3 << 18
"""Up to here a call is over before a thread's work on many outputs could pay off."""
_FLAT_OUTPUTS, _FLAT_BYTES = 5 << 19, 16 << 20
"""Up to here the flat kernel is the faster on a smooth grid, if a thread has several channels."""
_STAGED_LOADS, _RESIZED_LOADS, _RESIZED_POINTS = 1 << 24, 1 << 19, 4096
_WINDOW_OUTPUTS = 1 << 20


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


def fastest(sampling: Sampling, correct: list[Variant], call: ValidCall) -> list[Variant]:
    """One kernel, or a split: one for a smooth grid, and the staged one for a random grid."""
    of: dict[str, Variant] = {variant.path: variant for variant in correct}
    if "interleaved" in of and sampling.has_vectors:
        return [of["interleaved"]]
    direct = of["flat"] if "flat" in of and _suits_flat(sampling) else _fastest_cached(sampling, correct)
    if sampling.is_list and sampling.may_scatter:
        return [_fastest_on_list(sampling, of, direct, call)]
    may_stage = "staged" in of and 3 * sampling.points >= sampling.pixels
    tiling = staged(sampling, of["staged"], call) if may_stage else None
    if tiling and _staging_suits_any_grid(sampling, tiling):
        return [of["staged"]]
    if "windowed" in of and _suits_window(sampling):
        return [of["windowed"]]
    if tiling:
        if_smooth = of["flat"] if "flat" in of and _suits_flat_if_smooth(sampling) else direct
        if costs.staged(sampling, tiling, call) + costs.SPLIT[if_smooth.path] < costs.direct(sampling, call):
            return [if_smooth, of["staged"]]
    return [direct]


def _fastest_on_list(sampling: Sampling, of: dict[str, Variant], direct: Variant, call: ValidCall) -> Variant:
    """Only a list gets the channels-last copy, which would slow a smooth grid down."""
    cycles = {direct: costs.direct(sampling, call)}
    if "staged" in of:
        cycles[of["staged"]] = costs.staged(sampling, staged(sampling, of["staged"], call), call)
    if "interleaved" in of:
        cycles[of["interleaved"]] = costs.copied(sampling, call)
    return min(cycles, key=cycles.__getitem__)


def _fastest_cached(sampling: Sampling, correct: list[Variant]) -> Variant:
    """Or the general one, where there is none."""
    most = sampling.channels
    if sampling.rank == 3 and sampling.taps > 1:
        most = min(most, max(channels_in_cache(sampling), 2))
    cached = [variant for variant in correct if variant.path == "cached"] or correct
    return next((variant for variant in cached if variant.channels <= most), cached[-1])


def _suits_flat(sampling: Sampling) -> bool:
    if sampling.points <= 256 and sampling.channels <= 2:
        # Very many images that are each hardly touched are bound by the memory, which fewer threads suit.
        return sampling.batch < 4096 or sampling.span() * sampling.itemsize < 256 * sampling.points
    if sampling.is_list and sampling.may_scatter:
        return True
    outputs = math.prod(sampling.output)
    if sampling.taps == 1:
        return outputs > _FEW_OUTPUTS and _suits_flat_if_smooth(sampling)
    return outputs <= _FEW_OUTPUTS * (2 if sampling.channels > 2 else 1)


def _suits_flat_if_smooth(sampling: Sampling) -> bool:
    if sampling.taps == 1 and sampling.channels >= 4:
        return max(map(math.prod, (sampling.image, sampling.output))) * sampling.itemsize <= _FLAT_BYTES
    return sampling.channels > 2 and math.prod(sampling.output) <= _FLAT_OUTPUTS


def _staging_suits_any_grid(sampling: Sampling, tiling: GridTiling) -> bool:
    """Whether the copy is read so often that even a smooth grid repays it."""
    if sampling.rank != 2:
        return False
    loads = math.prod(sampling.output) * sampling.loads
    if sampling.may_scatter and sampling.points >= max(sampling.pixels // 2, _RESIZED_POINTS):
        return loads > _RESIZED_LOADS
    shares_taps = tiling.group_size >= min(sampling.channels, 2 if sampling.taps == 4 else 4)
    return shares_taps and sampling.points >= sampling.pixels and loads >= _STAGED_LOADS


def _suits_window(sampling: Sampling) -> bool:
    """Whether rows can be copied as vectors, and a grid that is likely to be smooth fills many tiles."""
    aligned = not any(stride % sampling.lanes for stride in sampling.image_strides[:3])
    large = math.prod(sampling.output) >= _WINDOW_OUTPUTS and min(sampling.output[2:]) >= 64
    return aligned and large and sampling.channels >= 4 and not sampling.may_scatter
