"""Replaces each call of a model's own functions by the nodes that it stands for."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path

import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, inliner

from ..core.errors import SetupError
from ..core.onnx_form import domain_of

_Key = tuple[str, str, str]
"""A function's domain, name and overload."""


def subgraphs(attribute: AttributeProto) -> list[GraphProto]:
    return [attribute.g] if attribute.HasField("g") else list(attribute.graphs)


def inlined(model: ModelProto, path: Path) -> ModelProto:
    if not model.functions:
        return model
    _share_opsets(model)
    try:
        binder = _Binder(model.functions)
        binder.bind(model.graph.node, {}, ())
        del model.functions[:]
        model.functions.extend(binder.copies.values())
        return inliner.inline_local_functions(model, convert_version=True)
    except (RuntimeError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise SetupError(f"{path} is damaged: its functions cannot be inlined: {error}") from error


def _share_opsets(model: ModelProto) -> None:
    """The inliner converts between ONNX's opsets, and skips a function that differs in another domain."""
    versions = {domain_of(entry): entry.version for entry in model.opset_import}
    for entry in [entry for function in model.functions for entry in function.opset_import]:
        domain = domain_of(entry)
        if domain not in versions:
            versions[domain] = entry.version
            model.opset_import.append(entry)
        elif domain:
            entry.version = versions[domain]


class _Binder:
    """Gives each call a copy of its function with the attributes filled in. The inliner drops defaults."""

    def __init__(self, functions: Iterable[FunctionProto]) -> None:
        self._functions = {(one.domain, one.name, one.overload): one for one in functions}
        self.copies: dict[tuple[_Key, tuple[bytes, ...]], FunctionProto] = {}

    def bind(
        self, nodes: Iterable[NodeProto], arguments: Mapping[str, AttributeProto], callers: tuple[_Key, ...]
    ) -> None:
        for node in nodes:
            for attribute in list(node.attribute):
                if not attribute.ref_attr_name:
                    for body in subgraphs(attribute):
                        self.bind(body.node, arguments, callers)
                elif attribute.ref_attr_name in arguments:
                    name = attribute.name
                    attribute.CopyFrom(arguments[attribute.ref_attr_name])
                    attribute.name = name
                else:
                    node.attribute.remove(attribute)
            if (key := (node.domain, node.op_type, node.overload)) in self._functions:
                node.overload = self._copy_for(node, key, callers).overload
                del node.attribute[:]

    def _copy_for(self, call: NodeProto, key: _Key, callers: tuple[_Key, ...]) -> FunctionProto:
        if key in callers:
            raise RuntimeError(f"{call.op_type} calls itself")
        use = key, tuple(attribute.SerializeToString() for attribute in call.attribute)
        if use not in self.copies:
            function = self.copies[use] = deepcopy(self._functions[key])
            function.overload = str(len(self.copies))
            for index, node in enumerate(function.node):
                node.name = f"{function.name}/{node.name or f'{node.op_type}#{index}'}"
            arguments = {one.name: one for one in (*function.attribute_proto, *call.attribute)}
            self.bind(function.node, arguments, (*callers, key))
        return self.copies[use]
