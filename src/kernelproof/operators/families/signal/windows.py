"""HannWindow, HammingWindow and BlackmanWindow."""

from functools import partial

import numpy as np
from onnx import TensorProto

from ....core.case import Attribute, Case
from ....core.dtypes import CODES, is_float
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import with_attribute
from ...figures import Curves
from ...model_node import Inputs, ModelNode, dtype_or
from ...record import CaseKind, Defect, Operator
from ...tensors import FLOAT32, INT64
from .window_workloads import benchmark

# Integer outputs get only the pairs that keep every value between 0 and 127.
_COEFFICIENTS = ((0.5, 0.5), (60.0, 40.0), (0.75, -0.25), (7.3, 2.9), (1.0, 0.0))
_FLOAT_COEFFICIENTS = (*_COEFFICIENTS, (0.0, 1.0), (-3.0, 1000.0), (1e-3, 2e-3))
# float32 rounds this size up. The general large cases get so far in no other output dtype.
_LONG_SIZE = 2**24 + 3


def _size(choices: Choices) -> int:
    if choices.plain:
        return choices.between(5, 40)
    if choices.one_in(60):
        return choices.bulky_shape(1)[0]
    return 0 if choices.one_in(60) else choices.length(choices.room())


def _of_size(op: str, size: int, choices: Choices, kind: CaseKind) -> Case:
    attributes: dict[str, Attribute] = {}
    if kind.mode == "symmetric" or choices.one_in(2):
        attributes["periodic"] = int(kind.mode == "periodic")
    if kind.dtype != FLOAT32 or choices.one_in(2):
        attributes["output_datatype"] = CODES[kind.dtype]
    if op == "HammingWindow" and kind.version >= 29 and choices.one_in(2):
        alpha, beta = choices.pick(_FLOAT_COEFFICIENTS if is_float(kind.dtype) else _COEFFICIENTS)
        attributes |= {"alpha": float(np.float32(alpha)), "beta": float(np.float32(beta))}
        if is_float(kind.dtype) and choices.one_in(3):
            del attributes[choices.pick(["alpha", "beta"])]
    return Case(op, kind.opset, attributes, (np.array(size, kind.input_dtype(0)),))


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    return (np.array(_size(choices), dtype_or(node.input(0), INT64)),)


def _traits(case: Case) -> Traits:
    size = case.given(0)
    return {
        "mode": "periodic" if case.attributes.get("periodic", 1) else "symmetric",
        "long_axis": size.item() > 2**24,
        "coefficients": "given" if {"alpha", "beta"} <= case.attributes.keys() else "default",
    }


def _with_size(*sizes: object) -> Defect:
    return lambda choices, case: case.with_input(0, np.array(choices.pick(sizes), case.given(0).dtype))


def _misplaced_alpha(choices: Choices, case: Case) -> Case | None:
    return None if case.op == "HammingWindow" and case.opset >= 29 else case.with_attributes(alpha=0.5)


def _window(op: str, effort: float) -> Operator:
    return Operator(
        REFERENCES[op],
        effort=effort,
        figure=lambda case: Curves(),
        benchmark=benchmark(op),
        valid=lambda choices, kind: _of_size(op, _size(choices), choices, kind),
        long=partial(_of_size, op, _LONG_SIZE),
        long_count=24,
        inputs_for=_inputs_for,
        traits=_traits,
        shape_inputs=(0,),
        rounds=True,
        modes=lambda version, dtype: ("periodic", "symmetric"),
        defects={
            "non-contiguous input": None,
            "negative size": _with_size(-1, -8, -(2**31)),
            "size of several elements": _with_size([4, 4], []),
            "flag other than 0 or 1": with_attribute("periodic", 2, -1, 2**32),
            "output dtype outside the schema": with_attribute(
                "output_datatype", TensorProto.BOOL, TensorProto.COMPLEX64, TensorProto.UNDEFINED, 1000
            ),
            "coefficient that the version lacks": _misplaced_alpha,
        },
    )


WINDOWS = (_window("HannWindow", 1), _window("HammingWindow", 1.25), _window("BlackmanWindow", 1))
