"""OneHot."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....core.case import Array, Attribute, Case
from ....core.dtypes import STRING, DType, is_float
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Defect, Operator
from ...tensors import (
    FLOAT32,
    INT64,
    Shape,
    any_bits,
    cast,
    counting,
    has_nan,
    int64,
    special_values,
    sprinkle,
)
from .one_hot_workloads import BENCHMARK


def _largest_count(dtype: DType) -> int:
    """Up to here the type holds every integer."""
    return int(2 ** np.finfo(dtype).nmant if is_float(dtype) else np.iinfo(dtype).max)


def _edge_indices(dtype: DType, depth: int) -> Array:
    near = [-1, depth, -depth, -depth - 1, depth - 1]
    # These land inside the range if an index is cut to 8, 16 or 32 bits.
    aliases = [sign * 2**bits + depth // 2 for bits in (8, 16, 32) for sign in (1, -1)]
    if not is_float(dtype):
        return np.concatenate([cast(near + aliases, dtype), special_values(dtype)])
    fractions = [-0.5, 0.75, depth - 0.5, -depth - 0.5, 2.0**63, -(2.0**63), 2.0**64]
    return np.concatenate([cast(near + fractions + aliases, dtype), special_values(dtype)])


def _indices(choices: Choices, dtype: DType, shape: Shape, depth: int) -> Array:
    style = choices.weighted(("counting", 1), ("inside", 4), ("spilling", 4))
    numbers: Array
    if style == "counting":
        numbers = np.arange(math.prod(shape)).reshape(shape) % max(1, depth)
    else:
        low, high = (0, depth) if style == "inside" else (-depth - 2, depth + 2)
        rng = choices.rng()
        numbers = rng.integers(low, max(1, high), shape)
        if is_float(dtype) and choices.one_in(2):
            numbers = numbers + rng.random(shape)
    indices = cast(numbers, dtype)
    if choices.rarely(3):
        sprinkle(choices, indices, _edge_indices(dtype, depth))
    return indices


def _depth(choices: Choices, dtype: DType, most: int) -> int:
    return 0 if choices.rarely(30) else choices.length(min(most, _largest_count(dtype) - 1))


def _valid(choices: Choices, kind: CaseKind) -> Case:
    room, depth_dtype = choices.room(), kind.input_dtype(1)
    depth = _depth(choices, depth_dtype, room // 2)
    shape = choices.shape(choices.rank(most=5), room // max(1, depth))
    if choices.rarely(80):
        depth, shape = min(depth, 3), choices.bulky_shape(choices.rank(1, 3))
    fraction = 0.5 if is_float(depth_dtype) and choices.one_in(3) else 0
    attributes: dict[str, Attribute] = {}
    if choices.weighted((False, 1), (True, 2)):
        axis = len(shape) - choices.between(0, len(shape))
        # Before version 11, -1 is the only negative axis that the text allows.
        from_back = (kind.version >= 11 or axis == len(shape)) and choices.one_in(2)
        attributes["axis"] = axis - len(shape) - 1 if from_back else axis
    inputs = (
        _indices(choices, kind.input_dtype(0), shape, depth),
        np.full(choices.pick([(), (1,)]), depth + fraction, depth_dtype),
        any_bits(choices, kind.dtype, (2,), start=0),
    )
    return Case("OneHot", kind.opset, attributes, inputs)


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    indices, depth, values = (node.input(index) or KnownInput() for index in range(3))
    room, axis = choices.room(), int(np.asarray(node.attributes.get("axis", -1)))
    depth_dtype = dtype_or(depth, INT64)
    count = _depth(choices, depth_dtype, 300) if depth.constant is None else int(depth.constant.item())
    rank = max(choices.rank(most=3), axis, -axis - 1)
    shape = fitting_shape(choices, indices, rank, room // max(1, count))
    return (
        _indices(choices, dtype_or(indices, INT64), shape, count),
        np.full((1,) if depth.shape else (), count, depth_dtype),
        any_bits(choices, dtype_or(values, FLOAT32), (2,), start=0),
    )


def _traits(case: Case) -> Traits:
    indices, depth = cast(case.given(0), np.dtype(np.float64)), int(case.given(1).item())
    whole = np.trunc(indices[np.isfinite(indices)])
    return {
        "inner_axis": case.attributes.get("axis", -1) not in (-1, indices.ndim),
        "negative_index": bool((whole < 0).any()),
        "index_out_of_range": bool(((whole >= depth) | (whole < -depth)).any()),
        "fractional_index": bool((whole != indices[np.isfinite(indices)]).any()),
        "fractional_depth": depth != case.given(1).item(),
        "huge_index": bool((abs(whole) >= 2**31).any()),
        "nonfinite_index": whole.size < indices.size,
        "nan_data": has_nan(case.given(2)),
    }


def _numbered(case: Case) -> tuple[Case, Array] | None:
    indices = case.given(0)
    # onnxruntime takes int64 and float32 indices; a conversion to them must not change a value.
    wanted = FLOAT32 if is_float(indices.dtype) else INT64
    if not np.can_cast(indices.dtype, wanted):
        return None
    inputs = cast(indices, wanted), cast(case.given(1), INT64), int64([0, 1])
    return Case(case.op, case.opset, case.attributes, inputs), case.given(2)


def _with_input(index: int, make: Callable[[Choices, Case], Array]) -> Defect:
    return lambda choices, case: case.with_input(index, make(choices, case))


def _overflowing(choices: Choices, case: Case) -> Case | None:
    return case.with_input(1, int64(choices.pick([2**62, 2**63 - 1]))) if case.given(0).size > 1 else None


def _bad_axis(choices: Choices, case: Case) -> Case:
    rank = case.given(0).ndim
    return case.with_attributes(axis=choices.pick([rank + 1, -rank - 2, 2**32]))


ONE_HOT = Operator(
    REFERENCES["OneHot"],
    effort=4,
    benchmark=BENCHMARK,
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(1,),
    capture="warmed",
    value_inputs=(2,),
    numbered=_numbered,
    simpler=lambda case: [replace(case, attributes={}).with_input(0, case.given(0).reshape(-1))],
    defects={
        "strings": _with_input(2, lambda _, case: counting(STRING, (2,))),
        "negative depth": _with_input(1, lambda choices, _: int64(choices.pick([-1, -3, -(2**32) + 2]))),
        "depth of several elements": _with_input(1, lambda _, case: np.repeat(case.given(1), 2)),
        "overflowing shape": _overflowing,
        "values without exactly two elements": _with_input(
            2, lambda choices, case: counting(case.given(2).dtype, choices.pick([(1,), (3,), (), (2, 2)]))
        ),
        "axis out of range": _bad_axis,
    },
)
