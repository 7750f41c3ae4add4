"""A node, checked against the ONNX schema of its opset."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from onnx import AttributeProto, NodeProto, TensorProto, defs, helper

from .errors import InvalidInput, Unsupported


class InputSpec(NamedTuple):
    """What is known of an input without its data. A claim may not know the shape, or some of its lengths."""

    shape: tuple[Any, ...] | None
    dtype: int


InputSpecs = Sequence[InputSpec | None]


def dtype_name(dtype: int) -> str:
    if dtype not in TensorProto.DataType.values():
        return f"type {dtype}"
    name: str = TensorProto.DataType.Name(dtype).lower()
    return {"float": "float32", "double": "float64"}.get(name, name)


@dataclass(frozen=True)
class _Parameter:
    name: str
    type_variable: str
    dtypes: frozenset[int]


@dataclass(frozen=True)
class _Schema:
    """A copy of what we use of an OpSchema, whose accessors are slow."""

    version: int
    inputs: tuple[_Parameter, ...]
    required_inputs: int
    is_variadic: bool
    output: _Parameter
    attribute_types: dict[str, int]
    required_attributes: tuple[str, ...]
    defaults: dict[str, Any]


@cache
def _schema(op: str, opset: int) -> _Schema:
    def parameter(formal: Any) -> _Parameter:
        names = (text[len("tensor(") : -1].upper() for text in formal.types if text.startswith("tensor("))
        return _Parameter(formal.name, formal.type_str, frozenset(map(TensorProto.DataType.Value, names)))

    schema: Any = defs.get_schema(op, opset, "")
    attributes = schema.attributes.items()
    return _Schema(
        schema.since_version,
        tuple(map(parameter, schema.inputs)),
        schema.min_input,
        schema.max_input > len(schema.inputs),
        parameter(schema.outputs[0]),
        {name: int(attribute.type) for name, attribute in attributes},
        tuple(name for name, attribute in attributes if attribute.required),
        {
            name: helper.get_attribute_value(attribute.default_value)
            for name, attribute in attributes
            if attribute.default_value.type
        },
    )


class Node:
    """Raises for whatever the schema alone rules out."""

    def __init__(self, proto: NodeProto, opset: int, known_versions: Sequence[int]) -> None:
        self.op = proto.op_type
        self.opset = opset
        if not hasattr(opset, "__index__"):
            raise self.invalid(f"opset must be an integer, not {opset!r}")
        if opset < known_versions[0]:
            raise self.invalid(f"opset must be {known_versions[0]} or later, not {opset}")
        if opset > (newest := defs.onnx_opset_version()):
            raise self.unsupported(f"opset {opset} is beyond the installed onnx, whose newest is {newest}")
        self._schema = _schema(self.op, opset)
        self.version = self._schema.version
        if self.version not in known_versions:
            raise self.unsupported(
                f"version {self.version} is newer than {known_versions[-1]}, the last known"
            )
        formal = self._schema.inputs
        self._inputs = formal + formal[-1:] * (len(proto.input) - len(formal)) * self._schema.is_variadic
        self.input_names = [parameter.name for parameter in self._inputs]
        self._check_arity([bool(name) for name in proto.input])
        if len(proto.output) != 1:
            raise self.invalid(f"expected 1 output, not {len(proto.output)}")
        self.given = self._given_attributes(proto)
        self.attributes = self._schema.defaults | self.given

    def invalid(self, message: str) -> InvalidInput:
        return InvalidInput(f"{self.op}: {message}")

    def unsupported(self, message: str) -> Unsupported:
        return Unsupported(f"{self.op}: {message}")

    def flag(self, name: str) -> bool:
        value = self.attributes[name]
        if value not in (0, 1):
            raise self.invalid(f"{name} must be 0 or 1, not {value}")
        return bool(value)

    def choice(self, name: str, choices: Sequence[str]) -> str:
        value: str = self.attributes[name].decode(errors="replace")
        if value not in choices:
            raise self.invalid(
                f"{name} must be one of {', '.join(choices)} at opset {self.opset}, not {value!r}"
            )
        return value

    def check_input_count(self, count: int) -> None:
        if count > len(self.input_names):
            expected = ", ".join(self.input_names)
            raise self.invalid(f"got {count} inputs, but opset {self.opset} has only {expected}")

    def check_inputs(self, operands: InputSpecs) -> None:
        self._check_arity([operand is not None for operand in operands])
        first_of: dict[str, tuple[str, int]] = {}
        for parameter, operand in zip(self._inputs, operands, strict=False):
            if operand is None:
                continue
            name, dtype = first_of.setdefault(parameter.type_variable, (parameter.name, operand.dtype))
            if operand.dtype != dtype:
                expected, got = dtype_name(dtype), dtype_name(operand.dtype)
                raise self.invalid(f"{parameter.name} must be {expected} like {name}, not {got}")
            self._check_dtype(parameter.name, operand.dtype, parameter.dtypes)

    def check_output_dtype(self, attribute: str, dtype: int) -> None:
        self._check_dtype(attribute, dtype, self._schema.output.dtypes)

    def _check_dtype(self, name: str, dtype: int, allowed: Collection[int]) -> None:
        if dtype not in allowed:
            expected = ", ".join(sorted(map(dtype_name, allowed)))
            raise self.invalid(
                f"{name} cannot be {dtype_name(dtype)} at opset {self.opset}: expected {expected}"
            )

    def _check_arity(self, present: Sequence[bool]) -> None:
        self.check_input_count(len(present))
        for position in range(self._schema.required_inputs):
            if position >= len(present) or not present[position]:
                raise self.invalid(f"input {self.input_names[position]} is required")

    def _given_attributes(self, proto: NodeProto) -> dict[str, Any]:
        types, given = self._schema.attribute_types, {}
        for attribute in proto.attribute:
            name = attribute.name
            if name not in types:
                expected = ", ".join(sorted(types))
                raise self.invalid(f"opset {self.opset} has no attribute {name!r}: expected {expected}")
            if name in given or attribute.ref_attr_name:
                raise self.invalid(f"attribute {name} must be given once, and by value")
            if attribute.type != types[name]:
                expected, got = map(AttributeProto.AttributeType.Name, (types[name], attribute.type))
                raise self.invalid(f"attribute {name} must have type {expected}, not {got}")
            given[name] = helper.get_attribute_value(attribute)
        for name in self._schema.required_attributes:
            if name not in given:
                raise self.invalid(f"attribute {name} is required")
        return given
