"""HannWindow, HammingWindow and BlackmanWindow."""

from functools import partial

import numpy as np
from onnx import TensorProto

from ....core.case import Attribute, Case
from ....core.dtypes import CODES, is_float
from ....core.predicates import Traits
from ...choices import Choices
from ...common import COMMON_DEFECTS, FLOAT32, INT64, port_dtype, too_early, with_attribute
from ...record import CaseKind, Defect, Inputs, ModelNode, Operator

# Integer outputs get only the pairs that keep every value between 0 and 127.
_COEFFICIENTS = ((0.5, 0.5), (60.0, 40.0), (0.75, -0.25), (7.3, 2.9), (1.0, 0.0))
_FLOAT_COEFFICIENTS = (*_COEFFICIENTS, (0.0, 1.0), (-3.0, 1000.0), (1e-3, 2e-3))
_LONG_SIZES = (2**17 + 1, 2**20 + 3, 2**24 + 3)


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
    return Case(op, kind.opset, attributes, (np.array(size, kind.input_dtypes["size_dtype"]),))


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    return (np.array(_size(choices), port_dtype(node.port(0), INT64)),)


def _traits(case: Case) -> Traits:
    size = case.given(0)
    return {
        "mode": "periodic" if case.attributes.get("periodic", 1) else "symmetric",
        "size_dtype": size.dtype.name,
        "long_axis": size.item() > 2**24,
        "coefficients": "given" if {"alpha", "beta"} <= case.attributes.keys() else "default",
    }


def _with_size(*sizes: object) -> Defect:
    return lambda choices, case: case.with_input(0, np.array(choices.pick(sizes), case.given(0).dtype))


def _misplaced_alpha(choices: Choices, case: Case) -> Case | None:
    return None if case.op == "HammingWindow" and case.opset >= 29 else case.with_attributes(alpha=0.5)


def _window(op: str, weight: int) -> Operator:
    of_size = partial(_of_size, op)
    return Operator(
        name=op,
        weight=weight,
        valid=lambda choices, kind: of_size(_size(choices), choices, kind),
        long=lambda choices, kind: of_size(choices.pick(_LONG_SIZES), choices, kind),
        long_count=6,
        inputs_for=_inputs_for,
        traits=_traits,
        resized=lambda case: case.with_input(0, np.full_like(case.given(0), case.given(0).item() + 3)),
        shape_inputs=(0,),
        capture="never",
        rounds=True,
        modes=lambda version: ("periodic", "symmetric"),
        dtype_roles={"size_dtype": 0},
        defects={
            **COMMON_DEFECTS,
            "opset before the operator": too_early,
            "negative size": _with_size(-1, -8, -(2**31)),
            "size of several elements": _with_size([4, 4], []),
            "flag other than 0 or 1": with_attribute("periodic", 2, -1, 2**32),
            "output dtype outside the schema": with_attribute(
                "output_datatype", TensorProto.BOOL, TensorProto.COMPLEX64, TensorProto.UNDEFINED, 1000
            ),
            "coefficient that the version lacks": _misplaced_alpha,
        },
    )


OPERATORS = (_window("HannWindow", 4), _window("HammingWindow", 5), _window("BlackmanWindow", 4))
