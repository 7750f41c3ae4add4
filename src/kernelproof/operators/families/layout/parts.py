"""Concat and Split."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import axis_out_of_range, mixed_dtypes
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, any_bits, counting, has_nan, int64

_MANY = 8


def _count(choices: Choices) -> int:
    return 2 if choices.plain else choices.weighted((2, 6), (1, 1), (3, 3), (5, 1), (9, 1), (33, 1), (70, 1))


def _sizes(choices: Choices, length: int, count: int) -> list[int]:
    """So many parts of `length`, of which some may be empty."""
    if choices.plain:
        return [1, length - 1]
    cuts = np.sort(choices.rng().integers(0, length, count - 1, endpoint=True))
    return list(np.diff([0, *cuts, length]).tolist())


def _whole(choices: Choices, kind: CaseKind, least: int) -> tuple[Array, int]:
    """Data, and an axis that mostly has a length of `least` or more."""
    shape = list(choices.usual_shape(least_rank=1))
    axis = choices.between(0, len(shape) - 1)
    if shape[axis] < least and not choices.one_in(5) and np.prod(shape) < 3000:
        shape[axis] += least
    return any_bits(choices, kind.dtype, tuple(shape)), axis


def _concat(choices: Choices, kind: CaseKind) -> Case:
    count = _count(choices)
    whole, axis = _whole(choices, kind, count)
    ends = np.cumsum([0, *_sizes(choices, whole.shape[axis], count)])
    parts = [whole.take(range(*pair), axis) for pair in pairwise(ends)]
    return kind.case(*parts, axis=choices.spelled(axis, whole.ndim))


def _split(choices: Choices, kind: CaseKind) -> Case:
    count = _count(choices)
    whole, axis = _whole(choices, kind, count)
    length, case = whole.shape[axis], kind.case(whole, outputs=[True] * count)
    if axis or choices.one_in(2):
        case = case.with_attributes(axis=choices.spelled(axis, whole.ndim))
    if choices.one_in(2):
        if kind.version < 18:
            return case.with_input(0, whole.take(range(length - length % count), axis))
        if -(-length // count) * (count - 1) <= length:
            return case.with_attributes(num_outputs=count)
    return _with_sizes(case, _sizes(choices, length, count))


def _with_sizes(case: Case, sizes: list[int]) -> Case:
    if case.opset < 13:
        return case.with_attributes(split=sizes)
    attributes = {name: value for name, value in case.attributes.items() if name != "num_outputs"}
    return replace(case, attributes=attributes).with_input(1, int64(sizes))


def _axis(case: Case | ModelNode) -> int:
    return int(np.asarray(case.attributes.get("axis", 0)))


def _concat_inputs(choices: Choices, node: ModelNode) -> Inputs:
    given, axis = [known or KnownInput() for known in node.inputs], _axis(node)
    shapes = [known.shape for known in given if known.shape is not None]
    shared = tuple(next((n for n in lengths if n is not None), None) for lengths in zip(*shapes, strict=True))
    common = fitting_shape(choices, KnownInput(shape=shared or None), max(axis + 1, -axis), choices.room())
    dtype = next((known.dtype for known in given if known.dtype is not None), FLOAT32)

    def part(known: KnownInput) -> Array:
        shape, own = list(common), known.shape[axis] if known.shape else None
        shape[axis] = choices.length(9) if own is None else own
        return any_bits(choices, dtype, tuple(shape))

    return tuple(map(part, given))


def _split_inputs(choices: Choices, node: ModelNode) -> Inputs:
    data, sizes, axis = node.input(0) or KnownInput(), node.input(1) or KnownInput(), _axis(node)
    shape, count = list(fitting_shape(choices, data, max(axis + 1, -axis), choices.room())), len(node.outputs)
    fixed = node.attributes.get("split", sizes.constant)
    if data.shape is None or data.shape[axis] is None:
        shape[axis] = count * choices.length(9) if fixed is None else int(np.sum(fixed))
    return any_bits(choices, dtype_or(data, FLOAT32), tuple(shape)), int64(
        _sizes(choices, shape[axis], count)
    )


def _shared_traits(case: Case, count: int) -> Traits:
    return {
        "negative_axis": _axis(case) < 0,
        "inner_axis": _axis(case) % case.given(0).ndim > 0,
        "many_parts": count > _MANY,
        "nan_data": any(map(has_nan, case.inputs)),
    }


def _concat_traits(case: Case) -> Traits:
    empty = any(array is not None and not array.size for array in case.inputs)
    return _shared_traits(case, len(case.inputs)) | {"empty_input": empty}


def _split_traits(case: Case) -> Traits:
    given, count = len(case.inputs) > 1 or "split" in case.attributes, len(case.outputs)
    uneven = not given and case.given(0).shape[_axis(case)] % count > 0
    return _shared_traits(case, count) | {"sizes_given": given, "smaller_last_part": uneven}


def _reshaped_last(case: Case, shape: tuple[int, ...]) -> Case | None:
    last = len(case.inputs) - 1
    return case.with_input(last, counting(case.given(last).dtype, shape)) if last else None


def _other_lengths(choices: Choices, case: Case) -> Case | None:
    shape = case.given(0).shape
    return _reshaped_last(case, tuple(n + 1 for n in shape)) if len(shape) > 1 else None


def _bad_sizes(case: Case, first: int, last: int) -> Case | None:
    """The whole length in the first part and nothing in the last, each changed by so much."""
    length, count = case.given(0).shape[_axis(case)], len(case.outputs)
    return _with_sizes(case, [length + first, *[0] * (count - 2), last]) if count > 1 else None


CONCAT = Operator(
    REFERENCES["Concat"],
    valid=_concat,
    inputs_for=_concat_inputs,
    traits=_concat_traits,
    simpler=lambda case: [
        replace(case, inputs=case.inputs[:left_out] + case.inputs[left_out + 1 :])
        for left_out in range(len(case.inputs))
    ],
    defects={
        "axis out of range": axis_out_of_range,
        "missing axis": lambda _, case: replace(case, attributes={}),
        "mixed dtypes": mixed_dtypes,
        "ranks that differ": lambda _, case: _reshaped_last(case, (*case.given(0).shape, 1)),
        "lengths that differ off the axis": _other_lengths,
    },
)
SPLIT = Operator(
    REFERENCES["Split"],
    valid=_split,
    inputs_for=_split_inputs,
    traits=_split_traits,
    shape_inputs=(1,),
    defects={
        "axis out of range": axis_out_of_range,
        "sizes that do not add up": lambda choices, case: _bad_sizes(case, choices.pick([1, 2**32]), 0),
        "negative size": lambda _, case: _bad_sizes(case, 1, -1),
        "fewer sizes than outputs": lambda _, case: (
            _with_sizes(case, [case.given(0).shape[_axis(case)]]) if len(case.outputs) > 1 else None
        ),
        "both split and num_outputs": lambda _, case: (
            case.with_attributes(num_outputs=len(case.outputs))
            if case.opset >= 18 and case.inputs[1:]
            else None
        ),
    },
)
