"""From a valid GridSample to launches of the kernels in `cuda/grid_sample.cu`."""

import math

import numpy as np
from onnx import TensorProto

from kernelproof.devices.plan import OUTPUT, Address, InputAddress, KernelLaunch, Scratch

from ..launch import I32, I64, channels_last_order, choose_path, launch_over
from . import pad_launch
from .base import ValidCall
from .grid_sample_choice import correct_variants, fastest
from .grid_sample_shapes import Sampling
from .grid_sample_tilings import TILINGS
from .grid_sample_variants import PROGRAM_OF, Variant
from .pad_axes import PaddedView

_FAR_PIXELS = 8


def plan(sampling: Sampling, call: ValidCall) -> list[KernelLaunch]:
    correct = correct_variants(sampling, call)
    chosen = choose_path(fastest(sampling, correct, call), _to_force(correct), call.tuning)
    if chosen[0].path == "interleaved" and not sampling.has_vectors:
        copy = sampling.interleaved()
        scratch = Scratch(copy.image_strides[0] * sampling.batch * sampling.itemsize)
        if scratch.nbytes <= call.scratch_bytes:
            return [_copy(sampling, call, scratch), _launch(chosen[0], copy, call, image=scratch)]
        # These round in the same way, so a workspace changes no result.
        correct = [other for other in correct if other.path in ("cached", "flat", "staged")]
        chosen = fastest(sampling, correct, call)
    return [_launch(variant, sampling, call, split=len(chosen) > 1) for variant in chosen]


def _to_force(correct: list[Variant]) -> list[list[Variant]]:
    """`wide_indices` and most dtypes reach the general kernel anyway. Few inputs suit the windowed one."""
    of: dict[str, Variant] = {variant.path: variant for variant in correct}
    forced = [[variant] for variant in correct if variant.path != "general"]
    forced += [[of[path], of["staged"]] for path in ("cached", "flat") if {path, "staged"} <= of.keys()]
    return forced + [[of["windowed"]]] * 3 if "windowed" in of else forced or [correct]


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
    return launch_over(
        math.prod(tiling.tiles(sampling)),
        call.tuning,
        PROGRAM_OF[variant.entry],
        variant.entry,
        tiling.block,
        (*arguments, *tiling.extra),
        tiling.shared_bytes,
    )
