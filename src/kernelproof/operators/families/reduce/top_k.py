"""TopK."""

from dataclasses import replace

import numpy as np

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import with_some
from ...choices import Choices
from ...defects import axis_out_of_range
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, cast, has_nan, int64, numbers
from .along_axes import FLAG, LONG


def _with_k(case: Case, k: int) -> Case:
    return case.with_attributes(k=k) if case.opset < 10 else case.with_input(1, int64([k]))


def _axis(node: Case | ModelNode) -> int:
    return int(np.asarray(node.attributes.get("axis", -1)))


def _top_k(choices: Choices, kind: CaseKind) -> Case:
    x = numbers(choices, kind.dtype, choices.usual_shape(least_rank=1))
    axis = x.ndim - 1 - choices.between(0, x.ndim - 1) * choices.one_in(2)
    length = x.shape[axis]
    k = 0 if not length or choices.rarely(30) else length if choices.one_in(5) else choices.length(length)
    case = with_some(choices, _with_k(kind.case(x), k), largest=FLAG, sorted=FLAG)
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
        "long_reduction": x.shape[axis] > LONG,
        "nan_data": has_nan(x),
    }


TOP_K = Operator(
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
)
