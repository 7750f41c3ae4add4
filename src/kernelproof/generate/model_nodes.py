"""Finds our operators in a model, with what the model fixes of their inputs."""

import contextlib
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, inliner, numpy_helper

from ..core.case_folder import read_model
from ..core.dtypes import BY_CODE
from ..core.errors import SetupError
from ..core.onnx_form import (
    attribute_value,
    constant_value,
    declared_shape,
    domain_of,
    is_constant,
    onnx_opset,
)
from ..operators.model_node import KnownInput, ModelNode
from ..operators.registry import find


def find_nodes(paths: Sequence[Path], ops: Sequence[str]) -> list[ModelNode]:
    """One for each set of identical nodes."""
    nodes: dict[object, ModelNode] = {}
    for path in paths:
        model, prefix = _prepared(path), f"{path.name}: " if len(paths) > 1 else ""
        found = list(_walk(model.graph, ops, {}, prefix))
        if not found:
            raise SetupError(f"{path} has none of these operators: {', '.join(ops)}. Others need --op")
        for name, proto, inputs in found:
            domain, outputs = domain_of(proto), tuple(map(bool, proto.output))
            attributes = {attribute.name: attribute_value(attribute) for attribute in proto.attribute}
            node = ModelNode(proto.op_type, onnx_opset(model, domain), attributes, inputs, outputs, domain)
            nodes.setdefault(_identity(node), node).names.append(name)
    return list(nodes.values())


def _identity(node: ModelNode) -> object:
    fixed = node.case(tuple(known.constant if known else None for known in node.inputs))
    return fixed.id, tuple(known and (known.dtype, known.shape) for known in node.inputs)


def _prepared(path: Path) -> ModelProto:
    """With shapes inferred, and functions inlined so that each call's attributes and constants count."""
    model = read_model(path)
    if model.functions:
        declared = {entry.domain for entry in model.opset_import}
        for entry in [entry for function in model.functions for entry in function.opset_import]:
            if entry.domain not in declared:
                declared.add(entry.domain)
                model.opset_import.append(entry)
        for function in model.functions:
            for index, node in enumerate(function.node):
                node.name = f"{function.name}/{node.name or f'{node.op_type}#{index}'}"
        try:
            model = inliner.inline_local_functions(model, convert_version=True)
        except (RuntimeError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            raise SetupError(f"{path} is damaged: its functions cannot be inlined: {error}") from error
    # Inference only adds to what is known, and stops at operators from other domains.
    with contextlib.suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    return model


def _declared(value: ValueInfoProto) -> KnownInput:
    return KnownInput(BY_CODE.get(value.type.tensor_type.elem_type), declared_shape(value))


def _stored(tensor: TensorProto) -> KnownInput:
    """A weight in another file is treated as unknown data of a known shape."""
    external = tensor.data_location == TensorProto.EXTERNAL
    try:
        constant = None if external else numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError) as error:
        raise SetupError(
            f"the model is damaged: the tensor {tensor.name!r} cannot be read: {error}"
        ) from error
    return KnownInput(BY_CODE.get(tensor.data_type), tuple(tensor.dims), constant)


def _constant(node: NodeProto) -> KnownInput | TensorProto | None:
    if node.attribute and node.attribute[0].name == "value":
        tensor: TensorProto = node.attribute[0].t
        return tensor
    array = constant_value(node)
    return None if array is None else KnownInput(array.dtype, array.shape, array)


def _walk(
    graph: GraphProto, ops: Sequence[str], outer: Mapping[str, KnownInput | TensorProto], prefix: str
) -> Iterator[tuple[str, NodeProto, tuple[KnownInput | None, ...]]]:
    # Stored tensors are decoded only if one of our nodes reads them.
    own: dict[str, KnownInput | TensorProto] = {
        v.name: _declared(v) for v in (*graph.output, *graph.value_info, *graph.input)
    }
    own |= {tensor.name: tensor for tensor in graph.initializer}
    known = ChainMap(own, dict(outer))
    for index, node in enumerate(graph.node):
        name = prefix + (node.name or f"{node.op_type}#{index}")
        if (operator := find(node.op_type, domain_of(node))) and operator.name in ops:
            found = (known.get(source, KnownInput()) if source else None for source in node.input)
            yield name, node, tuple(_stored(one) if isinstance(one, TensorProto) else one for one in found)
        if operator and operator.passes_on and node.output and node.input and node.input[0] in known:
            own[node.output[0]] = known[node.input[0]]
        elif is_constant(node) and node.output and (value := _constant(node)) is not None:
            own[node.output[0]] = value
        for attribute in node.attribute:
            for body in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from _walk(body, ops, known, f"{name}/{attribute.name}/")
