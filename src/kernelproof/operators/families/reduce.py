"""Operators that reduce along axes."""

import math
from dataclasses import replace

import numpy as np

from ...core.case import Case
from ...core.predicates import Traits
from ...references.families import REFERENCES
from ..choices import Choices
from ..defects import axis_out_of_range, signature_of, with_attribute
from ..model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ..record import CaseKind, Operator
from ..tensors import FLOAT32, addends, cast, has_nan, int64, numbers

_LONG = 1024
"""More than one block takes with a thread for each element."""


def _with_flags(choices: Choices, case: Case, *names: str) -> Case:
    """Each that the version has is 0, 1 or left out."""
    for name in names:
        if name in signature_of(case).attribute_types and (value := choices.pick([None, 0, 1])) is not None:
            case = case.with_attributes(**{name: value})
    return case


def _with_axes(case: Case, axes: list[int]) -> Case:
    if "axes" in signature_of(case).attribute_types:
        return case.with_attributes(axes=axes)
    return case.with_input(1, int64(axes))


def _listed_axes(node: Case | ModelNode) -> list[int]:
    given = node.input(1)
    axes = node.attributes.get("axes", given.constant if isinstance(given, KnownInput) else given)
    return [] if axes is None else list(int64(axes).tolist())


def _reduction(choices: Choices, kind: CaseKind) -> Case:
    data = addends(choices, kind.dtype, choices.usual_shape())
    case = _with_flags(choices, kind.case(data), "keepdims", "noop_with_empty_axes")
    if not data.ndim or choices.rarely(5):
        return _with_axes(case, []) if kind.version >= 13 and choices.one_in(2) else case
    count = 1 if choices.plain else choices.between(1, data.ndim)
    axes = choices.shuffled(range(data.ndim)[::-1])[:count]
    return _with_axes(case, [choices.spelled(axis, data.ndim) for axis in axes])


def _reduction_inputs(choices: Choices, node: ModelNode) -> Inputs:
    data, axes = node.input(0) or KnownInput(), node.input(1) or KnownInput()
    (count,) = axes.shape or (None,)
    rank = max([2, count or 0, *(max(axis + 1, -axis) for axis in _listed_axes(node))])
    shape = fitting_shape(choices, data, rank, choices.room())
    chosen = choices.shuffled(range(len(shape)))[: 1 if count is None else count]
    return addends(choices, dtype_or(data, FLOAT32), shape), int64(chosen)


def _reduction_traits(case: Case) -> Traits:
    data, listed = case.given(0), _listed_axes(case)
    is_noop = not listed and case.attributes.get("noop_with_empty_axes") == 1
    axes = {axis % data.ndim for axis in listed} or set(range(0 if is_noop else data.ndim))
    terms = math.prod(data.shape[axis] for axis in axes)
    return {
        "no_axes": not listed,
        "noop": is_noop,
        "negative_axis": min(listed, default=0) < 0,
        "several_axes": len(axes) > 1,
        "outer_axis": min(axes, default=data.ndim) < data.ndim - 1,
        "drops_axes": case.attributes.get("keepdims") == 0,
        "empty_input": data.size == 0,
        "long_reduction": terms > _LONG,
        "huge_integers": data.dtype.kind in "iu" and bool(np.abs(data.astype(float)).sum() > 2**53),
        "nan_data": has_nan(data),
    }


def _bad_axes(choices: Choices, case: Case) -> Case:
    rank = case.given(0).ndim
    return _with_axes(case, [choices.pick([rank, -rank - 1, 2**32])])


def _with_k(case: Case, k: int) -> Case:
    return case.with_attributes(k=k) if case.opset < 10 else case.with_input(1, int64([k]))


def _axis(node: Case | ModelNode) -> int:
    return int(np.asarray(node.attributes.get("axis", -1)))


def _top_k(choices: Choices, kind: CaseKind) -> Case:
    x = numbers(choices, kind.dtype, choices.usual_shape(least_rank=1))
    axis = x.ndim - 1 - choices.between(0, x.ndim - 1) * choices.one_in(2)
    length = x.shape[axis]
    k = 0 if not length or choices.rarely(30) else length if choices.one_in(5) else choices.length(length)
    case = _with_flags(choices, _with_k(kind.case(x), k), "largest", "sorted")
    if axis == x.ndim - 1 and choices.one_in(2):
        return case
    return case.with_attributes(axis=choices.spelled(axis, x.ndim) if kind.version >= 11 else axis)


def _top_k_inputs(choices: Choices, node: ModelNode) -> Inputs:
    x, k, axis = node.input(0) or KnownInput(), node.input(1) or KnownInput(), _axis(node)
    shape = list(fitting_shape(choices, x, max(axis + 1, -axis), choices.room()))
    fixed = node.attributes.get("k", k.constant)
    if x.shape is None or x.shape[axis] is None:
        shape[axis] += 1 if fixed is None else int(np.sum(fixed))
    return numbers(choices, dtype_or(x, FLOAT32), tuple(shape)), int64([choices.length(shape[axis])])


def _top_k_traits(case: Case) -> Traits:
    x, axis = case.given(0), _axis(case)
    ordered = np.sort(cast(x, np.dtype(np.float64)), axis)
    with np.errstate(invalid="ignore"):
        ties = (np.diff(ordered, axis=axis) == 0).any()
    return {
        "smallest": case.attributes.get("largest") == 0,
        "unsorted": case.attributes.get("sorted") == 0,
        "outer_axis": axis % x.ndim < x.ndim - 1,
        "ties": bool(ties),
        "long_reduction": x.shape[axis] > _LONG,
        "nan_data": has_nan(x),
    }


OPERATORS = [
    Operator(
        REFERENCES["ReduceSum"],
        valid=_reduction,
        inputs_for=_reduction_inputs,
        traits=_reduction_traits,
        shape_inputs=(1,),
        rounds=True,
        repeats=False,
        defects={
            "axis out of range": _bad_axes,
            "repeated axis": lambda _, case: _with_axes(case, [0, 0]) if case.given(0).ndim else None,
            "flag other than 0 or 1": with_attribute("keepdims", 2, -1),
        },
    ),
    Operator(
        REFERENCES["TopK"],
        valid=_top_k,
        inputs_for=_top_k_inputs,
        traits=_top_k_traits,
        shape_inputs=(1,),
        repeats=False,
        defects={
            "axis out of range": axis_out_of_range,
            "k longer than the axis": lambda _, case: _with_k(case, case.given(0).shape[_axis(case)] + 1),
            "negative k": lambda choices, case: _with_k(case, choices.pick([-1, -(2**32) + 1])),
            "k of several elements": lambda _, case: (
                case.with_input(1, int64([1, 1])) if case.opset >= 10 else None
            ),
            "missing output": lambda _, case: replace(case, outputs=(True,)),
        },
    ),
]
