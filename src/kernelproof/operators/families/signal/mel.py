"""MelWeightMatrix."""

import math

import numpy as np
from onnx import TensorProto

from ....core.case import Array, Case
from ....core.dtypes import BY_CODE, CODES, DType, is_integer
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, cast
from .signals import with_number

_RATES = (16_000, 8192, 22_050, 44_100, 48_000, 1000)
_SIZES = ((80, 400), (40, 512), (128, 1024), (80, 2048), (2, 8192), (3, 30_000))
"""Bands and lengths that models use, and bands of more bins than 8 bits can count."""


def _sizes(choices: Choices) -> tuple[int, int]:
    if choices.rarely(10):
        return choices.pick(_SIZES)
    room = choices.room()
    bands = choices.length(math.isqrt(room))
    rows = min(choices.length(room // bands) * choices.pick([1, 8, 64]), 2 * room // bands)
    length = 2 * rows - choices.one_in(3)
    return 0 if choices.rarely(30) else bands, length


def _edge(hertz: float, most: float, dtype: DType) -> Array:
    """bfloat16 may round an edge up."""
    edge = cast(hertz, dtype)
    return edge if float(edge) <= most else cast(most * 0.99, dtype)


def _inputs(choices: Choices, integer: DType, real: DType, fixed: list[float | None]) -> Inputs:
    """`fixed` has what a model gives of the rate and the two edges."""
    rate, lower, upper = fixed
    least = max(lower or 0, upper or 0)
    rate = rate or max(choices.pick(_RATES), 2 * math.ceil(least))
    if upper is None:
        upper = least + (rate / 2 - least) * (1 if choices.one_in(3) else choices.between(30, 99) / 100)
    top = _edge(upper, rate / 2, real)
    bottom = _edge(float(top) * choices.pick([0, 0, 0.0025, 0.04, 0.3, 0.8]), float(top), real)
    return *(np.array(number, integer) for number in (*_sizes(choices), rate)), bottom, top


def _valid(choices: Choices, kind: CaseKind) -> Case:
    case = kind.case(*_inputs(choices, kind.input_dtype(0), kind.input_dtype(3), [None] * 3))
    is_named = kind.dtype != FLOAT32 or choices.one_in(2)
    return case.with_attributes(output_datatype=CODES[kind.dtype]) if is_named else case


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    constants = (known.constant if known else None for known in map(node.input, (2, 3, 4)))
    fixed = [None if array is None else float(array.item()) for array in constants]
    return _inputs(choices, fitting_dtype(node, 0), fitting_dtype(node, 3), fixed)


def _traits(case: Case) -> Traits:
    bands, length, rate, lower, upper = (float(case.given(position)) for position in range(5))
    dtype = BY_CODE[attribute_of(case, "output_datatype")]
    # The top band is the widest, and its sides are no longer than this many bins.
    side = (700 + upper) * math.log((700 + upper) / (700 + lower)) / (bands + 2) * (length + 1) / rate + 1
    return {
        "odd_length": length % 2 == 1,
        "raised_lower_edge": lower > 0,
        "up_to_half_the_rate": 2 * upper == rate,
        "band_outgrows_dtype": is_integer(dtype) and side > np.iinfo(dtype).max,
    }


MEL_WEIGHT_MATRIX = Operator(
    REFERENCES["MelWeightMatrix"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(0, 1),
    rounds=True,
    defects={
        "non-contiguous input": None,
        "negative number of bands": with_number(0, -1, -8),
        "negative length": with_number(1, -4, -16),
        "size of several elements": with_number(0, [4, 4]),
        "output dtype outside the schema": with_attribute("output_datatype", TensorProto.BOOL, 1000),
    },
)
