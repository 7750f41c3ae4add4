"""Dropout."""

from dataclasses import replace

import numpy as np

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import with_some
from ...choices import Choices
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Defect, Operator
from ...tensors import FLOAT32, cast, has_nan, numbers
from .moving import data_lengths, fitting_data, fitting_scalar, listed, with_data

_RATIOS = [0.5, 0.1, 0.75, 0.3, 0.875]


def _valid(choices: Choices, kind: CaseKind) -> Case:
    shape, outputs = choices.usual_shape(), choices.pick([(True,), (True, True), (True, True), (True, False)])
    case = with_some(choices, with_data(choices, kind, shape), ratio=_RATIOS, seed=[0, 2**40 + 1])
    case = replace(case, outputs=outputs)
    if kind.version < 12:
        return case
    training: bool | None
    # Large cases never train: their outputs could be neither tiled nor sampled.
    if kind.dtype.itemsize > 1 and choices.rarely(2):
        ratio = None if kind.version >= 22 and choices.one_in(5) else choices.pick(_RATIOS)
        case, training = case.with_input(0, numbers(choices, kind.dtype, shape)), True
    else:
        ratio, training = choices.pick([(0.5, None), (0.3, False), (0, True), (0, False)])
        if choices.rarely(3):
            ratio, training = None, choices.pick([None, False])
    if ratio is not None:
        case = case.with_input(1, cast(ratio, kind.input_dtype(1)))
    return case if training is None else case.with_input(2, np.array(training))


def _trains(node: Case | ModelNode) -> bool:
    return any(listed(node, "training_mode", 2) or [])


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    shape, dtype = data_lengths(choices, node, choices.rank(1, 4))[0], fitting_dtype(node, 0)
    training = _trains(node) or (node.input(1) is not None and dtype.itemsize > 1 and choices.rarely(2))
    data = numbers(choices, dtype, tuple(shape)) if training else fitting_data(choices, node, shape)
    ratio = choices.pick(_RATIOS) if dtype.itemsize > 1 else 0
    return data, fitting_scalar(node, 1, ratio), fitting_scalar(node, 2, training)


def _traits(case: Case) -> Traits:
    return {
        "training": _trains(case),
        "random": _trains(case) and listed(case, "ratio") != [0],
        "mask": any(case.outputs[1:]),
        "nan_data": has_nan(case.given(0)),
    }


def _training_with(*ratios: object) -> Defect:
    return lambda choices, case: (
        case.with_input(1, cast(choices.pick(ratios), FLOAT32)).with_input(2, np.array(True))
        if case.opset >= 12
        else None
    )


DROPOUT = Operator(
    REFERENCES["Dropout"],
    _valid,
    inputs_for=_inputs_for,
    traits=_traits,
    value_inputs=(1, 2),
    repeats=False,
    defects={
        "ratio out of range": _training_with(1, -0.5, 2, np.nan),
        "ratio without exactly one element": _training_with([0.5, 0.5], []),
    },
)
