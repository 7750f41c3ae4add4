"""RoiAlign."""

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype, fitting_lengths
from ...record import CaseKind, Operator
from ...tensors import Shape, cast, counting, has_nan, int64, require_room
from .grid_sample_data import image

_BINS = ("output_width", "output_height")


def _needs_whole_pixels(choices: Choices, dtype: DType) -> bool:
    """Under 16-bit arithmetic a rounded coordinate excuses nearly anything, so the plain cases round none."""
    return choices.plain and dtype.itemsize == 2


def _regions(choices: Choices, node: Case | ModelNode, dtype: DType, lengths: Shape, count: int) -> Array:
    rng, scale, size = choices.rng(), attribute_of(node, "spatial_scale"), np.array(lengths[::-1])
    # Bins of a few pixels, as the number of samples may follow their size.
    widest_bin = 12 if count < 4 and choices.rarely(8) else 3
    widest = widest_bin * np.array([attribute_of(node, name) for name in _BINS])
    extent = rng.uniform(0.1, 1, (count, 2)) * np.minimum(size, widest)
    start = rng.uniform(0, 1, (count, 2)) * (size - extent)
    if choices.one_in(3):
        start += rng.uniform(-3, 3, start.shape)
    if choices.rarely(6):
        extent *= rng.choice([1, 0, 0.1, -0.5], extent.shape, p=[0.7, 0.1, 0.1, 0.1])
    end = start + extent
    if steps := 1 if _needs_whole_pixels(choices, dtype) else choices.pick([0, 1, 4]):
        start, end = np.floor(start * steps) / steps, np.ceil(end * steps) / steps
    rois = cast(np.concatenate([start, end], axis=1) / scale, dtype)
    # Far along an axis, 16 bits can make a region huge or infinite, which a kernel may never finish.
    with np.errstate(invalid="ignore"):
        is_modest = (np.abs(rois[:, 2:] - rois[:, :2]) * scale <= 2 * widest + 2).all(1)
    return np.where(is_modest[:, None], rois, cast([0, 0, 1, 1], dtype))


def _filled(choices: Choices, node: Case | ModelNode, dtype: DType, shape: Shape, count: int) -> Inputs:
    require_room(shape)
    batches = choices.rng().integers(0, max(1, shape[0]), count)
    return image(choices, dtype, shape), _regions(choices, node, dtype, shape[2:], count), batches


def _valid(choices: Choices, kind: CaseKind) -> Case:
    is_bulky = choices.rarely(50)
    shape = choices.bulky_shape(4) if is_bulky else choices.shape(4, choices.room(), empty_one_in=0)
    if not is_bulky and not choices.rarely(4):
        shape = (*shape[:2], *(length + 3 for length in shape[2:]))
    case = with_some(
        choices,
        kind.case(mode=kind.mode) if kind.mode == "max" or choices.one_in(2) else kind.case(),
        coordinate_transformation_mode=["half_pixel", "output_half_pixel", "output_half_pixel"],
        output_height=[2, 3, 4, 7],
        output_width=[2, 3, 4, 7],
        sampling_ratio=[0, 2, 1, 3],
        spatial_scale=[0.5, 0.0625, 0.3, 2.0],
    )
    if _needs_whole_pixels(choices, kind.dtype):
        case = kind.case(mode=kind.mode, output_height=2, output_width=2, sampling_ratio=1)
    each = shape[1] * attribute_of(case, _BINS[0]) * attribute_of(case, _BINS[1])
    count = 0 if choices.rarely(30) else choices.length(max(3, choices.room(cheap=False) // each))
    count = max(count, 34_000 // each + 1) if is_bulky and each < 4000 else count
    return kind.case(*_filled(choices, case, kind.dtype, shape, count)).with_attributes(**case.attributes)


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    lengths = fitting_lengths(choices, node, {0: "NCHW", 1: "R4", 2: "R"}, **{"4": 4})
    shape, batches = tuple(max(1, lengths[name]) for name in "NCHW"), node.input(2)
    if batches and batches.constant is not None:
        shape = (max(shape[0], int(batches.constant.max(initial=0)) + 1), *shape[1:])
    return _filled(choices, node, fitting_dtype(node, 0), shape, lengths["R"])


def _traits(case: Case) -> Traits:
    x = case.given(0)
    corners = case.given(1).astype(np.float64) * attribute_of(case, "spatial_scale")
    extents = corners[:, 2:] - corners[:, :2]
    return {
        "mode": attribute_of(case, "mode"),
        "unshifted": attribute_of(case, "coordinate_transformation_mode") != "half_pixel",
        "adaptive": attribute_of(case, "sampling_ratio") == 0,
        "scaled": attribute_of(case, "spatial_scale") != 1,
        "outside_image": bool(((corners < 0) | (corners > x.shape[:1:-1] * 2)).any()),
        "narrow_region": bool((extents < 1).any()),
        "inverted_region": bool((extents < 0).any()),
        "nan_data": has_nan(x),
    }


def _bad_batch_index(choices: Choices, case: Case) -> Case | None:
    batches = case.given(2).copy()
    batches[-1:] = choices.pick([len(case.given(0)), -1])
    return case.with_input(2, batches) if batches.size else None


ROI_ALIGN = Operator(
    REFERENCES["RoiAlign"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    modes=lambda version, dtype: ("avg", "max"),
    rounds=True,
    defects={
        "unknown mode": with_attribute("mode", "mean", ""),
        "unknown coordinate transformation": with_attribute("coordinate_transformation_mode", "asymmetric"),
        "negative sampling_ratio": with_attribute("sampling_ratio", -1),
        "negative output_height": with_attribute("output_height", -1),
        "batch index out of range": _bad_batch_index,
        "more batch indices than regions": lambda _, case: case.with_input(2, int64([*case.given(2), 0])),
        "regions of 5 numbers": lambda _, case: case.with_input(
            1, counting(case.given(1).dtype, (len(case.given(1)), 5))
        ),
        "X of rank 3": lambda _, case: case.with_input(0, case.given(0)[..., 0].copy()),
    },
)
