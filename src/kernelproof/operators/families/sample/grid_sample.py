"""GridSample."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ....core.case import Array, Attribute, Case
from ....core.dtypes import BY_NAME, STRING, DType, is_float
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.sample.grid_sample import pixel_coordinates
from ...choices import Choices
from ...defects import with_attribute
from ...figures import SamplePoints
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Defect, Operator
from ...tensors import FLOAT32, Shape, cast, counting
from .grid_sample_data import EXACT_LENGTH, grid, image, ramp, warp
from .grid_sample_workloads import BENCHMARK

_MODES = ("linear", "nearest", "cubic")
_PADDINGS = ("zeros", "border", "reflection")
_PICTURE_ROOM = 3000
_PANORAMA = 1 << 15
# Above 2^24 float32 rounds a length, or the length less one, up or down by its remainder modulo 4.
_LONG_AXES = (2**14 + 1, 2**20 + 1, 2**24 + 1, 2**24 + 2, 2**24 + 3, 2**24 + 4, 2**24 + 4, 2**24 + 8)


def _modes(version: int, dtype: DType) -> tuple[str, ...]:
    """Bools and strings cannot be interpolated."""
    return ("nearest",) if dtype.kind in "bO" else _MODES


def _mode_name(mode: str, opset: int) -> str:
    return f"bi{mode}" if opset < 20 and mode != "nearest" else mode


def _attributes(choices: Choices, kind: CaseKind) -> dict[str, Attribute]:
    attributes: dict[str, Attribute] = {}
    padding = choices.pick(_PADDINGS[1:] if kind.dtype == STRING else _PADDINGS)  # Strings have no zero.
    aligned, spelled_out = choices.between(0, 1), choices.one_in(3)
    if kind.mode != "linear" or spelled_out:
        attributes["mode"] = _mode_name(kind.mode, kind.opset)
    if padding != "zeros" or spelled_out:
        attributes["padding_mode"] = padding
    if aligned or spelled_out:
        attributes["align_corners"] = aligned
    return attributes


def _count(choices: Choices, most: int) -> int:
    """Of batches or channels."""
    if choices.plain:
        return 2
    if choices.one_in(60):
        return 0
    return choices.between(1, 3) if not choices.one_in(3) else choices.length(most)


def _spatial_rank(choices: Choices, mode: str) -> int:
    # A cubic point over four axes has 256 taps, which would take the reference seconds.
    return 4 if mode != "cubic" and choices.rarely(40) else choices.weighted((2, 6), (1, 1), (3, 2))


def _valid(choices: Choices, kind: CaseKind) -> Case:
    attributes = _attributes(choices, kind)
    rank = _spatial_rank(choices, kind.mode) if kind.version >= 20 else 2
    if is_float(kind.dtype) and rank in (2, 3) and choices.rarely(4):
        return Case("GridSample", kind.opset, attributes, _warped_picture(choices, kind, rank))
    if is_float(kind.dtype) and rank == 2 and choices.most_room > _PANORAMA and choices.rarely(12):
        return Case("GridSample", kind.opset, attributes, _panorama(choices, kind))
    room = choices.room(cheap=False) // (4 if kind.mode == "cubic" and rank == 3 else 1)
    batch, channels = _count(choices, 5), _count(choices, 34)
    exact = not choices.plain and choices.one_in(2 if kind.mode == "nearest" else 5)
    spatial = choices.shape(rank, choices.room() // max(1, batch * channels) + 8, empty_one_in=0)
    if exact:
        spatial = tuple(min(length, EXACT_LENGTH) for length in spatial)
    points = choices.shape(rank, room // max(1, batch * channels) + 4, empty_one_in=40)
    if choices.rarely(60):
        batch, channels, spatial = 1, min(channels, 3), choices.bulky_shape(rank)
    elif choices.rarely(150) and (kind.mode != "cubic" or rank == 1):  # Else the reference takes seconds.
        batch, channels, points = 1, 1, choices.bulky_shape(rank)
    inputs = (
        image(choices, kind.dtype, (batch, channels, *spatial)),
        grid(choices, kind.input_dtype(1), (batch, *points, rank), exact),
    )
    return Case("GridSample", kind.opset, attributes, inputs)


def _warped_picture(choices: Choices, kind: CaseKind, rank: int) -> tuple[Array, Array]:
    """As in optical flow. Kernels have paths for it: rows of whole vectors, shared tiles, no padding rule."""
    width = 8 * choices.weighted((1, 2), (2, 3), (3, 2), (5, 2), (9, 1)) - choices.one_in(4)
    spatial = (*(choices.between(3, 20 if rank == 2 else 5) for _ in range(rank - 1)), width)
    batch = choices.between(1, 2)
    room = min(_PICTURE_ROOM // (4 if kind.mode == "cubic" and rank == 3 else 1), choices.most_room)
    channels = choices.between(1, min(9, max(1, room // (batch * math.prod(spatial)))))
    points = spatial if not choices.one_in(3) else tuple(n + choices.between(-2, 3) for n in spatial)
    return (
        image(choices, kind.dtype, (batch, channels, *spatial)),
        warp(choices, kind.input_dtype(1), (batch, *points, rank)),
    )


def _panorama(choices: Choices, kind: CaseKind) -> tuple[Array, Array]:
    """A smooth grid where 16 bits cannot count: a patch at the end of a long picture, or a wide strip."""
    if kind.mode == "nearest" and choices.one_in(3):
        spatial = (choices.between(5, 6), _PANORAMA // 4 + choices.between(0, 40))
        return image(choices, kind.dtype, (1, 1, *spatial)), warp(
            choices, kind.input_dtype(1), (1, *spatial, 2)
        )
    axis, patch = choices.between(0, 1), (choices.between(2, 9), choices.between(2, 9))
    lengths = [choices.between(1, 3)] * 2
    lengths[axis] = _PANORAMA + choices.between(9, 40)
    points = warp(choices, np.dtype(np.float64), (1, *patch, 2))
    points[..., 1 - axis] = 1 + (points[..., 1 - axis] - 1) * (patch[axis] / lengths[axis])
    return image(choices, kind.dtype, (1, 1, *lengths)), cast(points, kind.input_dtype(1))


def _long(choices: Choices, kind: CaseKind) -> Case:
    attributes, length = _attributes(choices, kind), choices.pick(_LONG_AXES)
    spatial = (length, 1) if choices.one_in(3) else (1, length)
    ends = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])
    points = np.concatenate([ends, choices.rng().uniform(-1.1, 1.1, (choices.between(0, 28), 2))])
    inputs = (
        ramp(kind.dtype, (1, 1, *spatial)),
        cast(points[None, None], kind.input_dtype(1)),
    )
    return Case("GridSample", kind.opset, attributes, inputs)


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    x, points = node.input(0) or KnownInput(), node.input(1) or KnownInput()
    rank = len(x.shape or points.shape or range(4))
    x_known, grid_known = x.shape or (None,) * rank, points.shape or (None,) * rank
    batch = x_known[0] or grid_known[0] or choices.between(1, 3)
    x_shape = fitting_shape(choices, KnownInput(shape=(batch, *x_known[1:])), rank, choices.room())
    x_shape = tuple(max(1, length) for length in x_shape)
    known_grid = KnownInput(shape=(batch, *grid_known[1:-1], rank - 2))
    grid_shape = fitting_shape(choices, known_grid, rank, choices.room(cheap=False) // x_shape[1])
    dtype = dtype_or(x, FLOAT32)
    grid_dtype = dtype_or(points, dtype if is_float(dtype) else FLOAT32)
    return image(choices, dtype, x_shape), grid(choices, grid_dtype, grid_shape, choices.one_in(4))


def _traits(case: Case) -> Traits:
    x, points = case.given(0), case.given(1)
    finite = np.isfinite(cast(points, np.dtype(np.float64)))
    pixels = np.where(finite, pixel_coordinates(case.attributes, x.shape, points), 0)
    last = np.array(x.shape[:1:-1]) - 1
    return {
        "mode": str(case.attributes.get("mode", "linear")).removeprefix("bi"),
        "padding_mode": str(case.attributes.get("padding_mode", "zeros")),
        "align_corners": int(case.attributes.get("align_corners", 0) == 1),
        "spatial_rank": x.ndim - 2,
        "batched": x.shape[0] > 1,
        "several_channels": x.shape[1] > 1,
        "outside": bool(((pixels < -0.5) | (pixels > last + 0.5)).any()),
        "far_coordinate": bool((abs(pixels) >= 2**22).any()),
        "enormous_coordinate": bool((abs(pixels) >= 2**61).any()),
        "nonfinite_coordinate": not finite.all(),
        "long_axis": max(x.shape[2:]) > 2**24,
    }


def _figure(case: Case) -> SamplePoints:
    x = case.given(0)
    return SamplePoints(x, case.given(1), partial(pixel_coordinates, case.attributes, x.shape))


def _reshaped(case: Case, x_shape: Shape, grid_shape: Shape) -> Case:
    x, points = counting(case.given(0).dtype, x_shape), np.zeros(grid_shape, case.given(1).dtype)
    return case.with_input(0, x).with_input(1, points)


def _with_shapes(change: Callable[[Shape, Shape], tuple[Shape, Shape]]) -> Defect:
    def defect(choices: Choices, case: Case) -> Case | None:
        x, points = case.given(0), case.given(1)
        return _reshaped(case, *change(x.shape, points.shape)) if x.size and points.size else None

    return defect


def _with_spatial_rank(ranks: tuple[int, ...], opsets: range) -> Defect:
    def defect(choices: Choices, case: Case) -> Case | None:
        rank = choices.pick(ranks)
        return _reshaped(case, (1, 1, *[2] * rank), (1, *[2] * rank, rank)) if case.opset in opsets else None

    return defect


def _with_x_of(*dtypes: DType) -> Defect:
    return lambda choices, case: case.with_input(0, counting(choices.pick(dtypes), case.given(0).shape))


def _other_opsets_mode(choices: Choices, case: Case) -> Case:
    return case.with_attributes(
        mode=_mode_name(choices.pick(["linear", "cubic"]), 20 if case.opset < 20 else 16)
    )


GRID_SAMPLE = Operator(
    REFERENCES["GridSample"],
    effort=8.5,
    benchmark=BENCHMARK,
    valid=_valid,
    long=_long,
    long_count=300,
    inputs_for=_inputs_for,
    traits=_traits,
    modes=_modes,
    may_decline=lambda case: case.given(0).dtype.kind in "bc" or case.given(0).ndim > 5,
    figure=_figure,
    rounds=True,
    defects={
        "strings": _with_x_of(BY_NAME["string"]),
        "bool or complex X": _with_x_of(BY_NAME["bool"], BY_NAME["complex64"], BY_NAME["complex128"]),
        "more than 3 spatial axes": _with_spatial_rank((4, 5), range(20, 1000)),
        "rank other than 4 before opset 20": _with_spatial_rank((1, 3), range(20)),
        "no spatial axis": _with_spatial_rank((0,), range(1000)),
        "unknown mode": with_attribute("mode", "area", "", "Linear"),
        "mode name of another opset": _other_opsets_mode,
        "unknown padding mode": with_attribute("padding_mode", "wrap", "reflect", ""),
        "flag other than 0 or 1": with_attribute("align_corners", 2, -1, 2**32),
        "batches that differ": _with_shapes(lambda x, points: (x, (x[0] + 1, *points[1:]))),
        "wrong number of coordinates": _with_shapes(lambda x, points: (x, (*points[:-1], points[-1] + 1))),
        "ranks that differ": _with_shapes(lambda x, points: (x, (x[0], 1, *points[1:]))),
        "empty spatial axis": _with_shapes(lambda x, points: ((*x[:-1], 0), points)),
    },
)
