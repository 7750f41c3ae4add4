"""From a valid GridSample to launches of the kernels in `cuda/grid_sample.cu`."""

import math
from dataclasses import replace

import numpy as np
from onnx import TensorProto

from kernelproof.devices.plan import OUTPUT, Address, InputAddress, KernelLaunch, Scratch
from kernelproof.devices.tensor import dense_strides, reach

from ..launch import I32, I64, ceil_div, channels_last_order, choose_path, index_type, launch_over
from . import grid_sample_tilings as tilings
from . import pad_launch
from .base import ValidCall
from .grid_sample_shapes import Sampling
from .grid_sample_variants import PROGRAM_OF, Variant, variants
from .pad_axes import PaddedView

_LONGEST_FLOAT32_AXIS = 2**24
_TILINGS = {
    "cached": tilings.boxed,
    "staged": tilings.staged,
    "windowed": tilings.windowed,
    "interleaved": tilings.interleaved,
    "general": tilings.boxed,
}


def plan(sampling: Sampling, call: ValidCall) -> list[KernelLaunch]:
    every = variants(sampling.dtype, sampling.grid_dtype, sampling.rank, sampling.taps)
    correct = [variant for variant in every if _is_correct(variant, sampling, call)]
    variant = choose_path(_fastest(sampling, correct, call), correct, call.tuning)
    if variant.path != "interleaved" or _has_vectors(sampling):
        return [_launch(variant, sampling, call, InputAddress(0))]

    copy = _interleaved_copy(sampling)
    scratch = Scratch(copy.image_strides[0] * sampling.batch * sampling.itemsize)
    if scratch.nbytes > call.scratch_bytes:
        # The paths that remain round in the same way, so a workspace changes no result.
        others = [other for other in correct if other.path in ("cached", "staged")]
        return [_launch(_fastest(sampling, others, call), sampling, call, InputAddress(0))]
    widths = [(0, 0)] * (sampling.rank + 1) + [(0, -sampling.channels % sampling.lanes)]
    shape, strides = map(channels_last_order, (sampling.image, sampling.image_strides))
    view = PaddedView.of(shape, strides, widths, "constant")
    return [
        pad_launch.plan(view, 8 * sampling.itemsize, None, call, scratch),
        _launch(variant, copy, call, scratch),
    ]


def _launch(variant: Variant, sampling: Sampling, call: ValidCall, image: Address) -> KernelLaunch:
    general, tiling = variant.path == "general", _TILINGS[variant.path](sampling, variant, call)
    index = I64 if general else I32
    real = np.float64 if general or sampling.dtype == TensorProto.DOUBLE else np.float32
    arguments = (OUTPUT, image, InputAddress(1), sampling.struct(real, index), tiling.struct(sampling, index))
    return launch_over(
        math.prod(tiling.tiles(sampling)),
        call.tuning,
        PROGRAM_OF[variant.entry],
        variant.entry,
        tiling.block,
        (*arguments, *((sampling.dtype,) if general else tiling.extra)),
        tiling.shared_bytes,
    )


def _has_vectors(sampling: Sampling) -> bool:
    """Whether X's channels lie side by side in whole vectors."""
    steps = [
        stride for length, stride in zip(sampling.image, sampling.image_strides, strict=True) if length > 1
    ]
    uneven = [step for step in steps if step % sampling.lanes]
    return sampling.channels % sampling.lanes == 0 and sampling.image_strides[1] == 1 and uneven == [1]


def _interleaved_copy(sampling: Sampling) -> Sampling:
    shape = (
        sampling.batch,
        ceil_div(sampling.channels, sampling.lanes) * sampling.lanes,
        *sampling.image[2:],
    )
    return replace(sampling, image_strides=dense_strides(shape, channels_last=True))


def _is_correct(variant: Variant, sampling: Sampling, call: ValidCall) -> bool:
    if variant.path == "general":
        return True
    if variant.path == "interleaved" and not _has_vectors(sampling):
        # What runs in its place without scratch memory has to be correct too.
        if not _fits_32_bits(_interleaved_copy(sampling), call):
            return False
    if not _fits_32_bits(sampling, call):
        return False
    if variant.path == "staged":
        forwards = min(sampling.image_strides[1:]) >= 0
        return forwards and tilings.staged_bytes(sampling, 1) <= call.device.max_shared_bytes
    if variant.path == "windowed":
        # Its tiles may hang far over the last row.
        return sampling.image_strides[3] == 1 and 64 * sampling.output[3] * sampling.channels < 2**30
    return True


def _fits_32_bits(sampling: Sampling, call: ValidCall) -> bool:
    """Offsets between images and groups of channels are 64-bit everywhere."""
    grid = (*sampling.output[2:], sampling.rank)
    largest = max(
        sampling.span(),
        abs(sampling.image_strides[1]),
        reach(grid, sampling.grid_strides[1:])[1],
        8 * sampling.points,  # What a last tile reaches.
        sampling.points * sampling.point_stride,
        math.prod(sampling.output[: 3 if sampling.rank == 3 else 2]),  # Planes and slices.
        math.prod(sampling.output) // 4,  # Tiles.
    )
    return max(sampling.image[2:]) <= _LONGEST_FLOAT32_AXIS and index_type(largest, call.tuning) is I32


def _fastest(sampling: Sampling, correct: list[Variant], call: ValidCall) -> Variant:
    of = {variant.path: variant for variant in correct}
    if "interleaved" in of and _has_vectors(sampling):
        return of["interleaved"]
    if "staged" in of and sampling.may_scatter:
        tiling = tilings.staged(sampling, of["staged"], call)
        if tilings.staged_cycles(sampling, tiling, call) < tilings.cached_cycles(sampling, call):
            return of["staged"]
    cached = [variant for variant in correct if variant.path == "cached"]
    return next((variant for variant in cached if variant.channels <= sampling.channels), correct[0])
