"""Resize."""

import math
from dataclasses import replace

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType, is_float
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.sample.resize.geometry import CROP, resized_axes, transformations
from ....references.families.sample.resize.nearest import ROUNDINGS
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_dtype, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, Shape, any_bits, cast, has_nan, int64, require_room
from .asking import has_answer, solved
from .grid_sample_data import image
from .resize_amounts import roi_for, scales_for, sizes_for

_TRANSFORMATION = "coordinate_transformation_mode"
_POLICY = "keep_aspect_ratio_policy"


def _pixels(choices: Choices, mode: str, dtype: DType, shape: Shape) -> Array:
    require_room(shape)
    if mode == "nearest":
        return any_bits(choices, dtype, shape)
    if dtype.kind == "c":
        return image(choices, np.dtype(f"f{dtype.itemsize // 2}"), (*shape, 2)).view(dtype).reshape(shape)
    return image(choices, dtype, shape)


def _with_attributes(choices: Choices, kind: CaseKind) -> Case:
    case = kind.case(mode=kind.mode) if kind.mode != "nearest" or choices.one_in(2) else kind.case()
    case = with_some(choices, case, **{_TRANSFORMATION: [*transformations(kind.version), CROP]})
    # What another mode would use is there now and then, and has to be ignored.
    if kind.mode == "nearest" or choices.rarely(8):
        case = with_some(choices, case, nearest_mode=list(ROUNDINGS))
    if kind.mode != "nearest" or choices.rarely(16):
        case = with_some(choices, case, antialias=[0, 1, 1])
    if kind.mode == "cubic" or case.attributes.get("antialias") or choices.rarely(8):
        case = with_some(choices, case, exclude_outside=[0, 1], cubic_coeff_a=[-0.5, -0.75, -1.0])
    if case.attributes.get(_TRANSFORMATION) == CROP or choices.rarely(8):
        fills = [-2.5, math.nan] if is_float(kind.dtype) else []
        case = with_some(choices, case, extrapolation_value=[1.0, 77.0, *fills])
    return case


def _resized(choices: Choices, rank: int) -> list[bool]:
    """Mostly the spatial axes of an image, with its channels first or last."""
    style = choices.weighted(("first", 6), ("last", 1), ("any", 1))
    if style == "any":
        count = choices.between(1, 3)
        return choices.shuffled([axis < count for axis in range(rank)])
    spatial = min(3, rank - 2) if rank > 2 else rank
    resized = [axis >= rank - spatial for axis in range(rank)]
    resized = resized[1:] + resized[:1] if style == "last" else resized
    if spatial > 1 and choices.rarely(6):
        resized[resized.index(True)] = False
    return resized


def _image_shape(choices: Choices, resized: list[bool]) -> Shape:
    """Most axes that are resized have pixels enough to interpolate between."""
    if choices.rarely(50):
        return choices.bulky_shape(len(resized))
    pairs = zip(choices.shape(len(resized), choices.room(cheap=False), 40), resized, strict=True)
    return tuple(n + 2 if own and 0 < n < 4 and not choices.rarely(3) else n for n, own in pairs)


