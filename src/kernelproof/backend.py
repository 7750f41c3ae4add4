"""ONNX's backend API over our kernels. `"CUDA"` or `"CUDA:1"` is a GPU, and `"CPU"` the host."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, defs, helper, numpy_helper
from onnx.backend.base import Backend, BackendRep, namedtupledict

from .core.case import Array
from .core.dtypes import BY_CODE, CODES, STRING
from .core.onnx_form import ONNX_DOMAINS, constant_value, declared_shape, is_constant
from .kernels import (
    DeviceUnavailable,
    InvalidInput,
    Tensor,
    Unsupported,
    create,
    open_device,
    unsupported_reason,
)
from .kernels.launchers import LAUNCHERS

__all__ = ["OPERATORS", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]

OPERATORS = tuple(LAUNCHERS)
Inputs = Sequence[Any] | Mapping[str, Any] | Array


def _opset(model: ModelProto) -> int:
    return next((entry.version for entry in model.opset_import if entry.domain in ONNX_DOMAINS), 0)


def _constants(model: ModelProto) -> dict[str, Array]:
    if model.graph.sparse_initializer:
        raise Unsupported("sparse initialisers are not supported")
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    for node in filter(is_constant, model.graph.node):
        value = constant_value(node)
        if value is None:
            raise Unsupported(f"Constant {node.name!r}: only dense numeric values are supported")
        values[node.output[0]] = value
    return values


class PreparedModel(BackendRep):
    def __init__(self, model: ModelProto, device: str) -> None:
        self._constants = _constants(model)
        self._declared = {
            v.name: (v.type.tensor_type.elem_type, declared_shape(v)) for v in model.graph.input
        }
        self._outputs = [value.name for value in model.graph.output]
        self._device_name = device
        nodes = [node for node in model.graph.node if not is_constant(node)]
        self._steps = [(node, create(node, _opset(model), device=device)) for node in nodes]
        defined = {"", *self._constants, *self._declared}
        for node in nodes:
            if missing := [name for name in node.input if name not in defined]:
                raise InvalidInput(f"{node.op_type} reads {missing[0]!r}, which nothing before it gives")
            defined.update(node.output)
        if missing := [name for name in self._outputs if name not in defined]:
            raise InvalidInput(f"nothing gives the model's output {missing[0]!r}")

    def obstacle(self, opset: int) -> str | None:
        """Why a node whose inputs are all declared or constant will be refused."""
        known = self._declared | {name: (CODES[a.dtype], a.shape) for name, a in self._constants.items()}
        for node, _ in self._steps:
            if all(name in known for name in node.input if name):
                ports = [known.get(name, (None, None)) for name in node.input]
                if reason := unsupported_reason(node, [p[1] for p in ports], [p[0] for p in ports], opset):
                    return reason
        return None

    def run(self, inputs: Inputs, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` by name, or in the order of the graph's inputs that have no initialiser."""
        device = open_device(self._device_name)
        arrays = self._constants | self._named(inputs)
        tensors: dict[str, Tensor] = {}

        def tensor(name: str) -> Tensor:
            if name not in tensors:
                if arrays[name].dtype == STRING:
                    raise Unsupported(f"the input {name!r} holds strings, which are not supported")
                tensors[name] = device.upload(arrays[name])
            return tensors[name]

        for node, kernel in self._steps:
            tensors[node.output[0]] = kernel.execute([tensor(name) if name else None for name in node.input])
        results = [
            arrays[name].copy() if name in arrays else device.download(tensors[name])
            for name in self._outputs
        ]
        outputs: tuple[Any, ...] = namedtupledict("Outputs", self._outputs)(*results)
        return outputs

    def _named(self, inputs: Inputs) -> dict[str, Array]:
        required = [name for name in self._declared if name not in self._constants]
        if not isinstance(inputs, Mapping):
            listed = [inputs] if isinstance(inputs, np.ndarray | np.generic) else list(inputs)
            if len(listed) != len(required):
                raise InvalidInput(
                    f"the model takes {len(required)} inputs, {required}, and got {len(listed)}"
                )
            inputs = dict(zip(required, listed, strict=True))
        if odd := [name for name in (*required, *inputs) if name not in inputs or name not in self._declared]:
            raise InvalidInput(
                f"the model's inputs are {list(self._declared)}: {odd[0]!r} is missing or unknown"
            )
        arrays = {name: _as_array(value) for name, value in inputs.items()}
        for name, array in arrays.items():
            dtype, shape = self._declared[name]
            fits = shape is None or (
                len(shape) == array.ndim
                and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
            )
            if not fits or BY_CODE.get(dtype, array.dtype) != array.dtype:
                declared = f"{BY_CODE.get(dtype)} {'of any shape' if shape is None else list(shape)}"
                raise InvalidInput(
                    f"the input {name!r} must be {declared}, not {array.dtype} {list(array.shape)}"
                )
        return arrays


def _as_array(value: Any) -> Array:
    # ONNX's test runner passes tensors of some types as protos.
    array = numpy_helper.to_array(value) if hasattr(value, "data_type") else np.asarray(value)
    return array.astype(STRING) if array.dtype.kind in "US" else array


def _device_name(device: str) -> str:
    if not re.fullmatch("CPU|CUDA(:[0-9]+)?", str(device)):
        raise Unsupported(f"unknown device {device!r}: expected 'CPU' or 'CUDA', or a GPU such as 'CUDA:1'")
    return "host" if device == "CPU" else device.lower()


class KernelproofBackend(Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        try:
            open_device(_device_name(device))
        except (DeviceUnavailable, Unsupported):
            return False
        return True

    @classmethod
    def is_compatible(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            return PreparedModel(model, _device_name(device)).obstacle(_opset(model)) is None
        except (Unsupported, InvalidInput):
            return False

    @classmethod
    def prepare(cls, model: ModelProto, device: str = "CPU", **kwargs: Any) -> PreparedModel:
        """Raises `Unsupported`, naming the operator, for a model with any other node."""
        prepared = PreparedModel(model, _device_name(device))
        if ":" in device:
            open_device(_device_name(device))  # A GPU that is not there is reported now.
        return prepared

    @classmethod
    def run_model(
        cls, model: ModelProto, inputs: Inputs, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        return cls.prepare(model, device).run(inputs)

    @classmethod
    def run_node(
        cls, node: NodeProto, inputs: Inputs, device: str = "CPU", outputs_info: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """The opset is the keyword `opset_version`, or the newest of the installed onnx."""
        graph = helper.make_graph(
            [node],
            node.op_type,
            [helper.make_empty_tensor_value_info(name) for name in dict.fromkeys(node.input) if name],
            [helper.make_empty_tensor_value_info(name) for name in node.output],
        )
        opset = helper.make_opsetid("", kwargs.get("opset_version", defs.onnx_opset_version()))
        return cls.run_model(helper.make_model(graph, opset_imports=[opset]), inputs, device)


is_compatible = KernelproofBackend.is_compatible
prepare = KernelproofBackend.prepare
run_model = KernelproofBackend.run_model
run_node = KernelproofBackend.run_node
supports_device = KernelproofBackend.supports_device
