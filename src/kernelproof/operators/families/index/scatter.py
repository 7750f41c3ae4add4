"""ScatterND."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType, is_integer
from ....core.predicates import Traits
from ....references.arrays import strides
from ....references.families import REFERENCES
from ....references.families.index.scatter import reductions
from ...choices import Choices
from ...defects import mixed_dtypes, with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, dtype_or, fitting_shape
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, INT64, Shape, addends, any_bits, cast, counting, has_nan, numbers


def scattered_values(choices: Choices, reduction: str, dtype: DType, shape: Shape, start: int = 1) -> Array:
    if reduction == "none":
        return any_bits(choices, dtype, shape, start)
    if reduction == "mul" and not is_integer(dtype) and not choices.one_in(4):
        # Near 1 in size, so that a long product stays in range.
        rng = choices.rng()
        return cast(rng.uniform(0.8, 1.25, shape) * rng.choice([-1, 1], shape), dtype)
    return addends(choices, dtype, shape) if reduction in ("add", "mean") else numbers(choices, dtype, shape)


def _indices(choices: Choices, lengths: Shape, tuples: Shape, repeat: bool) -> Array:
    places, count, rng = math.prod(lengths), math.prod(tuples), choices.rng()
    if repeat or count > places:
        # A few crowded places make the threads of a kernel collide.
        crowd = rng.integers(0, max(places, 1), choices.pick([count, 2, 1]) or 1)
        flat = rng.choice(crowd, count)
    else:
        flat = rng.permutation(places)[:count]
    columns = np.unravel_index(flat, lengths) if lengths and count else np.zeros((len(lengths), count))
    indices = np.array(columns, INT64).T.reshape(*tuples, len(lengths))
    if choices.rarely(3):
        indices = indices - np.array(lengths, INT64) * rng.integers(0, 2, indices.shape)
    return np.array(indices, order="C")


def _valid(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape(least_rank=1)
    depth = 0 if choices.rarely(30) else len(shape) - choices.between(0, len(shape) - 1)
    places, trailing = math.prod(shape[:depth]), shape[depth:]
    repeat = choices.rarely(12) if kind.mode == "none" else choices.weighted((False, 1), (True, 2))
    room = max(2, choices.room() // max(1, math.prod(trailing)))
    tuples = choices.shape(
        choices.weighted((1, 5), (0, 1), (2, 2), (3, 1)), room if repeat else min(room, places)
    )
    if not places:
        tuples = (0, *tuples)
    case = kind.case(
        scattered_values(choices, kind.mode, kind.dtype, shape),
        cast(_indices(choices, shape[:depth], tuples, repeat), kind.input_dtype(1)),
        scattered_values(choices, kind.mode, kind.dtype, tuples + trailing, start=101),
    )
    spelled_out = kind.mode != "none" or (kind.version >= 16 and choices.one_in(2))
    return case.with_attributes(reduction=kind.mode) if spelled_out else case


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    data, indices, updates = (node.input(position) or KnownInput() for position in range(3))
    reduction, dtype = (
        str(node.attributes.get("reduction", "none")),
        dtype_or(data, dtype_or(updates, FLOAT32)),
    )
    *known_tuples, depth = indices.shape or (None, None)
    depth = 1 if depth is None else depth
    shape = [max(1, length) for length in fitting_shape(choices, data, depth + 1, choices.room())]
    if indices.constant is not None and indices.constant.size:
        reach = np.maximum(indices.constant + 1, -indices.constant).reshape(-1, depth).max(0)
        shape[:depth] = np.maximum(shape[:depth], reach).tolist()
    tuples = fitting_shape(choices, KnownInput(shape=tuple(known_tuples)), 1, math.prod(shape[:depth]))
    return (
        scattered_values(choices, reduction, dtype, tuple(shape)),
        cast(_indices(choices, tuple(shape[:depth]), tuples, reduction != "none"), dtype_or(indices, INT64)),
        scattered_values(choices, reduction, dtype, (*tuples, *shape[depth:]), start=101),
    )


def _traits(case: Case) -> Traits:
    data, indices, updates = map(case.given, range(3))
    depth = indices.shape[-1]
    lengths = np.array(data.shape[:depth], INT64)
    places = np.sort(indices % np.maximum(lengths, 1) @ np.array(strides(data.shape[:depth]), INT64), None)
    return {
        "mode": str(case.attributes.get("reduction", "none")),
        "slices": depth < data.ndim,
        "whole_tensor": depth == 0,
        "negative_index": bool((indices < 0).any()),
        "repeated_index": bool((places[1:] == places[:-1]).any()),
        "nan_data": has_nan(data) or has_nan(updates),
    }


def _simpler(case: Case) -> list[Case]:
    """With the index tuples in one list, and then half of them."""
    indices, updates = case.given(1), case.given(2)
    count = math.prod(indices.shape[:-1])
    rows, slices = (
        indices.reshape(count, indices.shape[-1]),
        updates.reshape(count, *updates.shape[indices.ndim - 1 :]),
    )
    parts = (slice(None), slice(count // 2), slice(count // 2, count), slice(1, count), slice(count - 1))
    return [case.with_input(1, rows[part]).with_input(2, slices[part]) for part in parts]


def _index_out_of_range(choices: Choices, case: Case) -> Case | None:
    indices, length = case.given(1).copy(), case.given(0).shape[0]
    if not indices.size or not case.given(2).size:
        return None
    indices.flat[0] = choices.pick([length, -length - 1])
    return case.with_input(1, indices)


def _long_tuples(choices: Choices, case: Case) -> Case:
    data = case.given(0)
    indices = np.zeros((1, data.ndim + 1), case.given(1).dtype)
    return case.with_input(1, indices).with_input(2, counting(data.dtype, (1,)))


SCATTER_ND = Operator(
    REFERENCES["ScatterND"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    simpler=_simpler,
    effort=2,
    modes=reductions,
    rounds=True,
    repeats=False,
    may_decline=lambda case: {"mode": "none", "repeated_index": True}.items() <= _traits(case).items(),
    defects={
        "mixed dtypes": mixed_dtypes,
        "unknown reduction": with_attribute("reduction", "sum", "", "Add"),
        "index out of range": _index_out_of_range,
        "index tuples longer than the rank": _long_tuples,
        "updates of the wrong shape": lambda _, case: case.with_input(
            2, counting(case.given(2).dtype, (*case.given(2).shape, 2))
        ),
    },
)
