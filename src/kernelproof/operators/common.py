"""Defects that any operator can have, and other parts that the records share."""

from dataclasses import replace
from functools import partial

import numpy as np
from onnx.defs import OpSchema

from ..core import schema
from ..core.case import Array, Attribute, Case, Flaw
from ..core.dtypes import BY_NAME, DType
from ..references import output_spec
from .choices import Choices
from .record import Defect, Port
from .tensors import Shape, cast

INT64: DType = np.dtype(np.int64)
FLOAT32: DType = np.dtype(np.float32)
_STRANGERS = [BY_NAME[name] for name in ("float32", "int32", "uint8", "bool", "bfloat16", "float8_e4m3fn")]


def int64(values: object) -> Array:
    return np.array(values, INT64)


def port_shape(choices: Choices, port: Port, rank: int, room: int) -> Shape:
    """The port's known dimensions, and drawn ones for the rest. `rank` serves if its own is unknown."""
    known = (None,) * rank if port.shape is None else port.shape
    for length in known:
        room //= max(1, length or 1)
    drawn = iter(choices.shape(known.count(None), max(room, 6)))
    return tuple(next(drawn) if length is None else length for length in known)


def port_dtype(port: Port | None, default: DType) -> DType:
    return default if port is None or port.dtype is None else port.dtype


def with_attribute(name: str, *values: Attribute) -> Defect:
    return lambda choices, case: case.with_attributes(**{name: choices.pick(values)})


def _extra_input(choices: Choices, case: Case) -> Case:
    return case.with_input(len(schema.input_names(case.op, case.opset)), int64([0]))


def _missing_input(choices: Choices, case: Case) -> Case:
    found = schema.schema(case.op, case.opset)
    assert found is not None
    return replace(case, inputs=case.inputs[: found.min_input - 1])


def _wrong_dtype(choices: Choices, case: Case) -> Case | None:
    index = choices.pick([index for index, array in enumerate(case.inputs) if array is not None])
    allowed = schema.dtypes(case.op, schema.version_of(case.op, case.opset), index)
    strangers = [dtype for dtype in _STRANGERS if dtype not in allowed]
    if not strangers or case.given(index).dtype.kind == "c":
        return None
    return case.with_input(index, cast(cast(case.given(index), FLOAT32), choices.pick(strangers)))


def _wrong_attribute_type(choices: Choices, case: Case) -> Case:
    found = schema.schema(case.op, case.opset)
    assert found is not None
    name = choices.pick(sorted(found.attributes))
    is_text = found.attributes[name].type == OpSchema.AttrType.STRING
    return case.with_attributes(**{name: 1 if is_text else "one"})


def too_early(choices: Choices, case: Case) -> Case:
    return replace(case, opset=schema.versions(case.op)[0] - 1)


def _flawed(flaw: Flaw, choices: Choices, case: Case) -> Case | None:
    shape, _ = output_spec(case.op, case.opset, case.attributes, case.inputs)
    # A single element has no stride, and an empty tensor overlaps nothing.
    if np.prod(shape) < 2 or case.given(0).size < (2 if flaw == "strided_input" else 1):
        return None
    return case.with_placement(flaw=flaw, host_inputs=())


COMMON_DEFECTS: dict[str, Defect] = {
    "extra input": _extra_input,
    "missing input": _missing_input,
    "wrong input dtype": _wrong_dtype,
    "wrong attribute type": _wrong_attribute_type,
    "unknown attribute": with_attribute("stride", 1),
    "non-contiguous out": partial(_flawed, "strided_out"),
    "out of the wrong shape": partial(_flawed, "out_shape"),
    "out of the wrong dtype": partial(_flawed, "out_dtype"),
    "out overlapping an input": partial(_flawed, "out_overlap"),
}
STRIDED_INPUT: dict[str, Defect] = {"non-contiguous input": partial(_flawed, "strided_input")}
