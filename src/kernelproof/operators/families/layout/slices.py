"""Slice."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from ....core.case import Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families.layout.regions import INT_MAXES, taken
from ...choices import Choices
from ...defects import mixed_dtypes
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Defect
from ...tensors import INT64, counting
from .moving import (
    data_lengths,
    drawn_shape,
    fitting_data,
    known_count,
    known_shape,
    listed,
    moving,
    rank_for,
    some_axes,
    with_data,
)

_NAMES = ("starts", "ends", "axes", "steps")
_MOST_INT32 = 2**31 - 1
_MEANS_THE_END = 1 << 20
"""A model that has a greater start or end is not taken to have so long an axis."""
Cut = tuple[int, int, int]


def _cut(choices: Choices, length: int, dtype: DType, has_steps: bool) -> Cut:
    """A start, an end and a step. They mostly take something, and are spelled in every way."""
    most = int(np.iinfo(dtype).max)
    beyond = [most, length + 1, length + 9, _MOST_INT32, min(most, 2**32)]
    step = choices.weighted((1, 4), (-1, 3), (2, 2), (-2, 2), (3, 1), (-3, 1)) if has_steps else 1
    if has_steps and choices.rarely(10):
        step = choices.pick([7, -7, length + 1, -length - 1, most, -most - 1])
    if choices.rarely(10):
        anywhere = [0, -1, length, -length, choices.between(-length, length), *beyond, *(~n for n in beyond)]
        return choices.pick(anywhere), choices.pick(anywhere), step
    if step < 0 and choices.rarely(12):
        # From before the axis, or to the end that suits a forward step: kernels get both wrong.
        return choices.pick([(-length - 1, -most - 1, step), (-1, most, step)])
    low = choices.between(0, max(0, length - 2)) if choices.one_in(2) else 0
    high = choices.between(low + 1, max(low + 1, length)) if choices.one_in(2) else length
    start, end = (low, high) if step > 0 else (high - 1, low - 1)
    if end == -1:
        end = ~choices.pick([*beyond, length])
    else:
        end = choices.pick([*beyond, length]) if end >= length else choices.spelled(end, length)
    if step < 0 and high == length and choices.one_in(3):
        return choices.pick(beyond), end, step
    return choices.spelled(start, length), end, step


def _with_lists(case: Case, dtype: DType, *lists: list[int] | None) -> Case:
    given = [(position, one) for position, one in enumerate(lists, 1) if one is not None]
    case = replace(case, attributes={}, inputs=case.inputs[:1])
    if case.opset < 10:
        return case.with_attributes(**{_NAMES[position - 1]: one for position, one in given})
    for position, one in given:
        case = case.with_input(position, np.array(one, dtype))
    return case


def _valid(choices: Choices, kind: CaseKind) -> Case:
    shape, dtype = drawn_shape(choices, 1), kind.input_dtype(1) if kind.version >= 10 else INT64
    has_axes, has_steps = not choices.one_in(4), kind.version >= 10 and not choices.one_in(3)
    axes = some_axes(choices, len(shape))
    if not has_axes:
        axes = list(range(len(axes) if choices.rarely(3) else len(shape)))
    cuts = [_cut(choices, shape[axis], dtype, has_steps) for axis in axes]
    starts, ends, steps = map(list, zip(*cuts, strict=True))
    for place, axis in enumerate(axes if kind.version < 13 else ()):
        if steps[place] < 0:  # Avoid what these versions leave open.
            starts[place] = max(starts[place], -shape[axis])
            ends[place] -= kind.version == 10 and ends[place] in INT_MAXES
    spelled = [choices.spelled(axis, len(shape)) if kind.version >= 11 else axis for axis in axes]
    lists = starts, ends, spelled if has_axes else None, steps if has_steps else None
    return _with_lists(with_data(choices, kind, shape), dtype, *lists)


def _lists(node: Case | ModelNode) -> list[list[int] | None]:
    return [listed(node, name, position) for position, name in enumerate(_NAMES, 1)]


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    starts, ends, axes, steps = _lists(node)
    count = known_count(node, 1, 2, 3, 4) if starts is None else len(starts)
    count = (1 if node.input(3) else len(known_shape(node) or [None])) if count is None else count
    # How much longer each axis may have to be, for the constants to leave it something.
    reaches = [
        sum(abs(one[place]) for one in (starts, ends) if one and abs(one[place]) < _MEANS_THE_END)
        for place in range(count)
    ]
    is_named = axes is not None or node.input(3)
    rank = max(count, rank_for(axes or []), choices.rank(1, 4) if is_named else 0)
    shape, unknown = data_lengths(choices, node, rank, math.prod(1 + reach // 4 for reach in reaches))
    if axes is None:
        axes = some_axes(choices, len(shape), count) if is_named else list(range(count))
    dtype, cuts = fitting_dtype(node, 1) if node.input(1) else INT64, []
    for place, axis in enumerate(axes):
        length, is_open = shape[axis], axis % len(shape) in unknown
        start, end, step = _cut(choices, length, dtype, node.input(4) is not None)
        options = product(
            [length, length + reaches[place], 1] if is_open else [length],
            [starts[place]] if starts else [start, 0, -1],
            [ends[place]] if ends else [end, _MOST_INT32, -_MOST_INT32],
            [steps[place]] if steps else [step, 1, -1] if node.input(4) else [1],
        )
        shape[axis], *cut = max(options, key=lambda option: bool(taken(*option)))
        cuts.append([*cut[:2], axis, cut[2]])
    return fitting_data(choices, node, shape), *np.array(cuts, dtype).reshape(-1, 4).T.copy()


def _cuts(case: Case) -> list[tuple[int, int, int, int]]:
    """The start, end, axis and step of each."""
    starts, ends, axes, steps = (one or [] for one in _lists(case))
    return list(zip(starts, ends, axes or range(len(starts)), steps or [1] * len(starts), strict=True))


def _traits(case: Case) -> Traits:
    shape, cuts = case.given(0).shape, _cuts(case)
    backward = [(start, end, shape[axis]) for start, end, axis, step in cuts if step < 0]
    return {
        "backward": bool(backward),
        "strided": any(abs(step) > 1 for *_, step in cuts),
        "huge_step": any(abs(step) >= _MOST_INT32 for *_, step in cuts),
        "no_axes": listed(case, "axes", 3) is None,
        "negative_axis": any(axis < 0 for _, _, axis, _ in cuts),
        "several_axes": len(cuts) > 1,
        "clamped": any(max(abs(start), abs(end)) > shape[axis] for start, end, axis, _ in cuts),
        "backward_from_before_the_axis": any(start < -length for start, _, length in backward),
        "backward_to_int_max": any(end in INT_MAXES for _, end, _ in backward),
    }


def _simpler(case: Case) -> list[Case]:
    """With one cut alone, on data of one axis."""
    data, dtype = case.given(0), case.given(1).dtype if case.opset >= 10 else INT64
    return [
        _with_lists(
            case.with_input(0, counting(data.dtype, (data.shape[axis],))),
            dtype,
            [start],
            [end],
            [0],
            None if step == 1 else [step],
        )
        for start, end, axis, step in (_cuts(case) if data.ndim > 1 else ())
    ]


def _of_matrix(*options: tuple[list[int], ...]) -> Defect:
    def spoil(choices: Choices, case: Case) -> Case | None:
        lists, case = choices.pick(options), case.with_input(0, counting(case.given(0).dtype, (2, 3)))
        return None if len(lists) > 3 and case.opset < 10 else _with_lists(case, INT64, *lists)

    return spoil


SLICE = moving(
    "Slice",
    _valid,
    _traits,
    effort=2,
    inputs_for=_inputs_for,
    shape_inputs=(1, 2, 3, 4),
    simpler=_simpler,
    defects={
        "axis out of range": _of_matrix(([0], [1], [2]), ([0], [1], [-3]), ([0], [1], [2**32])),
        "repeated axis": _of_matrix(([0, 0], [1, 1], [1, 1])),
        "more starts than axes": _of_matrix(([0, 0, 0], [1, 1, 1])),
        "lists of different lengths": _of_matrix(([0, 0], [1]), ([0], [1], [0, 1]), ([0], [1], [0], [1, 1])),
        "step of 0": _of_matrix(([0], [1], [0], [0])),
        "mixed dtypes": mixed_dtypes,
    },
)
