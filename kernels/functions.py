"""The operators as functions, with ONNX's argument names.

Each launches on the current stream and returns `out` if that is given. Otherwise the result is a new CuPy
array, or a `Tensor` if the inputs are tensors or CuPy lacks the dtype. An argument left at None is not put on
the node, so it has the default of the opset.
"""

from typing import Any

from numpy.typing import DTypeLike

from kernelproof.devices import Device

from .calls import NodeCaller

DEFAULT_OPSET = 28
"""Fixed, so that upgrading onnx changes no result."""

_CONSTANT_OF_SHAPE = NodeCaller("ConstantOfShape", "value")
_PAD = NodeCaller("Pad", "mode")
_EARLY_PADS = {
    opset: NodeCaller("Pad", "mode", "paddings" if opset == 1 else "pads", "value") for opset in range(1, 11)
}
"""Before opset 11, all but the data are attributes."""
_ONE_HOT = NodeCaller("OneHot", "axis")
_HANN = NodeCaller("HannWindow", "periodic", "output_datatype")
_HAMMING = NodeCaller("HammingWindow", "periodic", "output_datatype", "alpha", "beta")
_BLACKMAN = NodeCaller("BlackmanWindow", "periodic", "output_datatype")
_GRID_SAMPLE = NodeCaller("GridSample", "mode", "padding_mode", "align_corners")


def constant_of_shape(
    input: Any,
    value: Any = None,
    *,
    opset: int = DEFAULT_OPSET,
    out: Any = None,
    device: Device | str | None = None,
) -> Any:
    """An array of the shape `input`, filled with `value`."""
    return _CONSTANT_OF_SHAPE.call((input, out, None, value), opset, device)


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
        return _PAD.call((data, pads, constant_value, axes, out, None, mode), opset)
    if opset in _EARLY_PADS:
        return _EARLY_PADS[opset].call((data, out, None, mode, pads, constant_value), opset)
    return _PAD.call((data, pads, constant_value, out, None, mode), opset)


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
    return _ONE_HOT.call((indices, depth, values, out, None, axis), opset)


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
    return _HANN.call((size, out, None, periodic, output_datatype), opset, device)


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
    return _HAMMING.call((size, out, None, periodic, output_datatype, alpha, beta), opset, device)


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
    return _BLACKMAN.call((size, out, None, periodic, output_datatype), opset, device)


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
    return _GRID_SAMPLE.call((X, grid, out, workspace, mode, padding_mode, align_corners), opset)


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
    _, kernel = _GRID_SAMPLE.kernel((X, grid, out, None, mode, padding_mode, align_corners), opset)
    return kernel.workspace_bytes((X, grid), out)
