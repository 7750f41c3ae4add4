"""The operators as functions, with ONNX's argument names.

Each launches on the current stream and returns `out` if that is given. Otherwise the result is a new CuPy
array, or a `Tensor` if the inputs are tensors or CuPy lacks the dtype. An argument left at None is not put on
the node, so it has the default of the opset.
"""

import threading
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import AttributeProto, NodeProto, helper, numpy_helper

from kernelproof.devices import Device
from kernelproof.devices.tensor import ONNX_DTYPES, Tensor

from .arrays import dtype_of, is_untyped, to_cupy, typed_value
from .errors import InvalidInput
from .fingerprint import NUMPY_VALUES, value_key
from .kernel import Kernel, create

_MAX_KERNELS = 256
DEFAULT_OPSET = 28
"""Fixed, so that upgrading onnx changes no result."""


def constant_of_shape(
    input: Any,
    value: Any = None,
    *,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """An array of the shape `input`, filled with `value`."""
    return _call("ConstantOfShape", opset, (input,), out, device, value=value)


def pad(
    data: Any,
    pads: Any,
    constant_value: Any = None,
    axes: Any = None,
    *,
    mode: str | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
) -> Any:
    """`data` with `pads` added: all the beginnings, then all the ends. Negative pads crop."""
    if opset in range(1, 11) and axes is None:
        attributes = {"paddings" if opset == 1 else "pads": pads, "value": constant_value}
        return _call("Pad", opset, (data,), out, None, mode=mode, **attributes)
    inputs = (data, pads, constant_value) if axes is None else (data, pads, constant_value, axes)
    return _call("Pad", opset, inputs, out, None, mode=mode)


def one_hot(
    indices: Any,
    depth: Any,
    values: Any,
    *,
    axis: int | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
) -> Any:
    """A new axis of length `depth` that holds `values[1]` at each index and `values[0]` elsewhere."""
    return _call("OneHot", opset, (indices, depth, values), out, None, axis=axis)


def hann_window(
    size: Any,
    *,
    periodic: int | None = None,
    output_datatype: int | DTypeLike | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """0.5 - 0.5 cos t."""
    return _call(
        "HannWindow", opset, (size,), out, device, periodic=periodic, output_datatype=output_datatype
    )


def hamming_window(
    size: Any,
    *,
    periodic: int | None = None,
    output_datatype: int | DTypeLike | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """25/46 - 21/46 cos t. From opset 29 it is `alpha` - `beta` cos t, by default with 0.54 and 0.46."""
    return _call(
        "HammingWindow",
        opset,
        (size,),
        out,
        device,
        periodic=periodic,
        output_datatype=output_datatype,
        alpha=alpha,
        beta=beta,
    )


def blackman_window(
    size: Any,
    *,
    periodic: int | None = None,
    output_datatype: int | DTypeLike | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """0.42 - 0.5 cos t + 0.08 cos 2t."""
    return _call(
        "BlackmanWindow", opset, (size,), out, device, periodic=periodic, output_datatype=output_datatype
    )


def grid_sample(
    X: Any,  # noqa: N803
    grid: Any,
    *,
    mode: str | None = None,
    padding_mode: str | None = None,
    align_corners: int | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    workspace: Any = None,
) -> Any:
    """`X` sampled at the points of `grid`, whose coordinates run from -1 to 1 and list x first."""
    return _call(
        "GridSample",
        opset,
        (X, grid),
        out,
        None,
        workspace,
        mode=mode,
        padding_mode=padding_mode,
        align_corners=align_corners,
    )


class _Kernels(threading.local):
    """Each thread has its own, since a kernel's latest eager call decides what it can capture."""

    def __init__(self) -> None:
        self.by_spelling: dict[Hashable, Kernel] = {}
        self._by_node: dict[Hashable, Kernel] = {}

    def add(self, spelling: Hashable, node: NodeProto, opset: int, device: Device | str | None) -> Kernel:
        """Calls that are written differently, such as with and without `out`, may be of the same node."""
        if len(self.by_spelling) >= _MAX_KERNELS:
            self.by_spelling.clear()
            self._by_node.clear()
        kernel = create(node, opset, device=device)
        kernel = self._by_node.setdefault((node.SerializeToString(), opset, kernel.device), kernel)
        self.by_spelling[spelling] = kernel
        return kernel


_kernels = _Kernels()


def _call(
    op: str,
    opset: int,
    inputs: tuple[Any, ...],
    out: Any,
    device: Device | str | None,
    workspace: Any = None,
    **attributes: Any,
) -> Any:
    like = inputs[0] if isinstance(inputs[0], Tensor) else out
    given_tensors = isinstance(like, Tensor)
    if given_tensors and device is None:
        device = like.device
    # A Python number for ConstantOfShape's value takes the dtype of `out`.
    spelling = (
        op,
        opset,
        len(inputs),
        device,
        getattr(out, "dtype", None),
        *map(value_key, attributes.values()),
    )
    kernel = _kernels.by_spelling.get(spelling)
    if kernel is None:
        node = NodeProto(op_type=op, input=[f"input_{i}" for i in range(len(inputs))], output=["output"])
        given = {name: value for name, value in attributes.items() if value is not None}
        node.attribute.extend(_attribute(op, name, value, out) for name, value in given.items())
        kernel = _kernels.add(spelling, node, opset, device)
    result = kernel.execute(inputs, out, workspace)
    return to_cupy(result) if out is None and not given_tensors and isinstance(result, Tensor) else result


def _attribute(op: str, name: str, value: Any, out: Any) -> AttributeProto:
    if op == "ConstantOfShape" and is_untyped(value):
        value = typed_value(op, name, value, dtype_of(out))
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
