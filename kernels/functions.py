"""The operators as functions, with ONNX's argument names.

Each launches on the current stream and returns `out` if that is given. Otherwise the result is a new CuPy
array, or a `Tensor` if the inputs are tensors or CuPy lacks the dtype. An argument left at None is not put on
the node, so it has the default of the opset.
"""

import operator
import threading
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from onnx import AttributeProto, NodeProto, helper, numpy_helper

from .arrays import PYTHON_VALUES, dtype_of, to_cupy, typed_value
from .devices import Device
from .errors import InvalidInput
from .kernel import Kernel, create
from .tensor import ONNX_DTYPES, Tensor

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
    if value is None:
        return _call("ConstantOfShape", opset, (input,), out, device)
    if not isinstance(value, np.ndarray | np.generic):
        if not isinstance(value, PYTHON_VALUES):
            raise InvalidInput(f"ConstantOfShape: value must be a host value, not {type(value).__name__}")
        value = typed_value("ConstantOfShape", "value", value, dtype_of(out))
    return _call(
        "ConstantOfShape",
        opset,
        (input,),
        out,
        device,
        value=_Bits((value.dtype, value.shape, value.tobytes())),
    )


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
    if opset >= 11:
        inputs = (data, pads, constant_value, axes)[: 4 if axes is not None else 3]
        return _call("Pad", opset, inputs, out, None, mode=mode)
    try:
        attributes = {
            "paddings" if opset == 1 else "pads": tuple(map(operator.index, pads)),
            "value": None if constant_value is None else _Float(float(constant_value).hex()),
        }
    except (TypeError, ValueError) as error:
        raise InvalidInput(
            "Pad: before opset 11, pads must be host integers and constant_value a number"
        ) from error
    return _call(
        "Pad",
        opset,
        (data,) if axes is None else (data, None, None, axes),
        out,
        None,
        mode=mode,
        **attributes,
    )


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
) -> Any:
    """`X` sampled at the points of `grid`, whose coordinates run from -1 to 1 and list x first."""
    return _call(
        "GridSample",
        opset,
        (X, grid),
        out,
        None,
        mode=mode,
        padding_mode=padding_mode,
        align_corners=align_corners,
    )


class _Bits(tuple[Any, ...]):
    """The dtype, shape and bytes of a tensor attribute. Unlike an array it can be a cache key."""


class _Float(str):
    """A float in hexadecimal. As a cache key, a float would confuse 0.0 with -0.0."""


def _call(
    op: str, opset: int, inputs: tuple[Any, ...], out: Any, device: Device | str | None, **attributes: Any
) -> Any:
    like = inputs[0] if out is None else out
    if device is None and isinstance(like, Tensor):
        device = like.device
    try:
        kernel = _kernel(op, opset, len(inputs), device, threading.get_ident(), **attributes)
    except TypeError as error:
        given = ", ".join(f"{name}={value!r}" for name, value in attributes.items() if value is not None)
        raise InvalidInput(
            f"{op}: expected an integer opset and plain attributes, not opset={opset!r}, {given}"
        ) from error
    result = kernel.execute(inputs, out)
    return to_cupy(result) if isinstance(result, Tensor) and not isinstance(like, Tensor) else result


@lru_cache(maxsize=1024, typed=True)
def _kernel(
    op: str, opset: int, arity: int, device: Device | str | None, thread: int, **attributes: Any
) -> Kernel:
    """Each thread has its own, since a kernel's latest eager call decides what it can capture."""
    node = NodeProto(op_type=op, input=[f"input_{position}" for position in range(arity)], output=["output"])
    node.attribute.extend(
        _attribute(op, name, value) for name, value in attributes.items() if value is not None
    )
    return create(node, operator.index(opset), device=device)


def _attribute(op: str, name: str, value: Any) -> AttributeProto:
    try:
        if isinstance(value, _Bits):
            dtype, shape, raw = value
            value = numpy_helper.from_array(np.frombuffer(raw, dtype).reshape(shape))
        elif isinstance(value, tuple):
            return helper.make_attribute(name, value, attr_type=AttributeProto.INTS)
        elif isinstance(value, _Float):
            value = float.fromhex(value)
        elif name in ("alpha", "beta"):
            value = float(value)
        elif name == "output_datatype" and not isinstance(value, int | np.integer):
            value = ONNX_DTYPES[np.dtype(value)]
        return helper.make_attribute(name, value.item() if isinstance(value, np.generic) else value)
    except (KeyError, ValueError, NotImplementedError) as error:
        raise InvalidInput(f"{op}: {name} must be a value that ONNX can hold, not {value!r}") from error
