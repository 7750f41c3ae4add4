"""What one node of a model gives, as far as that follows from what is known of its inputs."""

import math
import warnings
from collections.abc import Mapping

import numpy as np
import onnx
from onnx import NodeProto, defs, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from ..core.case import Array
from ..core.dtypes import BY_CODE, CODES
from ..core.onnx_form import declared_shape
from ..operators.model_node import KnownInput

MOST_FOLDED = 1 << 14
"""Elements of any input or output of a node that is computed."""


def declared(value: onnx.ValueInfoProto) -> KnownInput:
    return KnownInput(BY_CODE.get(value.type.tensor_type.elem_type), declared_shape(value))


def is_small(known: KnownInput) -> bool:
    if known.shape is None or None in known.shape:
        return False
    return math.prod(length or 1 for length in known.shape) <= MOST_FOLDED


def schema_of(node: NodeProto, opset: int) -> defs.OpSchema | None:
    """None for a node that cannot be worked out alone."""
    if any(attribute.HasField("g") or attribute.graphs for attribute in node.attribute):
        return None
    return defs.get_schema(node.op_type, opset) if defs.has(node.op_type, opset) else None


def is_foldable(schema: defs.OpSchema) -> bool:
    """Every random operator has a seed. A window that slides can take any time, even on small tensors."""
    return not {"seed", "strides"} & schema.attributes.keys()


def inferred(
    schema: defs.OpSchema, node: NodeProto, opset: int, inputs: Mapping[str, KnownInput]
) -> dict[str, KnownInput]:
    """The outputs' dtypes and shapes, by name. Empty where onnx cannot tell."""
    types = {
        name: helper.make_tensor_type_proto(CODES[known.dtype], known.shape)
        for name, known in inputs.items()
        if known.dtype is not None
    }
    if len(types) < len(inputs):
        return {}
    data = {n: numpy_helper.from_array(k.constant, n) for n, k in inputs.items() if k.constant is not None}
    try:
        found = onnx.shape_inference.infer_node_outputs(
            schema, node, types, data, opset_imports=[helper.make_opsetid("", opset)]
        )
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError, RuntimeError):
        return {}
    return {name: declared(helper.make_value_info(name, kind)) for name, kind in found.items() if name}


def computed(
    node: NodeProto, opset: int, inputs: Mapping[str, Array], outputs: Mapping[str, KnownInput]
) -> dict[str, Array]:
    """By name. `outputs` are the inferred ones, so nothing large is begun. Empty if it cannot be done."""
    names = list(filter(None, node.output))
    if not all(name in outputs and is_small(outputs[name]) for name in names):
        return {}
    graph = helper.make_graph(
        [node],
        "folded",
        [helper.make_tensor_value_info(name, CODES[one.dtype], one.shape) for name, one in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in names],
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            results = ReferenceEvaluator(graph, opsets={"": opset}).run(None, dict(inputs))
    except Exception:  # The evaluator raises whatever NumPy does for an invalid node.
        return {}
    arrays = {name: np.asarray(result) for name, result in zip(names, results, strict=True)}
    fits = all((one.dtype, one.shape) == (outputs[n].dtype, outputs[n].shape) for n, one in arrays.items())
    return arrays if fits else {}
