"""TensorScatter."""

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import axis_out_of_range, with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...tensors import any_bits, counting, has_nan, int64
from .indexing import axis_of, data_shape, indices_within, known, reach_of, with_axis


def _starts(choices: Choices, mode: str, batch: int, room: int, length: int) -> Array:
    if mode == "linear":
        return indices_within(choices, room - length + 1, (batch,), negative=False)
    # A position in a long-running stream, which may have outgrown 32 bits.
    laps = choices.pick([2**32, -3 * room]) if choices.rarely(6) else 0
    return indices_within(choices, 3 * room, (batch,), negative=False) + laps


def _valid(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.usual_shape(least_rank=1)
    shape = shape if len(shape) > 1 else (choices.length(3), *shape)
    axis = len(shape) - 2 if len(shape) > 2 and choices.one_in(2) else choices.between(1, len(shape) - 1)
    room, mode = shape[axis], choices.pick(["linear", "circular"])
    length = 0 if not room or choices.rarely(30) else choices.between(1, choices.length(room))
    case = kind.case(
        any_bits(choices, kind.dtype, shape),
        any_bits(choices, kind.dtype, (*shape[:axis], length, *shape[axis + 1 :]), start=101),
        *([] if choices.rarely(5) else [_starts(choices, mode, shape[0], room, length)]),
    )
    case = with_some(choices, case, mode=[mode]) if mode == "linear" else case.with_attributes(mode=mode)
    return with_axis(choices, case, axis, default=-2)


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    axis, (cache, update, starts) = attribute_of(node, "axis"), (known(node, n) for n in range(3))
    rank = len(cache.shape or update.shape or range(max(3, axis + 1, 1 - axis)))
    own, new = (list(given.shape or (None,) * rank) for given in (cache, update))
    length, new[axis] = new[axis], None
    new[0] = new[0] or (starts.shape or (None,))[0]
    lengths = KnownInput(shape=tuple(a if b is None else b for a, b in zip(own, new, strict=True)))
    shape = list(data_shape(choices, lengths, rank, {axis: (length or 1) + reach_of(starts.constant) - 1}))
    room, dtype = shape[axis], fitting_dtype(node, 0)
    past = any_bits(choices, dtype, tuple(shape))
    shape[axis] = choices.length(max(1, room + 1 - reach_of(starts.constant))) if length is None else length
    return (
        past,
        any_bits(choices, dtype, tuple(shape), start=101),
        _starts(choices, attribute_of(node, "mode"), shape[0], room, shape[axis]),
    )


def _traits(case: Case) -> Traits:
    cache, update, given, axis = case.given(0), case.given(1), case.input(2), axis_of(case)
    starts = int64([]) if given is None else given
    return {
        "circular": attribute_of(case, "mode") == "circular",
        "no_write_indices": given is None,
        "wraps": bool((starts > cache.shape[axis] - update.shape[axis]).any()),
        "negative_index": bool((starts < 0).any()),
        "other_axis": axis != cache.ndim - 2,
        "nan_data": has_nan(cache) or has_nan(update),
    }


def _starting_at(start: int, case: Case) -> Case | None:
    if not case.given(1).size:
        return None
    return case.with_attributes(mode="linear").with_input(2, np.full(len(case.given(0)), start, np.int64))


def _longer_update(axis: int, case: Case) -> Case:
    shape = list(case.given(1).shape)
    shape[axis] = case.given(0).shape[axis] + 1
    return case.with_input(1, counting(case.given(1).dtype, tuple(shape)))


TENSOR_SCATTER = Operator(
    REFERENCES["TensorScatter"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    defects={
        "axis out of range": axis_out_of_range,
        "the batch axis": lambda _, case: case.with_input(1, case.given(0)).with_attributes(axis=0),
        "unknown mode": with_attribute("mode", "wrap", ""),
        "update longer than the cache": lambda _, case: _longer_update(axis_of(case), case),
        "update of another batch": lambda _, case: _longer_update(0, case),
        "write past the end": lambda _, case: _starting_at(
            case.given(0).shape[axis_of(case)] - case.given(1).shape[axis_of(case)] + 1, case
        ),
        "negative write index": lambda _, case: _starting_at(-1, case),
        "write_indices of another batch": lambda _, case: case.with_input(
            2, np.zeros(len(case.given(0)) + 1, np.int64)
        ),
    },
)
