"""A case as a one-node ONNX model."""

from collections.abc import Mapping

import numpy as np
from onnx import (
    AttributeProto,
    ModelProto,
    NodeProto,
    OperatorSetIdProto,
    TensorProto,
    ValueInfoProto,
    helper,
    numpy_helper,
)

from .case import Array, Attribute, Call, Case
from .dtypes import CODES
from .errors import SetupError

ONNX_DOMAINS = ("", "ai.onnx")
_OPSET_BESIDE_ANOTHER_DOMAIN = 17
"""Runtimes expect every model to import ONNX's own domain."""


def domain_of(proto: NodeProto | OperatorSetIdProto) -> str:
    return "" if proto.domain in ONNX_DOMAINS else proto.domain


def feeds(case: Case) -> dict[str, Array]:
    return _inputs(case, constant=False)


def _inputs(case: Case, constant: bool) -> dict[str, Array]:
    return {
        case.input_names[position]: array
        for position, array in enumerate(case.inputs)
        if array is not None and (position in case.placement.constant_inputs) == constant
    }


def _declared(case: Case, name: str, array: Array) -> ValueInfoProto:
    symbols = [f"{name}_axis_{axis}" for axis in range(array.ndim)]
    return helper.make_tensor_value_info(
        name, CODES[array.dtype], symbols if case.placement.symbolic else array.shape
    )


def to_model(call: Call) -> ModelProto:
    case = call.case
    inputs = [_declared(case, *item) for item in feeds(case).items()]
    constants = [numpy_helper.from_array(array, name) for name, array in _inputs(case, constant=True).items()]
    # Unknown dimensions: the model must not give the answer's shape away.
    outputs = [
        helper.make_tensor_value_info(name, CODES[spec.dtype], [None] * len(spec.shape))
        for name, spec in zip(filter(None, case.output_names), call.outputs, strict=True)
    ]
    versions = {"": _OPSET_BESIDE_ANOTHER_DOMAIN, case.domain: case.opset}
    opsets = [helper.make_opsetid(*entry) for entry in versions.items()]
    return helper.make_model(
        helper.make_graph([case.node()], case.op, inputs, outputs, constants),
        opset_imports=opsets,
        # From IR version 4, initialisers need not be inputs, and runtimes stop warning about age.
        ir_version=max(4, helper.find_min_ir_version_for(opsets, ignore_unknown=True)),
        producer_name="kernelproof",
    )


def attribute_value(attribute: AttributeProto) -> Attribute:
    match attribute.type:
        case AttributeProto.TENSOR:
            return numpy_helper.to_array(attribute.t)
        case AttributeProto.STRING:
            return attribute.s.decode(errors="replace")
        case AttributeProto.STRINGS:
            return [text.decode(errors="replace") for text in attribute.strings]
        case AttributeProto.INT | AttributeProto.FLOAT | AttributeProto.INTS | AttributeProto.FLOATS:
            value: Attribute = helper.get_attribute_value(attribute)
            return value
    kind = AttributeProto.AttributeType.Name(attribute.type)
    raise SetupError(f"attribute {attribute.name!r} has the type {kind}, which none of the operators takes")


def is_constant(node: NodeProto) -> bool:
    return node.op_type == "Constant" and not domain_of(node)


def constant_value(node: NodeProto) -> Array | None:
    """What a `Constant` node gives. None for strings, sparse values and data in other files."""
    for attribute in node.attribute:
        if attribute.name == "value" and attribute.t.data_location != TensorProto.EXTERNAL:
            return numpy_helper.to_array(attribute.t)
        if attribute.name in ("value_int", "value_ints", "value_float", "value_floats"):
            return np.array(attribute_value(attribute), np.int64 if "int" in attribute.name else np.float32)
    return None


def declared_shape(value: ValueInfoProto) -> tuple[int | None, ...] | None:
    tensor = value.type.tensor_type
    dims = (
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else None
        for dim in tensor.shape.dim
    )
    return tuple(dims) if tensor.HasField("shape") else None


def from_node(node: NodeProto, opset: int, values: Mapping[str, Array]) -> Case:
    if missing := [name for name in node.input if name and name not in values]:
        raise SetupError(f"no value for the input {missing[0]!r} of {node.op_type}")
    attributes = {attribute.name: attribute_value(attribute) for attribute in node.attribute}
    inputs = tuple(values[name] if name else None for name in node.input)
    outputs = tuple(map(bool, node.output))
    return Case(node.op_type, opset, attributes, inputs, outputs=outputs, domain=domain_of(node))


def onnx_opset(model: ModelProto, domain: str = "") -> int:
    for entry in model.opset_import:
        if domain_of(entry) == domain:
            return int(entry.version)
    raise SetupError(f"the model imports no {domain or 'ONNX'} opset")
