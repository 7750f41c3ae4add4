"""Cast and CastLike."""

import numpy as np
from onnx import TensorProto

from ....core.case import Case
from ....core.dtypes import BY_CODE, CODES, STRING, DType, is_float, is_integer, value_bits
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.cast.formats import E8M0
from ....references.precision import precision_of
from ...attributes import attribute_of, with_some
from ...choices import Choices
from ...defects import signature_of, with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Defect, Operator
from ...tensors import FLOAT32, cast, counting, has_nan
from .landmarks import barely_overflows, convertible

_BOOL: DType = np.dtype(bool)
_USUAL_SOURCES = {"float32": 10, "float16": 4, "float64": 4, "int64": 3, "bfloat16": 2, "int32": 2}
_MOST_STRINGS = 100


def _pair(choices: Choices, kind: CaseKind) -> tuple[DType, DType]:
    """Wider than the usual draw, which mostly casts int64 to an everyday type."""
    source, target, allowed = kind.input_dtype(0), kind.dtype, kind.signature.inputs[0].dtypes
    if choices.plain:
        return source, target
    if choices.rarely(2):
        targets = kind.signature.outputs[0].dtypes
        target = choices.weighted(*((dtype, _weight_as_target(dtype)) for dtype in targets))
    sources = [(dtype, _USUAL_SOURCES.get(dtype.name, 1)) for dtype in allowed if dtype != STRING]
    source = STRING if STRING in allowed and choices.rarely(20) else choices.weighted(*sources)
    return FLOAT32 if {source, target} == {STRING, _BOOL} else source, target


def _weight_as_target(dtype: DType) -> int:
    """By how many rules a cast to it has."""
    return (
        12 if dtype == E8M0 else 3 if dtype.name.startswith("float8") else 2 if value_bits(dtype) < 8 else 1
    )


def _valid(choices: Choices, kind: CaseKind) -> Case:
    source, target = _pair(choices, kind)
    shape = (
        choices.shape(choices.rank(), _MOST_STRINGS) if STRING in (source, target) else choices.usual_shape()
    )
    x = convertible(choices, source, target, shape)
    if len(kind.signature.inputs) == 1:
        case = kind.case(x, to=CODES[target])
    else:
        case = kind.case(x, counting(target, choices.pick([(), (1,), (0,), (2, 3)])))
    # They must change nothing for other types.
    if target.name.startswith("float8") or choices.rarely(8):
        case = with_some(choices, case, saturate=[0, 0, 1])
    if target == E8M0 or choices.rarely(8):
        case = with_some(choices, case, round_mode=["up", "down", "down", "nearest", "nearest"])
    return case


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    x, *like = (known for known in node.inputs if known)
    target = fitting_dtype(node, 1) if like else BY_CODE.get(attribute_of(node, "to"), FLOAT32)
    data = convertible(choices, fitting_dtype(node, 0), target, fitting_shape(choices, x, 2, choices.room()))
    return data, *(counting(target, fitting_shape(choices, known, 0, 1)) for known in like)


def _traits(case: Case) -> Traits:
    x = case.given(0)
    target = BY_CODE[attribute_of(case, "to")] if len(case.inputs) == 1 else case.given(1).dtype
    values = cast(x, np.dtype(np.float64))
    with np.errstate(invalid="ignore"):
        sizes, fractions = np.abs(values[np.isfinite(values)]), values % 1
    precision = precision_of(target) if is_float(target) else None
    return {
        "unsaturated": attribute_of(case, "saturate") == 0,
        "round_mode": attribute_of(case, "round_mode") if target == E8M0 else "",
        "nan_data": has_nan(values),
        "infinite_data": bool(np.isinf(values).any()),
        "negative_zero": bool((np.signbit(values) & (values == 0)).any()),
        "overflows": bool(precision and (sizes > precision.largest).any()),
        "barely_overflows": barely_overflows(sizes, target),
        "underflows": bool(precision and ((sizes > 0) & (sizes < precision.smallest_normal)).any()),
        "halves": is_integer(target) and bool((fractions == 0.5).any()),
        "huge_integers": is_integer(x.dtype) and bool((sizes > 2**24).any()),
    }


def if_present(name: str, *values: int | str) -> Defect:
    """A wrong value of an attribute, in the versions that have it."""
    spoil = with_attribute(name, *values)
    return lambda choices, case: spoil(choices, case) if name in signature_of(case).attribute_types else None


def _cast(op: str, effort: float, **defects: Defect) -> Operator:
    return Operator(
        REFERENCES[op],
        valid=_valid,
        effort=effort,
        inputs_for=_inputs_for,
        traits=_traits,
        defects={
            "flag other than 0 or 1": if_present("saturate", 2, -1),
            "unknown round mode": if_present("round_mode", "even", "UP"),
            **defects,
        },
    )


_BAD_TARGETS = {
    "output dtype outside the schema": with_attribute(
        "to", TensorProto.COMPLEX64, TensorProto.UNDEFINED, 1000
    )
}
CASTS = (_cast("Cast", 2, **_BAD_TARGETS), _cast("CastLike", 1))
