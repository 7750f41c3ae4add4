"""The operators as functions, with ONNX's argument names.

Each launches on the current stream and returns `out` if that is given. Otherwise the result is a new CuPy
array, or a `Tensor` if the inputs are tensors or CuPy lacks the dtype. An argument left at None is not put on
the node, so it has the default of the opset.
"""

from typing import Any

from numpy.typing import DTypeLike

from kernelproof.devices import Device

from .calls import call, kernel_for

DEFAULT_OPSET = 28
"""Fixed, so that upgrading onnx changes no result."""
_PADS_AS_ATTRIBUTE = range(1, 11)


def constant_of_shape(
    input: Any,
    value: Any = None,
    *,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """An array of the shape `input`, filled with `value`."""
    return call("ConstantOfShape", opset, (input, out, None), {"value": value}, device)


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
    if axes is not None:
        return call("Pad", opset, (data, pads, constant_value, axes, out, None), {"mode": mode})
    if opset not in _PADS_AS_ATTRIBUTE:
        return call("Pad", opset, (data, pads, constant_value, out, None), {"mode": mode})
    attributes = {"mode": mode, "paddings" if opset == 1 else "pads": pads, "value": constant_value}
    return call("Pad", opset, (data, out, None), attributes)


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
    return call("OneHot", opset, (indices, depth, values, out, None), {"axis": axis})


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
    attributes = {"periodic": periodic, "output_datatype": output_datatype}
    return call("HannWindow", opset, (size, out, None), attributes, device)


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
    attributes = {"periodic": periodic, "output_datatype": output_datatype, "alpha": alpha, "beta": beta}
    return call("HammingWindow", opset, (size, out, None), attributes, device)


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
    attributes = {"periodic": periodic, "output_datatype": output_datatype}
    return call("BlackmanWindow", opset, (size, out, None), attributes, device)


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
    attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
    return call("GridSample", opset, (X, grid, out, workspace), attributes)


def grid_sample_workspace_bytes(
    X: Any,  # noqa: N803
    grid: Any,
    *,
    mode: str | None = None,
    padding_mode: str | None = None,
    align_corners: int | None = None,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
) -> int:
    """The size of the `workspace` that lets this call of `grid_sample` take its fastest path."""
    attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
    return kernel_for("GridSample", opset, (X, grid, out, None), attributes).workspace_bytes((X, grid), out)
