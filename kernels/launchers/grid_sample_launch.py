"""From a valid GridSample to launches of the kernels in `cuda/grid_sample.cu`."""

import math

import numpy as np
from onnx import TensorProto

from kernelproof.devices.plan import OUTPUT, Address, InputAddress, KernelLaunch, Scratch

from ..launch import I32, I64, channels_last_order, choose_path, launch_over
from . import pad_launch
from .base import ValidCall
from .grid_sample_choice import correct_variants, fastest, fastest_cached
from .grid_sample_shapes import Sampling
from .grid_sample_tilings import TILINGS
from .grid_sample_variants import PROGRAM_OF, Variant
from .pad_axes import PaddedView

_FAR_PIXELS = 8
_SPLIT_BLOCKS = 32
"""For each multiprocessor. Blocks that only find that the call is not theirs still take time to start."""


def plan(sampling: Sampling, call: ValidCall) -> list[KernelLaunch]:
    correct = correct_variants(sampling, call)
    variant = choose_path(fastest(sampling, correct, call), _to_force(correct), call.tuning)
    if variant.path == "interleaved" and not sampling.has_vectors:
        copy = sampling.interleaved()
        scratch = Scratch(copy.image_strides[0] * sampling.batch * sampling.itemsize)
        if scratch.nbytes <= call.scratch_bytes:
            return [_copy(sampling, call, scratch), _launch(variant, copy, call, image=scratch)]
        # These round in the same way, so a workspace changes no result.
        correct = [other for other in correct if other.path in ("cached", "flat", "staged")]
        variant = fastest(sampling, correct, call)
    if variant.path == "staged" and (call.tuning.max_blocks or not sampling.is_list):
        # Staging slows a smooth grid down, and only the kernels can see whether this is one.
        return [
            _launch(one, sampling, call, split=True) for one in (fastest_cached(sampling, correct), variant)
        ]
    return [_launch(variant, sampling, call)]


def _to_force(correct: list[Variant]) -> list[Variant]:
    """`wide_indices` and most dtypes reach the general kernel anyway. Few inputs suit the windowed one."""
    tuned = [variant for variant in correct if variant.path != "general"]
    return tuned + 2 * [variant for variant in tuned if variant.path == "windowed"] or correct


def _copy(sampling: Sampling, call: ValidCall, scratch: Scratch) -> KernelLaunch:
    """X in channels-last order, with channels added up to a whole vector: a Pad."""
    widths = [(0, 0)] * (sampling.rank + 1) + [(0, -sampling.channels % sampling.lanes)]
    shape, strides = map(channels_last_order, (sampling.image, sampling.image_strides))
    view = PaddedView.of(shape, strides, widths, "constant")
    return pad_launch.plan(view, 8 * sampling.itemsize, None, call, scratch)


def _launch(
    variant: Variant, sampling: Sampling, call: ValidCall, image: Address | None = None, split: bool = False
) -> KernelLaunch:
    general, tiling = variant.path == "general", TILINGS[variant.path](sampling, variant, call)
    index = I64 if general else I32
    real = np.float64 if general or sampling.dtype == TensorProto.DOUBLE else np.float32
    layout = tiling.struct(sampling, index, 1 if call.tuning.max_blocks else _FAR_PIXELS, split)
    arguments = (OUTPUT, image or InputAddress(0), InputAddress(1), sampling.struct(real, index), layout)
    tiles = math.prod(tiling.tiles(sampling))
    return launch_over(
        min(tiles, _SPLIT_BLOCKS * call.device.multiprocessors) if split else tiles,
        call.tuning,
        PROGRAM_OF[variant.entry],
        variant.entry,
        tiling.block,
        (*arguments, *tiling.extra),
        tiling.shared_bytes,
    )
