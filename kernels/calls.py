"""From the call of a function to a kernel. A warm one goes straight to its plan."""

import threading
from collections.abc import Hashable
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, helper, numpy_helper

from kernelproof.devices import Device
from kernelproof.devices.tensor import ONNX_DTYPES, Tensor

from .arrays import dtype_of, is_untyped, typed_value
from .errors import InvalidInput
from .fingerprint import NUMPY_VALUES, fingerprint
from .kernel import Kernel, create
from .ready import ReadyCall

_MAX_CALLS = 1024
Attributes = dict[str, Any]
"""Those that are None are not put on the node."""


class _Known(threading.local):
    """Each thread has its own, since a kernel's latest eager call decides what it can capture."""

    def __init__(self) -> None:
        self.calls: dict[Hashable, ReadyCall] = {}
        self.by_spelling: dict[Hashable, Kernel] = {}
        self.by_node: dict[Hashable, Kernel] = {}


_known = _Known()


class NodeCaller:
    """Calls an operator with these attributes."""

    def __init__(self, op: str, *attribute_names: str) -> None:
        self._op, self._attribute_names = op, attribute_names
        self._out_position = -2 - len(attribute_names)

    def call(self, given: tuple[Any, ...], opset: int, device: Device | str | None = None) -> Any:
        """`given` has the inputs, `out`, the workspace, and then the attributes' values."""
        key, addresses = fingerprint(given, (self, opset, type(opset), device), True)
        ready = _known.calls.get(key)
        if ready:
            return ready.run(addresses, given[self._out_position])
        arguments, kernel = self.kernel(given, opset, device)
        result, ready = kernel.call(arguments, prefers_cupy=_leading_tensor(arguments) is None)
        if key and ready:
            if len(_known.calls) >= _MAX_CALLS:
                _known.calls.clear()
            _known.calls[key] = ready
        return result

    def kernel(
        self, given: tuple[Any, ...], opset: int, device: Device | str | None = None
    ) -> tuple[tuple[Any, ...], Kernel]:
        """The arguments without the attributes, and the kernel that takes them."""
        count = len(given) - len(self._attribute_names)
        attributes = dict(zip(self._attribute_names, given[count:], strict=True))
        return given[:count], kernel_for(self._op, opset, given[:count], attributes, device)


def kernel_for(
    op: str,
    opset: int,
    arguments: tuple[Any, ...],
    attributes: Attributes,
    device: Device | str | None = None,
) -> Kernel:
    """Calls that are written differently, such as with and without `out`, share their node's history."""
    if device is None and (tensor := _leading_tensor(arguments)):
        device = tensor.device
    input_count, out_dtype = len(arguments) - 2, dtype_of(arguments[-2])
    spelling, _ = fingerprint(
        (opset, *attributes.values()), (op, input_count, device, out_dtype, *attributes)
    )
    kernel = _known.by_spelling.get(spelling)
    if kernel is None:
        if max(len(_known.by_spelling), len(_known.by_node)) >= _MAX_CALLS:
            for known in (_known.calls, _known.by_spelling, _known.by_node):
                known.clear()
        node = node_of(op, input_count, attributes, out_dtype)
        kernel = create(node, opset, device=device)
        on_host = getattr(device, "name", device) == "host"
        kernel.share_history(_known.by_node.setdefault((node.SerializeToString(), opset, on_host), kernel))
        if spelling:
            _known.by_spelling[spelling] = kernel
    return kernel


def node_of(op: str, input_count: int, attributes: Attributes, out_dtype: int | None) -> NodeProto:
    """A Python number for ConstantOfShape's value takes `out_dtype`."""
    node = NodeProto(op_type=op, input=[f"input_{i}" for i in range(input_count)], output=["output"])
    given = {name: value for name, value in attributes.items() if value is not None}
    node.attribute.extend(_attribute(op, name, value, out_dtype) for name, value in given.items())
    return node


def _leading_tensor(arguments: tuple[Any, ...]) -> Tensor | None:
    """A `Tensor` as the first input or as `out` tells the device, and asks for a `Tensor` back."""
    return next((given for given in (arguments[0], arguments[-2]) if isinstance(given, Tensor)), None)


def _attribute(op: str, name: str, value: Any, out_dtype: int | None) -> AttributeProto:
    if op == "ConstantOfShape" and is_untyped(value):
        value = typed_value(op, name, value, out_dtype)
    try:
        if op == "ConstantOfShape" and isinstance(value, NUMPY_VALUES):
            return helper.make_attribute(name, numpy_helper.from_array(np.asarray(value)))
        if name == "output_datatype" and not isinstance(value, int | np.integer):
            return helper.make_attribute(name, ONNX_DTYPES[np.dtype(value)])
        plain = np.asarray(value).tolist()
        if name in ("alpha", "beta", "value"):
            return helper.make_attribute(name, float(plain))
        return helper.make_attribute(name, plain, attr_type=AttributeProto.INTS if plain == [] else None)
    except (KeyError, TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise InvalidInput(f"{op}: {name} must be a host value that ONNX can hold, not {value!r}") from error
