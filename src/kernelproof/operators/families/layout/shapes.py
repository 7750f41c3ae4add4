"""Shape, Size, Flatten and Reshape."""

import math

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode
from ...record import CaseKind, Defect, Operator
from ...tensors import counting, int64
from .moving import (
    INT64_MAX,
    as_matrix,
    data_lengths,
    data_of_rank,
    drawn_shape,
    factors,
    fitting_data,
    known_count,
    listed,
    moving,
    rank_for,
    with_data,
)

_NEED_SEVERAL_ELEMENTS = (
    "non-contiguous out",
    "out of the wrong shape",
    "out of the wrong dtype",
    "out overlapping an input",
    "non-contiguous input",
)
"""Defects that are not drawn for an output of one."""


def _measure(choices: Choices, kind: CaseKind) -> Case:
    shape = drawn_shape(choices)
    case, rank = with_data(choices, kind, shape), len(shape)
    if choices.rarely(3):
        ends = [*range(-rank - 2, rank + 3), 2**32, INT64_MAX, -INT64_MAX - 1]
        return with_some(choices, case, start=ends, end=ends)
    return with_some(choices, case, start=[0, 1, -rank], end=[rank, *[-1] * (rank > 2)])


def _ends(node: Case | ModelNode, *names: str) -> list[int]:
    return [end for name in names if (end := attribute_of(node, name)) is not None]


def _inputs_with_axes(choices: Choices, node: ModelNode) -> Inputs:
    ends = [end for end in _ends(node, "start", "end", "axis") if abs(end) < 12]
    return (data_of_rank(choices, node, max(rank_for(ends) + 1, choices.rank(1, 4))),)


def _shape_traits(case: Case) -> Traits:
    ends, rank = _ends(case, "start", "end"), case.given(0).ndim
    return {
        "part": bool({"start", "end"} & case.attributes.keys()),
        "negative_axis": min(ends, default=0) < 0,
        "clamped": any(abs(end) > rank for end in ends),
        "empty_input": not case.given(0).size,
    }


def _flatten(choices: Choices, kind: CaseKind) -> Case:
    case = with_data(choices, kind, shape := drawn_shape(choices))
    if shape and choices.one_in(4):
        return case
    axis = choices.between(0, len(shape))
    is_negative = kind.version >= 11 and axis < len(shape) and choices.one_in(2)
    return case.with_attributes(axis=axis - len(shape) * is_negative)


def _flatten_traits(case: Case) -> Traits:
    axis, rank = attribute_of(case, "axis"), case.given(0).ndim
    return {"negative_axis": axis < 0, "axis_at_an_end": abs(axis) in (0, rank)}


def _new_shape(choices: Choices, shape: list[int], rank: int, allows_zero: bool) -> list[int]:
    """Some leading axes stay, as a batch does. Lengths that follow from the data may be spelled 0 or -1."""
    kept = choices.between(0, max(0, min(rank, len(shape)) - 1))
    lengths = shape[:kept] + factors(choices, math.prod(shape[kept:]), rank - kept)
    spelled = list(lengths)
    for axis in range(0 if allows_zero else min(rank, len(shape))):
        if lengths[axis] == shape[axis] and choices.one_in(2):
            spelled[axis] = 0
    if lengths.count(0) == 1 and not allows_zero and shape[lengths.index(0) :][:1] != [0]:
        spelled[lengths.index(0)] = -1  # A 0 there would copy another length.
    elif rank and 0 not in lengths and choices.weighted((False, 1), (True, 2)):
        spelled[choices.between(0, rank - 1)] = -1
    return spelled


def _reshape(choices: Choices, kind: CaseKind) -> Case:
    shape = list(drawn_shape(choices))
    case = with_some(choices, with_data(choices, kind, shape), allowzero=[0, 1])
    rank = choices.between(0 if math.prod(shape) == 1 else 1, 9 if choices.rarely(20) else 5)
    return case.with_input(1, int64(_new_shape(choices, shape, rank, _allows_zero(case))))