def _valid(choices: Choices, kind: CaseKind) -> Case:
    rank = 4 if not choices.plain and choices.rarely(2) else choices.rank(1, 5)
    resized, axes = _resized(choices, rank), list(range(rank))
    case, shape = _with_attributes(choices, kind), _image_shape(choices, resized)
    if kind.version >= 18 and choices.one_in(3):
        axes = choices.shuffled([axis for axis in axes if resized[axis]])
        case = case.with_attributes(axes=[choices.spelled(axis, rank) for axis in axes])
    lengths, resized = tuple(shape[axis] for axis in axes), [resized[axis] for axis in axes]
    room = max(4000, math.prod(shape)) * math.prod(lengths) // max(1, math.prod(shape))
    x, by_size, empty = _pixels(choices, kind.mode, kind.dtype, shape), choices.one_in(2), kind.version == 11
    roi: Array | None = roi_for(choices, kind.input_dtype(1), resized, ordered=not by_size)
    if case.attributes.get(_TRANSFORMATION) != CROP and not (choices.plain or choices.one_in(6)):
        roi = cast([], kind.input_dtype(1)) if empty or choices.one_in(4) else None
    if not by_size:
        scaled = replace(case, inputs=(x, roi, cast(scales_for(choices, lengths, resized, room), FLOAT32)))
        if has_answer(scaled):
            return scaled
    if all(resized) and 0 not in lengths and max(lengths) <= 4 * min(lengths):
        case = with_some(choices, case, **{_POLICY: ["stretch", *["not_larger", "not_smaller"] * 2]})
    sizes = int64(sizes_for(choices, lengths, resized, room))
    return replace(case, inputs=(x, roi, cast([], FLOAT32) if empty else None, sizes))


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    x, roi, scales, sizes = (node.input(position) or KnownInput(shape=(0,)) for position in range(4))
    listed = attribute_of(node, "axes")
    counts = [one.shape[0] for one in (scales, sizes) if one.shape and one.shape[0]]
    counts += [roi.shape[0] // 2] if roi.shape and roi.shape[0] else []
    rank = max(4, *(max(axis + 1, -axis) for axis in listed)) if listed else [*counts, 4][0]
    shape = [max(1, length) for length in fitting_shape(choices, x, rank, choices.room(cheap=False))]
    axes = [axis % len(shape) for axis in listed or range(len(shape))]
    for place, axis in enumerate(axes):
        if x.shape is not None and x.shape[axis] is not None:
            continue
        if sizes.constant is not None and sizes.constant.size:
            factor = 1 if axis < len(shape) - 2 else choices.pick([0.5, 1.5, 0.3])
            shape[axis] = max(1, int(sizes.constant[place] * factor))
        elif scales.constant is not None and scales.constant.size and scales.constant[place] < 1:
            shape[axis] = math.ceil((min(shape[axis], 40) + 0.25) / scales.constant[place])
    lengths = tuple(shape[axis] for axis in axes)
    resized = [bool(listed) or axis >= min(2, len(shape) - 1) for axis in axes]
    room, by_size = 4 * math.prod(lengths), sizes.shape != (0,)
    return (
        _pixels(choices, attribute_of(node, "mode"), fitting_dtype(node, 0), tuple(shape)),
        roi_for(choices, dtype_or(roi, FLOAT32), [] if roi.shape == (0,) else resized, ordered=True),
        cast([] if by_size else scales_for(choices, lengths, resized, room), FLOAT32),
        int64(sizes_for(choices, lengths, resized, room) if by_size else []),
    )


def _traits(case: Case) -> Traits:
    axes, x, sizes = resized_axes(solved(case).node), case.given(0), case.input(3)
    filled = axes if all(axis.resized for axis in axes) else []
    moved = [number for number, axis in enumerate(filled) if not axis.is_kept]
    mode = attribute_of(case, "mode")
    return {
        "mode": mode,
        "transformation": attribute_of(case, _TRANSFORMATION),
        "nearest_mode": attribute_of(case, "nearest_mode") if mode == "nearest" else "",
        "antialias": attribute_of(case, "antialias") == 1,
        "exclude_outside": attribute_of(case, "exclude_outside") == 1,
        "by_scales": sizes is None or not sizes.size,
        "listed_axes": "axes" in case.attributes,
        "negative_axis": min(attribute_of(case, "axes") or [0]) < 0,
        "keeps_aspect": attribute_of(case, _POLICY) not in (None, "stretch"),
        "shrinks": any(axis.resized < axis.length for axis in axes),
        "single_pixel_axis": any(1 in (axes[number].length, axes[number].resized) for number in moved),
        "moves_within_length": any(axes[number].length == axes[number].resized for number in moved),
        "resizes_outer_axis": any(number < min(2, x.ndim - 2) for number in moved),
        "nan_data": has_nan(x),
    }


def _with_amounts(case: Case, scales: list[float] | None, sizes: list[int] | None) -> Case:
    """The last axis gets the last amount, and the others stay."""
    count = len(attribute_of(case, "axes") or case.given(0).shape)
    ones = [1] * (count - 1)
    own = cast([*ones, *scales] if scales else [], FLOAT32) if scales or case.opset < 13 else None
    wanted = [int64([*ones, *sizes])] if sizes else []
    return replace(case, inputs=(case.given(0), case.input(1), own, *wanted))


def _short_roi(choices: Choices, case: Case) -> Case:
    return case.with_attributes(**{_TRANSFORMATION: CROP}).with_input(1, cast([0.5], FLOAT32))


RESIZE = Operator(
    REFERENCES["Resize"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    effort=1.5,
    modes=lambda version, dtype: ("nearest",) if dtype.kind in "bO" else ("nearest", "linear", "cubic"),
    rounds=True,
    shape_inputs=(1, 2, 3),
    defects={
        "unknown mode": with_attribute("mode", "bilinear", ""),
        "unknown coordinate transformation": with_attribute(_TRANSFORMATION, "half"),
        "unknown nearest_mode": with_attribute("nearest_mode", "round"),
        "axis out of range": lambda choices, case: (
            case.with_attributes(axes=[*attribute_of(case, "axes")[:-1], case.given(0).ndim])
            if "axes" in case.attributes
            else None
        ),
        "roi of one number": _short_roi,
        "both scales and sizes": lambda _, case: _with_amounts(case, [2], [2]),
        "neither scales nor sizes": lambda _, case: _with_amounts(case, None, None),
        "too many scales": lambda _, case: _with_amounts(case, [2, 2], None),
        "too many sizes": lambda _, case: _with_amounts(case, None, [2, 2]),
        "scale that is not positive": lambda choices, case: _with_amounts(
            case, [choices.pick([0, -1])], None
        ),
        "negative size": lambda _, case: _with_amounts(case, None, [-1]),
    },
)
