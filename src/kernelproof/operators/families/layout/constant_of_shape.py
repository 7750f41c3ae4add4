"""ConstantOfShape."""

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import BY_NAME
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import signature_of
from ...model_node import Inputs, KnownInput, ModelNode
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, any_bits, counting, has_nan, int64
from .constant_of_shape_workloads import BENCHMARK


def _valid(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.shape(choices.rank(), choices.room(), empty_one_in=15)
    if choices.rarely(60):
        shape = choices.bulky_shape(choices.rank(1))
    case = kind.case(int64(shape))
    if kind.dtype == FLOAT32 and choices.rarely(6):
        return case
    value_shape = choices.pick([(), (1, 1)]) if choices.rarely(6) else (1,)
    # The usual value, and one that a kernel may take for "nothing to write".
    if choices.rarely(5):
        return case.with_attributes(
            value=np.zeros(1, f"u{kind.dtype.itemsize}").view(kind.dtype).reshape(value_shape)
        )
    return case.with_attributes(value=any_bits(choices, kind.dtype, value_shape))


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    (rank,) = (node.input(0) or KnownInput()).shape or (None,)
    return (int64(choices.shape(choices.rank() if rank is None else rank, choices.room())),)


def _traits(case: Case) -> Traits:
    value = case.attributes.get("value")
    return {
        "value_absent": value is None,
        "value_not_a_vector": isinstance(value, np.ndarray) and value.ndim != 1,
        "nan_data": isinstance(value, np.ndarray) and has_nan(value),
    }


def _numbered(case: Case) -> tuple[Case, Array] | None:
    value = case.attributes.get("value")
    if not isinstance(value, np.ndarray):
        return None
    return case.with_attributes(value=int64([1])), np.append(np.zeros(1, value.dtype), value)


def _negative_dimension(choices: Choices, case: Case) -> Case:
    # Two negative dimensions have a positive product, and a zero hides any number of them.
    # The pair comes first, since every seed draws the first choice.
    extra = choices.pick([[-2, -3], [-1], [0, -1], [-(2**63)]])
    return case.with_input(0, int64([*case.given(0), *extra]))


def _value_of_another_type(choices: Choices, case: Case) -> Case:
    allowed = signature_of(case).outputs[0].dtypes
    strangers = [BY_NAME[name] for name in ("complex64", "bfloat16", "int4") if BY_NAME[name] not in allowed]
    return case.with_attributes(value=counting(choices.pick(strangers), (1,)))


CONSTANT_OF_SHAPE = Operator(
    REFERENCES["ConstantOfShape"],
    effort=2.8125,
    benchmark=BENCHMARK,
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_inputs=(0,),
    capture="warmed",
    numbered=_numbered,
    simpler=lambda case: [case.with_input(0, int64([case.given(0).prod()]))] * (case.given(0).size > 1),
    defects={
        "negative dimension": _negative_dimension,
        "overflowing shape": lambda choices, case: case.with_input(
            0, int64(choices.pick([[2**32, 2**32], [2**62, 2], [2**21] * 3 + [3]]))
        ),
        "shape of the wrong rank": lambda choices, case: case.with_input(
            0, int64(choices.pick([[[2, 3]], 3]))
        ),
        "value without exactly one element": lambda choices, case: case.with_attributes(
            value=counting(FLOAT32, choices.pick([(2,), (0,)]))
        ),
        "value of a dtype that the opset lacks": _value_of_another_type,
    },
)
