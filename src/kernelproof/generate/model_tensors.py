"""Reads the tensors that a model stores: dense, sparse, or in another file."""

import math
from copy import deepcopy
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, SparseTensorProto, TensorProto, numpy_helper

from ..core.case import Array
from ..core.errors import SetupError
from ..operators.tensors import MOST_ELEMENTS

StoredTensor = TensorProto | SparseTensorProto

_MOST_EXTERNAL = 64
"""Enough for any shape or list of pads. A larger tensor in another file is a weight."""


def element_type(tensor: StoredTensor) -> int:
    return int(tensor.data_type if isinstance(tensor, TensorProto) else tensor.values.data_type)


def stored_array(tensor: StoredTensor, model: Path) -> Array | None:
    """None for a weight that is not worth reading."""
    size = math.prod(tensor.dims)
    dense = tensor if isinstance(tensor, TensorProto) else tensor.values
    if dense.data_location == TensorProto.EXTERNAL and size > _MOST_EXTERNAL:
        return None
    if isinstance(tensor, TensorProto):
        return _dense(tensor, model)
    return _scattered(tensor, model) if size <= MOST_ELEMENTS else None


def with_tensors(node: NodeProto, model: Path) -> NodeProto:
    """A copy that holds the data of its tensor attributes."""
    node = deepcopy(node)
    for attribute in node.attribute:
        if attribute.type == attribute.TENSOR:
            attribute.t.CopyFrom(numpy_helper.from_array(_dense(attribute.t, model)))
    return node


def _dense(tensor: TensorProto, model: Path) -> Array:
    place = next((entry.value for entry in tensor.external_data if entry.key == "location"), "")
    try:
        return numpy_helper.to_array(tensor, str(model.parent))
    except (ValueError, TypeError, KeyError, OSError, RuntimeError, onnx.checker.ValidationError) as error:
        what = f"the tensor {tensor.name!r}" if tensor.name else "a tensor"
        if place:
            raise SetupError(
                f"{model} keeps {what} in the data file {place!r}, which cannot be read. "
                f"Put that file beside the model. onnx says: {error}"
            ) from error
        raise SetupError(f"{model} is damaged: {what} cannot be read: {error}") from error


def _scattered(tensor: SparseTensorProto, model: Path) -> Array:
    values, shape = _dense(tensor.values, model), tuple(tensor.dims)
    try:
        array = np.full(shape, "" if values.dtype == object else 0, values.dtype)
        if values.size:
            indices = _dense(tensor.indices, model)
            # ONNX gives either a position in the flat tensor or coordinates for each value.
            grid = shape if indices.ndim == 2 else (array.size,)
            places = np.ravel_multi_index(tuple(indices.reshape(len(values), -1).T), grid)
            array.reshape(-1)[places] = values
    except (ValueError, TypeError) as error:
        raise SetupError(
            f"{model} is damaged: the sparse tensor {tensor.values.name!r} cannot be read: {error}"
        ) from error
    return array
