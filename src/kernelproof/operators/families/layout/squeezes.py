"""Squeeze and Unsqueeze."""

from collections.abc import Callable
from dataclasses import replace

from ....core.case import Case
from ....core.predicates import Traits
from ...choices import Choices
from ...model_node import Inputs, ModelNode
from ...record import CaseKind, Defect
from ...tensors import counting, int64
from .moving import (
    as_matrix,
    data_lengths,
    data_of_rank,
    drawn_shape,
    fitting_data,
    known_count,
    known_shape,
    listed,
    moving,
    rank_for,
    some_axes,
    with_data,
    with_list,
)


def _new_axes(choices: Choices, rank: int, count: int | None) -> tuple[list[int], int]:
    """Places for axes of length 1 among `rank` others, and the rank with them."""
    count = choices.weighted((1, 3), (2, 2), (3, 1)) if count is None else count
    return some_axes(choices, rank + count, count), rank + count


def _with_axes(choices: Choices, case: Case, axes: list[int], rank: int) -> Case:
    spelled = [choices.spelled(axis, rank) if case.opset >= 11 else axis for axis in axes]
    if len(axes) == 1 and 13 <= case.opset < 23 and choices.rarely(8):
        return case.with_input(1, int64(spelled[0]))
    return with_list(case, "axes", spelled)


def _none_or_some(choices: Choices, kind: CaseKind) -> int | None:
    return 0 if kind.version >= 13 and choices.rarely(12) else None


def _squeeze(choices: Choices, kind: CaseKind) -> Case:
    shape = list(drawn_shape(choices, 1))
    rank, count = len(shape), _none_or_some(choices, kind)
    order = some_axes(choices, rank, rank)
    axes = order[: choices.between(1, max(1, rank - 1)) if count is None else count]
    for axis in axes:
        if axis != order[-1]:  # Its elements go to an axis that stays.
            shape[order[-1]] *= shape[axis]
        shape[axis] = 1
    case = with_data(choices, kind, shape)
    return case if choices.one_in(4) else _with_axes(choices, case, axes, rank)


def _unsqueeze(choices: Choices, kind: CaseKind) -> Case:
    case = with_data(choices, kind, shape := drawn_shape(choices))
    return _with_axes(choices, case, *_new_axes(choices, len(shape), _none_or_some(choices, kind)))


def _axes_input(node: ModelNode, axes: list[int]) -> Inputs:
    return (int64(axes[0] if known_shape(node, 1) == () else axes),)


def _squeeze_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axes, count = listed(node, "axes"), known_count(node, 1)
    shape, unknown = data_lengths(choices, node, max(rank_for(axes or []), count or 0, choices.rank(1, 4)))
    if axes is None:
        ones = [axis for axis, length in enumerate(shape) if length == 1 and axis not in unknown]
        axes = choices.shuffled(ones + unknown)[: 1 if count is None else count]
    for axis in axes:
        if axis in unknown or axis + len(shape) in unknown:
            shape[axis] = 1
    return fitting_data(choices, node, shape), *_axes_input(node, axes)


def _unsqueeze_inputs(choices: Choices, node: ModelNode) -> Inputs:
    axes = listed(node, "axes") or []
    data = data_of_rank(choices, node, max(rank_for(axes) - len(axes), choices.rank(0, 4)))
    return data, *_axes_input(node, _new_axes(choices, data.ndim, known_count(node, 1))[0])


def _traits(case: Case) -> Traits:
    axes = listed(case, "axes")
    return {
        "empty_axes": axes == [],
        "negative_axis": min(axes or [0]) < 0,
        "several_axes": len(axes or []) > 1,
        "scalar_axes": case.input(1) is not None and not case.given(1).ndim,
    }


def _axes_on(shape: tuple[int, ...], *options: list[int]) -> Defect:
    return lambda choices, case: with_list(
        case.with_input(0, counting(case.given(0).dtype, shape)), "axes", choices.pick(options)
    )


def _simpler(shape: tuple[int, ...]) -> Callable[[Case], list[Case]]:
    """With one axis or none, so that the data can shrink by itself."""

    def simpler(case: Case) -> list[Case]:
        small = case.with_input(0, counting(case.given(0).dtype, shape))
        return [] if case.given(0).ndim <= len(shape) else [small, with_list(small, "axes", [0])]

    return simpler


OPERATORS = [
    moving(
        "Squeeze",
        _squeeze,
        lambda case: _traits(case) | {"no_axes": listed(case, "axes") is None},
        inputs_for=_squeeze_inputs,
        shape_inputs=(1,),
        simpler=_simpler((1,)),
        defects={
            "axis out of range": _axes_on((1, 1), [2], [-3], [2**32]),
            "axis longer than 1": _axes_on((1, 3), [1], [0, 1]),
            "repeated axis": _axes_on((1, 1, 3), [0, 0], [1, 0, 1]),
            "axes of the wrong rank": as_matrix,
        },
    ),
    moving(
        "Unsqueeze",
        _unsqueeze,
        _traits,
        inputs_for=_unsqueeze_inputs,
        shape_inputs=(1,),
        simpler=_simpler(()),
        defects={
            "axis out of range": _axes_on((2, 3), [3], [-4], [0, 4], [2**32]),
            "repeated axis": _axes_on((2, 3), [0, 0], [3, -1]),
            "axes of the wrong rank": as_matrix,
            "missing axes": lambda _, case: replace(case, attributes={}, inputs=case.inputs[:1]),
        },
    ),
]
