"""Activation functions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.case import Array, Case
from ...core.dtypes import DType
from ...core.predicates import Traits
from ...references.families import REFERENCES
from ..arguments import Arguments
from ..broadcasting import broadcasting
from ..choices import Choices
from ..defects import mixed_dtypes, with_attribute
from ..model_node import Inputs, KnownInput, ModelNode, fitting_dtype, fitting_shape
from ..record import CaseKind, Defect, Operator
from ..tensors import FLOAT32, Shape, cast, counting, has_nan, numbers

_KINKED = Arguments()
_SMOOTH = Arguments(-8, 8, near=(0, 1, 5, 20), exponential=True)
_ALPHAS = [0.5, 2.0, 0.1, 1.702, -0.75]
_THRESHOLDS = [2.0, 0.0, 0.1, 1.5]
_AT_THRESHOLDS = Arguments(near=(*_THRESHOLDS, 0.5, 1))


def _activation(op: str, data: Arguments, **attributes: Sequence[Any]) -> Operator:
    return broadcasting(REFERENCES[op], data=data, attributes=attributes, effort=0.8 if attributes else 0.6)


def _limits(choices: Choices, dtype: DType) -> list[Array]:
    if choices.rarely(4):
        pair = numbers(choices, dtype, (2,))
    elif choices.rarely(20):
        pair = cast((2, 2), dtype)
    else:
        usual = [(0, 6), (1, 3), *([] if dtype.kind == "u" else [(-1, 1), (-2.7, 0.3), (-3, -1)])]
        pair = cast(choices.pick(usual), dtype)
    order = np.argsort(cast(pair, np.dtype(np.longdouble)))
    return [np.asarray(pair[place]) for place in (order[::-1] if choices.rarely(8) else order)]


def _clip(choices: Choices, kind: CaseKind) -> Case:
    x, (low, high) = _KINKED(choices, kind.dtype, choices.usual_shape()), _limits(choices, kind.dtype)
    if not choices.rarely(3):
        return kind.case(x, low, high)
    return kind.case(x, *choices.pick([(low,), (None, high), ()]))


def _clip_inputs(choices: Choices, node: ModelNode) -> Inputs:
    dtype = fitting_dtype(node, 0)
    shape = fitting_shape(choices, node.input(0) or KnownInput(), 2, choices.room())
    return _KINKED(choices, dtype, shape), *_limits(choices, dtype)


def _clip_traits(case: Case) -> Traits:
    low, high = case.input(1), case.input(2)
    with np.errstate(invalid="ignore"):
        crossed = low is not None and high is not None and bool(low > high)
    return {
        "no_min": low is None,
        "no_max": high is None,
        "crossed_limits": crossed,
        "nan_data": any(map(has_nan, case.inputs)),
    }


def _shrink_traits(case: Case) -> Traits:
    x = case.given(0)
    return {"huge_integers": x.dtype.kind in "iu" and bool((abs(cast(x, FLOAT32)) >= 2**23).any())}


def _with_shapes(*shapes: Shape) -> Defect:
    def defect(choices: Choices, case: Case) -> Case:
        for position, shape in enumerate(shapes):
            case = case.with_input(position, counting(case.given(0).dtype, shape))
        return case

    return defect


OPERATORS = [
    _activation("Relu", _KINKED),
    Operator(
        REFERENCES["Clip"],
        valid=_clip,
        inputs_for=_clip_inputs,
        traits=_clip_traits,
        defects={
            "limit of several elements": _with_shapes((2,), (2,)),
            "mixed dtypes": lambda choices, case: mixed_dtypes(choices, case) if case.inputs[1:] else None,
        },
    ),
    _activation("ThresholdedRelu", _AT_THRESHOLDS, alpha=[*_THRESHOLDS, -1.0]),
    broadcasting(
        REFERENCES["Shrink"],
        data=_AT_THRESHOLDS,
        attributes={"lambd": _THRESHOLDS, "bias": [1.0, 1.5, -2.0, 0.1]},
        more_traits=_shrink_traits,
    ),
    _activation("LeakyRelu", _KINKED, alpha=[*_ALPHAS, 0.0]),
    broadcasting(
        REFERENCES["PRelu"],
        data=_KINKED,
        full_inputs=1,
        more_defects={"slope larger than X": _with_shapes((1, 3), (2, 3))},
    ),
    _activation("Elu", _SMOOTH, alpha=_ALPHAS),
    _activation("Selu", _SMOOTH, alpha=_ALPHAS, gamma=[3.0, 0.3, -1.0]),
    _activation("Celu", _SMOOTH, alpha=_ALPHAS),
    _activation(
        "HardSigmoid", Arguments(near=(0, 1, 2.5, 3)), alpha=[1 / 6, *_ALPHAS], beta=[0.6, 0.0, -0.25]
    ),
    _activation("HardSwish", Arguments(near=(0, 3))),
    _activation("Sigmoid", _SMOOTH),
    _activation("Softsign", Arguments(near=(0, 1))),
    _activation("Softplus", _SMOOTH),
    _activation("Mish", _SMOOTH),
    _activation("Swish", _SMOOTH, alpha=_ALPHAS),
    broadcasting(
        REFERENCES["SwiGLU"],
        data=_SMOOTH,
        attributes={"alpha": _ALPHAS},
        full_inputs=2,
        traits=lambda case: {"nan_data": any(map(has_nan, case.inputs))},
        more_defects={"shapes that only broadcast": _with_shapes((2, 3), (1, 3))},
    ),
    broadcasting(
        REFERENCES["Gelu"],
        data=Arguments(-4, 4, near=(0, 1, 3), exponential=True),
        attributes={"approximate": ["tanh", "tanh", "tanh", "none"]},
        more_traits=lambda case: {"tanh_form": case.attributes.get("approximate") == "tanh"},
        more_defects={"unknown approximation": with_attribute("approximate", "sigmoid")},
    ),
]
