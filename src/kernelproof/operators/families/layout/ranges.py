"""Range."""

from dataclasses import replace

import numpy as np
from onnx import TensorProto

from ....core.case import Case
from ....core.dtypes import DType, is_integer
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.layout.ranges import length_of
from ...attributes import with_some
from ...choices import Choices
from ...defects import mixed_dtypes
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...tensors import cast
from .moving import fitting_scalar, with_shape


def _count(choices: Choices) -> int:
    if choices.rarely(15):
        return choices.pick([0, -1, -5])
    if choices.rarely(25):
        return choices.pick([34_000, 67_000])
    return 1 if choices.rarely(15) else 3 + choices.length(choices.room())


def _integers(choices: Choices, dtype: DType) -> list[int]:
    """Some lie at the ends of the type, where a float or a difference of the ends cannot hold them."""
    count, most = _count(choices), int(np.iinfo(dtype).max)
    delta = choices.pick([1, -1, 2, 3, -3, 7])
    start = choices.pick([0, 1, -5, choices.between(-100, 100)])
    if choices.rarely(6):
        start = choices.pick(
            [most - 2 * abs(count * delta), -most, min(most, 2**53 + 1), min(most, 2**24 + 1)]
        )
    elif choices.rarely(10):
        start, delta = choices.pick(
            [(-most, 2 * (most // max(2, count))), (most, -2 * (most // max(2, count)))]
        )
        delta = delta or 1
    limit = start + count * delta - int(np.sign(delta)) * choices.between(0, min(abs(delta) - 1, 9))
    return [min(max(number, -most - 1), most) for number in (start, limit, delta)]


def _floats(choices: Choices) -> list[float]:
    """The limit is an element that needs no rounding, or lies halfway between two."""
    count = _count(choices)
    if choices.weighted((True, 3), (False, 2)):
        start, delta = choices.pick([0, 1, -5, 100]), choices.pick([1, -1, 2, 3, 0.5, -0.25])
        return [start, start + (count - choices.pick([0, 0.5])) * delta, delta]
    rng, scale = choices.rng(), choices.pick([1, 1e-3, 30])
    first, step = rng.uniform(-10, 10), choices.pick([0.1, -0.3, rng.uniform(0.01, 3)])
    return [first * scale, (first + (count - 0.5) * step) * scale, step * scale]


def _valid(choices: Choices, kind: CaseKind) -> Case:
    given = cast(_integers(choices, kind.dtype) if is_integer(kind.dtype) else _floats(choices), kind.dtype)
    if length_of(given) is None:  # Rounding to the type has left it in doubt.
        given = cast([0, min(_count(choices), 60_000), 1], kind.dtype)
    shape = [1] * choices.rarely(20)
    case = kind.case(*(np.full(shape, number) for number in given))
    return with_some(choices, case, stash_type=[TensorProto.FLOAT])


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    constants = (known.constant if known else None for known in node.inputs)
    start, limit, delta = (None if constant is None else constant.item() for constant in constants)
    if delta is None:
        backward = choices.one_in(4) if start is None or limit is None else limit < start
        delta = choices.pick([1, 2, 3]) * (-1 if backward else 1)
    # Halfway to the next element, so that no rounding changes the length.
    span = (choices.length(min(choices.room(), 4000)) - 0.5) * delta
    if is_integer(fitting_dtype(node, 0)):
        span = int(span + 0.5 * np.sign(delta))
    if start is None:
        start = choices.pick([0, 1, -5]) if limit is None else limit - span
    numbers = start, start + span if limit is None else limit, delta
    return tuple(fitting_scalar(node, position, number) for position, number in enumerate(numbers))


def _traits(case: Case) -> Traits:
    start, limit, delta = (case.given(position).item() for position in range(3))
    dtype = case.given(0).dtype
    return {
        "backward": delta < 0,
        "fractional": bool(start % 1 or delta % 1),
        "partial_step": bool((limit - start) % delta),
        "huge_integers": is_integer(dtype) and max(abs(start), abs(limit)) > 2**53,
        "span_overflows": is_integer(dtype) and abs(limit - start) > np.iinfo(dtype).max,
    }


def _from_zero(case: Case) -> list[Case]:
    start, limit, delta = map(case.given, range(3))
    with np.errstate(all="ignore"):
        return [replace(case, inputs=(np.zeros_like(start), np.asarray(limit - start), delta))]


RANGE = Operator(
    REFERENCES["Range"],
    _valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(0, 1, 2),
    simpler=_from_zero,
    defects={
        "delta of 0": lambda _, case: case.with_input(2, np.zeros_like(case.given(2))),
        "limit without exactly one element": with_shape((2,), (0,), position=1),
        "mixed dtypes": mixed_dtypes,
        "non-contiguous input": None,  # A scalar has no stride.
    },
)