def _allows_zero(node: Case | ModelNode) -> bool:
    return bool(attribute_of(node, "allowzero"))


def _reshape_inputs(choices: Choices, node: ModelNode) -> Inputs:
    target = listed(node, "shape")
    if target is None and (rank := known_count(node, 1)) != 0:
        shape, _ = data_lengths(choices, node, choices.rank(1, 4))
        target = _new_shape(choices, shape, rank or choices.rank(1, 4), _allows_zero(node))
        return fitting_data(choices, node, shape), int64(target)
    target = target or []
    copied = [axis for axis, n in enumerate(target) if n == 0 and not _allows_zero(node)]
    spelled = math.prod(n for axis, n in enumerate(target) if axis not in copied and n != -1)
    shape, unknown = data_lengths(choices, node, len(target), spelled)
    free = [axis for axis in unknown if axis not in copied]
    for axis in unknown:
        # Beside an empty axis, a -1 could be any length.
        shape[axis] = max(1, shape[axis]) if -1 in target or axis in copied else 1
    # The free axes take the factors that the others lack.
    present = math.prod(n for axis, n in enumerate(shape) if axis not in copied)
    lacking = spelled // max(1, math.gcd(spelled, present))
    for axis, factor in zip(free, factors(choices, lacking, len(free)), strict=True):
        shape[axis] *= factor
    return fitting_data(choices, node, shape), int64(target)


def _reshape_traits(case: Case) -> Traits:
    target = listed(case, "shape") or []
    return {
        "inferred_length": -1 in target,
        "copied_length": 0 in target and not _allows_zero(case),
        "allowzero": _allows_zero(case),
    }


def _six_as(*targets: list[int]) -> Defect:
    def spoil(choices: Choices, case: Case) -> Case:
        case = case.with_input(0, counting(case.given(0).dtype, (2, 3)))
        return case.with_input(1, int64(choices.pick(targets)))

    return spoil


def _zero_beside_inferred(choices: Choices, case: Case) -> Case | None:
    case = case.with_input(0, counting(case.given(0).dtype, (0, 3))).with_input(1, int64([0, -1]))
    return case.with_attributes(allowzero=1) if case.opset >= 14 else None


OPERATORS = [
    Operator(REFERENCES["Shape"], _measure, inputs_for=_inputs_with_axes, traits=_shape_traits),
    Operator(
        REFERENCES["Size"],
        _measure,
        inputs_for=_inputs_with_axes,
        traits=lambda case: {"empty_input": not case.given(0).size},
        defects=dict.fromkeys(_NEED_SEVERAL_ELEMENTS),
    ),
    moving(
        "Flatten",
        _flatten,
        _flatten_traits,
        inputs_for=_inputs_with_axes,
        defects={
            "axis out of range": lambda choices, case: with_attribute(
                "axis", case.given(0).ndim + 1, -case.given(0).ndim - 1, 2**32
            )(choices, case)
        },
    ),
    moving(
        "Reshape",
        _reshape,
        _reshape_traits,
        inputs_for=_reshape_inputs,
        shape_inputs=(1,),
        simpler=lambda case: [
            case.with_input(0, case.given(0).ravel()[:count]).with_input(1, int64([-1]))
            for count in (1, None)
        ],
        defects={
            "another number of elements": _six_as([7], [5], [], [4, -1], [2**32 + 6]),
            "size that overflows to the right one": _six_as([2**62 + 3, 2, 2**62 + 1]),
            "two inferred lengths": _six_as([-1, -1], [-1, 6, -1]),
            "negative length": _six_as([-2, -3], [-2, 3]),
            "zero with no axis to copy": _six_as([2, 3, 0]),
            "zero beside -1 with allowzero": _zero_beside_inferred,
            "shape of the wrong rank": as_matrix,
        },
    ),
]
