"""CenterCropPad, Trilu and EyeLike."""

import math
from dataclasses import replace

import numpy as np

from ....core.case import Case
from ....core.dtypes import BY_NAME, CODES
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import Shape, any_bits, counting, int64
from .moving import (
    INT64_MAX,
    as_matrix,
    data_of_rank,
    drawn_shape,
    fitting_scalar,
    known_count,
    listed,
    moving,
    rank_for,
    some_axes,
    with_data,
    with_shape,
)


def _new_lengths(choices: Choices, shape: Shape, axes: list[int]) -> list[int]:
    """Shorter or longer, by odd and even amounts, and mostly not far larger in all."""
    lengths, room = [], max(8, choices.room() // max(1, math.prod(shape)))
    for old in (shape[axis] for axis in axes):
        if room >= 2 and choices.one_in(2):
            lengths.append(old + choices.length(max(1, old) * min(room - 1, 3)))
            room = room * max(1, old) // lengths[-1]
        else:
            lengths.append(0 if choices.rarely(40) else choices.between(min(2, old), old))
    return lengths


def _center_crop_pad(choices: Choices, kind: CaseKind) -> Case:
    case = with_data(choices, kind, shape := drawn_shape(choices, 1))
    axes = list(range(len(shape)))
    # ONNX's function pads before it crops, so a large case with many axes could take gigabytes there.
    most = len(shape) if choices.rarely(2) else 2
    if most < len(shape) or choices.one_in(2):
        axes = [choices.spelled(axis, len(shape)) for axis in some_axes(choices, len(shape))[:most]]
        case = case.with_attributes(axes=axes)
    return case.with_input(1, np.array(_new_lengths(choices, shape, axes), kind.input_dtype(1)))


def _center_crop_pad_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axes = listed(node, "axes", position=2)
    rank = max(rank_for(axes), 2) if axes else known_count(node, 1) or choices.rank(1, 4)
    data = data_of_rank(choices, node, rank)
    lengths = _new_lengths(choices, data.shape, axes or list(range(data.ndim)))
    return data, np.array(lengths, fitting_dtype(node, 1))


def _center_crop_pad_traits(case: Case) -> Traits:
    shape, axes = case.given(0).shape, listed(case, "axes", position=2)
    changes = [
        int(n) - shape[axis] for axis, n in zip(axes or range(len(shape)), case.given(1), strict=False)
    ]
    return {
        "crops": min(changes, default=0) < 0,
        "pads": max(changes, default=0) > 0,
        "odd_difference": any(change % 2 for change in changes),
        "no_axes": axes is None,
        "negative_axis": min(axes or [0]) < 0,
    }


def _of_matrix(*options: tuple[list[int], list[int] | None]) -> Defect:
    def spoil(choices: Choices, case: Case) -> Case:
        lengths, axes = choices.pick(options)
        inputs = counting(case.given(0).dtype, (2, 3)), int64(lengths)
        return replace(case, inputs=inputs, attributes={} if axes is None else {"axes": axes})

    return spoil


def _diagonal(choices: Choices, shape: Shape) -> int:
    """Mostly one that crosses the matrix."""
    rows, columns = shape[-2:]
    if choices.rarely(6):
        return choices.pick([columns, -rows, columns + 1, -rows - 1, 2**32, -(2**32), INT64_MAX, ~INT64_MAX])
    if choices.one_in(2):
        return choices.between(min(0, 1 - rows), max(0, columns - 1))
    return choices.pick([0, 1, -1])


def _diagonal_traits(shape: Shape, k: int) -> Traits:
    rows, columns = shape[-2:]
    return {
        "above": k > 0,
        "below": k < 0,
        "outside": not -rows < k < columns,
        "huge_k": abs(k) >= 2**31,
        "not_square": rows != columns,
    }


def _trilu(choices: Choices, kind: CaseKind) -> Case:
    case = with_some(choices, with_data(choices, kind, shape := drawn_shape(choices, 2)), upper=[0, 0, 1])
    if choices.one_in(4):
        return case
    return case.with_input(1, np.full([1] * choices.rarely(15), _diagonal(choices, shape), np.int64))


def _trilu_inputs(choices: Choices, node: ModelNode) -> Inputs:
    data = data_of_rank(choices, node, choices.rank(2, 4))
    return data, fitting_scalar(node, 1, _diagonal(choices, data.shape))


def _trilu_traits(case: Case) -> Traits:
    data, (k,) = case.given(0), listed(case, "k") or [0]
    own = {"lower": not attribute_of(case, "upper"), "batched": data.ndim > 2}
    return _diagonal_traits(data.shape, k) | own


def _eye_like(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.bulky_shape(2) if choices.rarely(40) else choices.shape(2, choices.room())
    like = kind.dtype if not choices.plain and choices.one_in(2) else kind.input_dtype(0)
    case = kind.case(any_bits(choices, like, shape))
    if like != kind.dtype or choices.one_in(4):
        case = case.with_attributes(dtype=CODES[kind.dtype])
    return case if choices.one_in(4) else case.with_attributes(k=_diagonal(choices, shape))


OPERATORS = [
    moving(
        "CenterCropPad",
        _center_crop_pad,
        _center_crop_pad_traits,
        inputs_for=_center_crop_pad_inputs,
        shape_inputs=(1,),
        defects={
            "axis out of range": _of_matrix(([2], [2]), ([2], [-3]), ([2], [2**32])),
            "repeated axis": _of_matrix(([2, 2], [1, -1])),
            "shape of another length": _of_matrix(([2], None), ([2, 2, 2], None), ([2, 2], [0])),
            "negative length": _of_matrix(([2, -1], None), ([-2], [0])),
            "shape of the wrong rank": as_matrix,
        },
    ),
    moving(
        "Trilu",
        _trilu,
        _trilu_traits,
        inputs_for=_trilu_inputs,
        value_inputs=(1,),
        defects={
            "input below rank 2": with_shape((3,), ()),
            "k without exactly one element": lambda choices, case: case.with_input(
                1, int64(choices.pick([[0, 1], []]))
            ),
            "flag other than 0 or 1": with_attribute("upper", 2, -1),
        },
    ),
    Operator(
        REFERENCES["EyeLike"],
        _eye_like,
        inputs_for=lambda choices, node: (data_of_rank(choices, node, 2),),
        traits=lambda case: _diagonal_traits(case.given(0).shape, attribute_of(case, "k")),
        defects={
            "input of the wrong rank": with_shape((3,), (2, 3, 3), ()),
            "dtype that the operator lacks": with_attribute(
                "dtype", CODES[BY_NAME["string"]], CODES[BY_NAME["complex64"]], 999
            ),
        },
    ),
]
