"""DynamicQuantizeLinear."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...model_node import fitting_inputs
from ...record import Operator
from ...tensors import Shape, cast, numbers, require_room


def _data(choices: Choices, dtype: DType, shape: Shape) -> Array:
    require_room(shape)
    style = choices.weighted(("any", 3), ("ties", 4), ("positive", 1), ("negative", 1))
    if choices.rarely(20):
        return np.zeros(shape, dtype)
    if style != "ties" or math.prod(shape) < 2:
        array = numbers(choices, dtype, shape, extremes=choices.rarely(4))
        with np.errstate(invalid="ignore"):
            return (
                array
                if style == "any"
                else cast((abs(array) + 1) * (1 if style == "positive" else -1), dtype)
            )
    # A range of 255 steps makes the scale a power of two, so that every half step is an exact tie.
    rng, size = choices.rng(), math.prod(shape)
    halves = rng.integers(20, 490, size)
    # Only two elements give the range, and one of them often comes last.
    first = size - 1 if choices.one_in(2) else choices.between(0, size - 1)
    halves[[first, (first + choices.between(1, size - 1)) % size]] = choices.pick([(0, 510), (510, 0)])
    return cast((halves.reshape(shape) - choices.between(0, 510)) * 2.0 ** choices.between(-9, 3), dtype)


def _traits(case: Case) -> Traits:
    x = case.given(0)
    with np.errstate(invalid="ignore"):
        return {
            "all_zero": not x.any(),
            "one_sign": bool((x > 0).all() or (x < 0).all()),
            "non_finite_data": not np.isfinite(x).all(),
        }


DYNAMIC_QUANTIZE = Operator(
    REFERENCES["DynamicQuantizeLinear"],
    valid=lambda choices, kind: kind.case(_data(choices, kind.input_dtype(0), choices.usual_shape())),
    inputs_for=partial(fitting_inputs, data=_data),
    traits=_traits,
    defects={"missing output": lambda _, case: replace(case, outputs=(True, True))},
)
