"""The records of operators that name one axis."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.reduce.axes import Rows
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import axis_out_of_range, with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, INT64, Shape, cast
from .along_axes import FLAG, has_huge_integers, row_traits
from .rows import RowData, contestants

RowsOf = Callable[[Case | ModelNode, Shape], Rows]


def one_axis(node: Case | ModelNode, shape: Shape) -> Rows:
    return Rows(shape, (range(len(shape))[attribute_of(node, "axis")],))


def last_axes(node: Case | ModelNode, shape: Shape) -> Rows:
    return Rows(shape, tuple(range(one_axis(node, shape).axes[0], len(shape))))


def _softmax_rows(node: Case | ModelNode, shape: Shape) -> Rows:
    return (last_axes if node.opset < 13 else one_axis)(node, shape)


def with_axis(choices: Choices, case: Case, rank: int) -> Case:
    """Most often the last, and left out half of the time where it is the default."""
    axis = _some_axis(choices, rank)
    if attribute_of(case, "axis") in (axis, axis - rank) and choices.one_in(2):
        return case
    return case.with_attributes(axis=choices.spelled(axis, rank))


def shape_with_axis(choices: Choices, node: ModelNode, axis: int) -> Shape:
    return fitting_shape(choices, node.input(0) or KnownInput(), max(2, axis + 1, -axis), choices.room())


def along_axis(data: RowData, rows_of: RowsOf, choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape(least_rank=1)
    case = with_axis(choices, kind.case(), len(shape))
    return case.with_input(0, data(choices, kind.input_dtype(0), rows_of(case, shape)))


def inputs_along_axis(data: RowData, rows_of: RowsOf, choices: Choices, node: ModelNode) -> Inputs:
    shape = shape_with_axis(choices, node, attribute_of(node, "axis"))
    return (data(choices, dtype_or(node.input(0), FLOAT32), rows_of(node, shape)),)


def axis_traits(rows_of: RowsOf, case: Case) -> Traits:
    data = case.given(0)
    return {"negative_axis": attribute_of(case, "axis") < 0, **row_traits(data, rows_of(case, data.shape))}


def like_softmax(op: str, data: RowData, rounds: bool = True) -> Operator:
    return Operator(
        REFERENCES[op],
        valid=partial(along_axis, data, _softmax_rows),
        inputs_for=partial(inputs_along_axis, data, _softmax_rows),
        traits=partial(axis_traits, _softmax_rows),
        rounds=rounds,
        defects={"axis out of range": axis_out_of_range},
    )


def arg_extreme(op: str) -> Operator:
    def valid(choices: Choices, kind: CaseKind) -> Case:
        shape = choices.usual_shape(least_rank=1)
        case = with_some(
            choices, with_axis(choices, kind.case(), len(shape)), keepdims=FLAG, select_last_index=FLAG
        )
        if kind.version == 11 or not one_axis(case, shape).length:
            shape = tuple(max(1, length) for length in shape)
        return case.with_input(0, contestants(choices, kind.dtype, one_axis(case, shape)))

    def empty_axis(choices: Choices, case: Case) -> Case:
        return case.with_input(0, case.given(0).take([], attribute_of(case, "axis")))

    return Operator(
        REFERENCES[op],
        valid=valid,
        inputs_for=partial(inputs_along_axis, contestants, one_axis),
        traits=lambda case: {
            "last_index": attribute_of(case, "select_last_index") == 1,
            "drops_axes": attribute_of(case, "keepdims") == 0,
            **axis_traits(one_axis, case),
        },
        defects={
            "axis out of range": axis_out_of_range,
            "empty axis": empty_axis,
            "flag other than 0 or 1": with_attribute("keepdims", 2, -1),
        },
    )


def running(op: str, data: RowData) -> Operator:
    def valid(choices: Choices, kind: CaseKind) -> Case:
        shape = choices.usual_shape(least_rank=1)
        axis = _some_axis(choices, len(shape))
        spelled = np.array(choices.spelled(axis, len(shape)), kind.input_dtype(1))
        case = kind.case(data(choices, kind.dtype, Rows(shape, (axis,))), spelled)
        return with_some(choices, case, exclusive=FLAG, reverse=FLAG)

    def inputs_for(choices: Choices, node: ModelNode) -> Inputs:
        given = node.input(1) or KnownInput()
        fixed = None if given.constant is None else int(given.constant.item())
        shape = shape_with_axis(choices, node, fixed or 0)
        axis = _some_axis(choices, len(shape)) if fixed is None else fixed
        rows = Rows(shape, (range(len(shape))[axis],))
        return data(choices, dtype_or(node.input(0), FLOAT32), rows), np.array(axis, dtype_or(given, INT64))

    def traits(case: Case) -> Traits:
        x, axis = case.given(0), int(case.given(1))
        rows = Rows(x.shape, (axis % x.ndim,))
        flags = {name: attribute_of(case, name) == 1 for name in ("exclusive", "reverse")}
        return {
            **flags,
            "negative_axis": axis < 0,
            "huge_integers": has_huge_integers(case, rows),
            **row_traits(x, rows),
        }

    def with_axis_input(case: Case, value: object) -> Case:
        return case.with_input(1, cast(value, case.given(1).dtype))

    return Operator(
        REFERENCES[op],
        valid=valid,
        inputs_for=inputs_for,
        traits=traits,
        shape_inputs=(1,),  # A kernel needs the axis before it launches.
        rounds=True,
        repeats=False,
        defects={
            "axis out of range": lambda choices, case: with_axis_input(
                case, choices.pick([case.given(0).ndim, -case.given(0).ndim - 1])
            ),
            "axis of several elements": lambda _, case: with_axis_input(case, [0, 0]),
            "flag other than 0 or 1": with_attribute("reverse", 2, -1),
        },
    )


def _some_axis(choices: Choices, rank: int) -> int:
    return rank - 1 - choices.between(0, rank - 1) * choices.weighted((0, 1), (1, 2))
