"""The record of a reduction along a list of axes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import is_float
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.reduce.axes import Rows
from ...attributes import with_some
from ...choices import Choices
from ...defects import signature_of, with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, Shape, cast, has_nan, int64
from .rows import RowData

FLAG = (0, 1)
LONG = 1024
"""More than one block takes with a thread for each element."""
_HUGE_EXPONENT = 700
"""From about here on, an exponential leaves float64."""


def reduction(
    op: str, data: RowData, rounds: bool = True, traits: Callable[[Case], Traits] | None = None
) -> Operator:
    return Operator(
        REFERENCES[op],
        valid=partial(_valid, data),
        inputs_for=partial(_inputs, data),
        traits=traits or _traits,
        shape_inputs=(1,),
        rounds=rounds,
        repeats=False,  # Atomics choose the order of a sum, and between the two zeros.
        defects={
            "axis out of range": _bad_axes,
            "repeated axis": lambda _, case: _with_axes(case, [0, 0]) if case.given(0).ndim else None,
            "flag other than 0 or 1": with_attribute("keepdims", 2, -1),
        },
    )


def row_traits(data: Array, rows: Rows) -> Traits:
    with np.errstate(invalid="ignore"):
        infinite = is_float(data.dtype) and bool(np.isinf(data).any())
    return {
        "outer_axis": min(rows.axes, default=data.ndim) < data.ndim - 1,
        "long_reduction": rows.length > LONG,
        "nan_data": has_nan(data),
        "infinite_data": infinite,
    }


def has_huge_integers(case: Case, rows: Rows) -> bool:
    """Such that float64 may not hold what the operator makes of a row."""
    if case.given(0).dtype.kind not in "iu":
        return False
    sizes = np.abs(case.given(0).astype(float)) ** (2 if case.op == "ReduceSumSquare" else 1)
    if case.op.endswith("Prod"):
        return bool((rows.gather(np.add, np.log2(np.maximum(sizes, 1))) >= 53).any())
    return bool((rows.gather(np.add, sizes) >= 2**53).any())


def _with_axes(case: Case, axes: list[int]) -> Case:
    if "axes" in signature_of(case).attribute_types:
        return case.with_attributes(axes=axes)
    return case.with_input(1, int64(axes))


def _listed_axes(node: Case | ModelNode) -> list[int]:
    given = node.input(1)
    axes = node.attributes.get("axes", given.constant if isinstance(given, KnownInput) else given)
    return [] if axes is None else list(int64(axes).tolist())


def _rows(node: Case | ModelNode, shape: Shape, listed: list[int]) -> Rows:
    is_noop = not listed and node.attributes.get("noop_with_empty_axes") == 1
    axes = {range(len(shape))[axis] for axis in listed} or range(0 if is_noop else len(shape))
    return Rows(shape, tuple(sorted(axes)))


def _valid(data: RowData, choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape()
    case, rank = with_some(choices, kind.case(), keepdims=FLAG, noop_with_empty_axes=FLAG), len(shape)
    # Without axes the flag makes another operator of it, which still squares or takes logarithms.
    if rank and not choices.rarely(2 if case.attributes.get("noop_with_empty_axes") else 5):
        axes = choices.shuffled(range(rank)[::-1])[: 1 if choices.plain else choices.between(1, rank)]
        case = _with_axes(case, [choices.spelled(axis, rank) for axis in axes])
    elif len(kind.signature.inputs) > 1 and choices.one_in(2):
        case = _with_axes(case, [])
    return case.with_input(0, data(choices, kind.dtype, _rows(case, shape, _listed_axes(case))))


def _inputs(data: RowData, choices: Choices, node: ModelNode) -> Inputs:
    known, axes, listed = node.input(0) or KnownInput(), node.input(1), _listed_axes(node)
    (count,) = (axes and axes.shape) or (None,)
    rank = max([2, count or 0, *(max(axis + 1, -axis) for axis in listed)])
    shape = fitting_shape(choices, known, rank, choices.room())
    if axes and axes.constant is None:
        listed = choices.shuffled(range(len(shape)))[: 1 if count is None else count]
    return data(choices, dtype_or(known, FLOAT32), _rows(node, shape, listed)), int64(listed)


def _traits(case: Case) -> Traits:
    data, listed = case.given(0), _listed_axes(case)
    rows = _rows(case, data.shape, listed)
    return {
        "no_axes": not listed,
        "noop": not listed and case.attributes.get("noop_with_empty_axes") == 1,
        "negative_axis": min(listed, default=0) < 0,
        "several_axes": len(rows.axes) > 1,
        "drops_axes": case.attributes.get("keepdims") == 0,
        "empty_input": data.size == 0,
        "huge_integers": has_huge_integers(case, rows),
        **row_traits(data, rows),
    }


def log_sum_exp_traits(case: Case) -> Traits:
    sizes = np.abs(cast(case.given(0), np.dtype(np.float64)))
    return {"huge_exponents": bool((np.isfinite(sizes) & (sizes > _HUGE_EXPONENT)).any()), **_traits(case)}


def _bad_axes(choices: Choices, case: Case) -> Case:
    rank = case.given(0).ndim
    return _with_axes(case, [choices.pick([rank, -rank - 1, 2**32])])
