"""Finds our operators in a model, with what the model fixes of their inputs."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx
from onnx import GraphProto, ModelProto, NodeProto

from ..core.case_folder import read_model
from ..core.errors import SetupError
from ..core.onnx_form import attribute_value, domain_of, onnx_opset
from ..operators.model_node import ModelNode
from ..operators.registry import find
from .model_functions import inlined, subgraphs
from .model_tensors import with_tensors
from .model_values import GraphValues


def find_nodes(
    paths: Sequence[Path], ops: Sequence[str], others: Counter[str] | None = None
) -> list[ModelNode]:
    """One for each set of identical nodes. The nodes of every other operator are counted in `others`."""
    nodes: dict[object, ModelNode] = {}
    uses: Counter[str] = Counter()
    for path in paths:
        model, prefix, before = _prepared(path), f"{path.name}: " if len(paths) > 1 else "", uses.total()
        opset = next((entry.version for entry in model.opset_import if not domain_of(entry)), 0)
        for name, proto, values in _walk(model.graph, GraphValues(model.graph, path, opset), prefix):
            operator = find(proto.op_type, domain_of(proto))
            if operator and operator.name in ops:
                node = _model_node(model, proto, values)
                # Results tell nodes apart by name, and models do not always.
                uses[name] += 1
                unique = name if uses[name] == 1 else f"{name} ({uses[name]})"
                nodes.setdefault(_identity(node), node).names.append(unique)
            elif others is not None:
                others[operator.name if operator else _full_name(proto)] += 1
        if uses.total() == before:
            raise SetupError(f"{path} has none of these operators: {', '.join(ops)}. Others need --op")
    return list(nodes.values())


def _full_name(node: NodeProto) -> str:
    return ".".join(filter(None, [domain_of(node), node.op_type]))


def _model_node(model: ModelProto, proto: NodeProto, values: GraphValues) -> ModelNode:
    domain, outputs = domain_of(proto), tuple(map(bool, proto.output))
    dense = [one for one in with_tensors(proto, values.model).attribute if one.type != one.SPARSE_TENSOR]
    attributes, is_sparse = (
        {one.name: attribute_value(one) for one in dense},
        len(dense) < len(proto.attribute),
    )
    inputs = tuple(values.known(name) if name else None for name in proto.input)
    opset = onnx_opset(model, domain)
    return ModelNode(proto.op_type, opset, attributes, inputs, outputs, domain, is_sparse=is_sparse)


def _identity(node: ModelNode) -> object:
    fixed = node.case(tuple(known.constant if known else None for known in node.inputs))
    return fixed.id, node.is_sparse, tuple(known and (known.dtype, known.shape) for known in node.inputs)


def _prepared(path: Path) -> ModelProto:
    """With shapes inferred, and functions inlined so that each call's attributes and constants count."""
    model = inlined(read_model(path), path)
    # Inference only adds to what is known, and stops at operators from other domains.
    with contextlib.suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    return model


def _walk(
    graph: GraphProto, values: GraphValues, prefix: str
) -> Iterator[tuple[str, NodeProto, GraphValues]]:
    """Every node, with its name and the values that it can read."""
    for index, node in enumerate(graph.node):
        name = prefix + (node.name or f"{node.op_type}#{index}")
        yield name, node, values
        for attribute in node.attribute:
            for body in subgraphs(attribute):
                inner = GraphValues(body, values.model, values.opset, values)
                yield from _walk(body, inner, f"{name}/{attribute.name}/")
        values.follow(node)
