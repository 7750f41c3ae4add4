"""What is known of each value of a graph before the model runs."""

import math
from collections import ChainMap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from onnx import GraphProto, NodeProto, defs

from ..core.case import Array
from ..core.dtypes import BY_CODE
from ..core.errors import SetupError
from ..core.onnx_form import attribute_value, constant_value, domain_of, is_constant
from ..operators.model_node import KnownInput
from ..operators.registry import find
from . import folding
from .model_tensors import StoredTensor, element_type, stored_array, with_tensors

_OPEN_LENGTH = -1
_PICKERS = ("Gather", "Slice")
"""They only choose among the elements of their first input, so those need not all be known."""


@dataclass(frozen=True)
class _Value:
    known: KnownInput
    stored: StoredTensor | None = None
    """It is decoded only when it is needed."""
    lengths: Array | None = None
    """For a tensor's shape that is partly known."""
    error: SetupError | None = None
    """Why a constant could not be read. That matters only if a node under test depends on it."""


_UNKNOWN = _Value(KnownInput())


class GraphValues:
    def __init__(self, graph: GraphProto, model: Path, opset: int, outer: Self | None = None) -> None:
        self.model, self.opset = model, opset
        # A subgraph may describe a value of the outer graph again, and that graph knows more of it.
        described = [v for v in (*graph.output, *graph.value_info) if not (outer and v.name in outer._values)]
        own = {v.name: _Value(folding.declared(v)) for v in (*described, *graph.input)}
        # An initializer that is also an input is that input's default, and so what the model runs with.
        own |= {tensor.name: _stored(tensor) for tensor in graph.initializer}
        own |= {tensor.values.name: _stored(tensor) for tensor in graph.sparse_initializer}
        self._values: ChainMap[str, _Value] = outer._values.new_child(own) if outer else ChainMap(own)

    def known(self, name: str) -> KnownInput:
        value = self._values.get(name, _UNKNOWN)
        if value.error is not None:
            raise value.error
        if value.stored is None:
            return value.known
        return replace(value.known, constant=stored_array(value.stored, self.model))

    def follow(self, node: NodeProto) -> None:
        """Take in the outputs of the graph's next node."""
        if not node.output:
            return
        operator, first = find(node.op_type, domain_of(node)), self._values.get(next(iter(node.input), ""))
        if operator and operator.passes_on and first:
            self._values[node.output[0]] = first
        elif is_constant(node):
            self._values[node.output[0]] = _constant_node(node)
        elif (
            node.op_type in ("Shape", "Size")
            and not domain_of(node)
            and first
            and first.known.shape is not None
        ):
            self._values[node.output[0]] = _measured(node, first.known.shape)
        elif not domain_of(node) and (schema := folding.schema_of(node, self.opset)):
            self._work_out(schema, node)

    def _work_out(self, schema: defs.OpSchema, node: NodeProto) -> None:
        inputs = {name: self._read(name) for name in node.input if name}
        if (
            node.op_type == "CastLike"
            and len(inputs) == 2
            and (like := inputs[node.input[1]].known.dtype) is not None
        ):
            inputs[node.input[1]] = _constant(np.empty(0, like))
        outputs = folding.inferred(schema, node, self.opset, {n: v.known for n, v in inputs.items()})
        for name, known in outputs.items():
            self._values[name] = _Value(_merged(known, self._values.get(name, _UNKNOWN).known))
        if not inputs or not folding.is_foldable(schema):
            return
        arrays = {n: v.known.constant for n, v in inputs.items() if v.known.constant is not None}
        lengths = self._values.get(node.input[0], _UNKNOWN).lengths if node.op_type in _PICKERS else None
        arrays |= {} if lengths is None else {node.input[0]: lengths}
        if not all(name in arrays or value.error for name, value in inputs.items()):
            return
        try:
            if error := next((value.error for value in inputs.values() if value.error), None):
                raise error
            results = folding.computed(with_tensors(node, self.model), self.opset, arrays, outputs)
        except SetupError as error:
            self._values.update({n: replace(self._values.get(n, _UNKNOWN), error=error) for n in node.output})
        else:
            self._values.update(
                {n: (_constant if lengths is None else _shape)(a) for n, a in results.items()}
            )

    def _read(self, name: str) -> _Value:
        """With its constant, only if that is small."""
        value = self._values.get(name, _UNKNOWN)
        if value.error is None and not folding.is_small(value.known):
            return _Value(replace(value.known, constant=None))
        try:
            return _Value(self.known(name))
        except SetupError as error:
            return _Value(value.known, error=error)


def _stored(tensor: StoredTensor) -> _Value:
    return _Value(KnownInput(BY_CODE.get(element_type(tensor)), tuple(tensor.dims)), tensor)


def _constant(array: Array) -> _Value:
    return _Value(KnownInput(array.dtype, array.shape, array))


def _constant_node(node: NodeProto) -> _Value:
    for attribute in node.attribute:
        if attribute.name in ("value", "sparse_value"):
            return _stored(attribute.t if attribute.name == "value" else attribute.sparse_tensor)
        if attribute.name in ("value_string", "value_strings"):
            return _constant(np.array(attribute_value(attribute), object))
    array = constant_value(node)
    return _UNKNOWN if array is None else _constant(array)


def _shape(lengths: Array) -> _Value:
    if _OPEN_LENGTH in lengths:
        return _Value(KnownInput(lengths.dtype, lengths.shape), lengths=lengths)
    return _constant(lengths)


def _measured(node: NodeProto, shape: tuple[int | None, ...]) -> _Value:
    lengths = [_OPEN_LENGTH if length is None else length for length in shape]
    if node.op_type == "Size":
        size = math.prod(lengths)
        return _shape(np.array(_OPEN_LENGTH if None in shape or size >= 2**63 else size, np.int64))
    ends = {attribute.name: attribute.i for attribute in node.attribute}
    return _shape(np.array(lengths[ends.get("start") : ends.get("end")], np.int64))


def _merged(inferred: KnownInput, declared: KnownInput) -> KnownInput:
    shape = declared.shape if inferred.shape is None else inferred.shape
    if shape is not None and declared.shape is not None and len(shape) == len(declared.shape):
        shape = tuple(other if own is None else own for own, other in zip(shape, declared.shape, strict=True))
    return KnownInput(declared.dtype if inferred.dtype is None else inferred.dtype, shape)
