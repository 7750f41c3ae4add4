"""One call of an operator, checked against its ONNX schema."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from onnx import TensorProto, defs, helper

from .arrays import INT64_MAX, DType, Readable, Shape
from .errors import Invalid, Undefined

NUMPY_MAX_RANK = 64


@dataclass(frozen=True)
class Schema:
    """The parts of an ONNX schema that we use, copied out because its accessors are slow."""

    op: str
    version: int
    input_names: tuple[str, ...]
    input_types: tuple[str, ...]
    """The type variable of each input. Inputs that share one must share a dtype."""
    required_inputs: int
    output_type: str
    dtypes: Mapping[str, frozenset[DType]]
    attribute_types: Mapping[str, str]
    required_attributes: frozenset[str]
    defaults: Mapping[str, Any]


@dataclass(frozen=True)
class CheckedNode:
    schema: Schema
    given: Mapping[str, Any]
    inputs: Sequence[Readable | None]

    @property
    def version(self) -> int:
        return self.schema.version

    def attribute(self, name: str) -> Any:
        value = self.given.get(name, self.schema.defaults.get(name))
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    def flag(self, name: str) -> bool:
        value = self.attribute(name)
        if value not in (0, 1):
            raise self.invalid(f"{name} must be 0 or 1, not {value}", house=True)
        return bool(value)

    def choice(self, name: str, allowed: Sequence[str], in_other_versions: Sequence[str] = ()) -> str:
        value: str = self.attribute(name)
        if value not in allowed:
            message = f"{name} must be one of {', '.join(allowed)}, not {value!r}"
            raise self.invalid(message, house=value in in_other_versions)
        return value

    def optional(self, index: int) -> Readable | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def required(self, index: int) -> Readable:
        tensor = self.optional(index)
        if tensor is None:
            raise self.invalid(f"input {self.schema.input_names[index]} is required")
        return tensor

    def invalid(self, message: str, house: bool = False) -> Invalid:
        return Invalid(f"{self.schema.op}-{self.version}: {message}", house)

    def check_output_dtype(self, dtype: DType, source: str) -> None:
        if dtype not in self.schema.dtypes[self.schema.output_type]:
            elsewhere = any(dtype in other.dtypes[other.output_type] for other in _history(self.schema.op))
            raise self.invalid(f"{source} cannot be {dtype}", house=elsewhere)

    def check_output_shape(self, shape: Shape, dtype: DType) -> None:
        if any(length < 0 for length in shape):
            raise self.invalid(f"the output shape {list(shape)} has a negative length")
        # Empty axes do not count: the strides of the others must still fit.
        if math.prod(filter(None, shape)) * dtype.itemsize > INT64_MAX:
            countable = max(math.prod(shape), *shape) <= INT64_MAX
            raise self.invalid(f"the size of the output shape {list(shape)} overflows int64", house=countable)
        if len(shape) > NUMPY_MAX_RANK:
            raise Undefined(f"{self.schema.op}: NumPy cannot hold an output of rank {len(shape)}")


def checked_node(
    schema: Schema, attributes: Mapping[str, Any], inputs: Sequence[Readable | None]
) -> CheckedNode:
    node = CheckedNode(schema, attributes, inputs)
    _check_attributes(node)
    _check_inputs(node)
    return node


@cache
def find_schema(op: str, opset: int) -> Schema:
    newest = defs.onnx_opset_version()
    if opset > newest:
        raise Undefined(f"{op}: the installed onnx knows opsets up to {newest}, not {opset}")
    history = _history(op)
    if opset < history[0].version:
        raise Invalid(f"{op} exists from opset {history[0].version}, not at {opset}")
    return [schema for schema in history if schema.version <= opset][-1]


def dtype_of(tensor_type: int) -> DType:
    return np.dtype(helper.tensor_dtype_to_np_dtype(tensor_type))


def _check_attributes(node: CheckedNode) -> None:
    schema = node.schema
    for name, value in node.given.items():
        if name not in schema.attribute_types:
            elsewhere = any(name in other.attribute_types for other in _history(schema.op))
            raise node.invalid(f"there is no attribute {name!r}", house=elsewhere)
        if not _has_type(value, schema.attribute_types[name]):
            raise node.invalid(f"attribute {name} must be of type {schema.attribute_types[name]}: {value!r}")
    for name in schema.required_attributes.difference(node.given):
        raise node.invalid(f"attribute {name} is required")


def _has_type(value: object, attribute_type: str) -> bool:
    if attribute_type == "INT":
        return isinstance(value, int | np.integer) and -INT64_MAX - 1 <= int(value) <= INT64_MAX
    if attribute_type == "INTS":
        return isinstance(value, list | tuple) and all(_has_type(item, "INT") for item in value)
    classes = {"FLOAT": (float, np.floating), "STRING": (str, bytes), "TENSOR": (np.ndarray,)}
    return isinstance(value, classes[attribute_type])


def _check_inputs(node: CheckedNode) -> None:
    schema, count = node.schema, len(node.inputs)
    if count > len(schema.input_names):
        elsewhere = any(count <= len(other.input_names) for other in _history(schema.op))
        raise node.invalid(f"takes at most {len(schema.input_names)} inputs, not {count}", house=elsewhere)
    for index in range(schema.required_inputs):
        node.required(index)
    bound: dict[str, DType] = {}
    for index, tensor in enumerate(node.inputs):
        if tensor is None:
            continue
        name, variable, dtype = schema.input_names[index], schema.input_types[index], tensor.dtype
        if bound.setdefault(variable, dtype) != dtype:
            raise node.invalid(f"input {name} must be {bound[variable]} like the data, not {dtype}")
        if dtype not in schema.dtypes[variable]:
            elsewhere = any(dtype in other.dtypes.get(variable, ()) for other in _history(schema.op))
            raise node.invalid(f"input {name} cannot be {dtype}", house=elsewhere)


@cache
def _history(op: str) -> list[Schema]:
    """Every version of an operator that the installed onnx has, oldest first."""
    history: list[Schema] = []
    opset = defs.onnx_opset_version()
    while opset > 0 and defs.has(op, opset, ""):
        history.insert(0, _copy(defs.get_schema(op, opset, "")))
        opset = history[0].version - 1
    return history


def _copy(schema: defs.OpSchema) -> Schema:
    def dtypes(types: set[str]) -> frozenset[DType]:
        names = (text.removeprefix("tensor(").removesuffix(")").upper() for text in types)
        return frozenset(dtype_of(TensorProto.DataType.Value(name)) for name in names)

    attributes = schema.attributes
    return Schema(
        op=schema.name,
        version=schema.since_version,
        input_names=tuple(formal.name for formal in schema.inputs),
        input_types=tuple(formal.type_str for formal in schema.inputs),
        required_inputs=schema.min_input,
        output_type=schema.outputs[0].type_str,
        dtypes={formal.type_str: dtypes(formal.types) for formal in (*schema.inputs, *schema.outputs)},
        attribute_types={name: str(entry.type).rpartition(".")[2] for name, entry in attributes.items()},
        required_attributes=frozenset(name for name, attribute in attributes.items() if attribute.required),
        defaults={
            name: helper.get_attribute_value(attribute.default_value)
            for name, attribute in attributes.items()
            if attribute.default_value.type
        },
    )
