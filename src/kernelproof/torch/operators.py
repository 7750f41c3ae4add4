"""Each operator's schema, and what a call of it asks for. Lengths may be symbolic here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from ..kernels.arrays import onnx_dtype
from ..kernels.errors import InvalidInput
from ..kernels.functions import DEFAULT_OPSET


@dataclass(frozen=True)
class OperatorCall:
    op: str
    opset: int
    inputs: tuple[Any, ...]
    """They are the schema's first arguments, in their order."""
    attributes: dict[str, Any]
    device: Any
    dtype: Any
    shape: Callable[[], Sequence[Any]]
    """The output's. Only a valid call may ask."""
    like: Any = None
    """The input that makes the output channels-last by being so."""


def _constant_of_shape(
    input: Any, value: Any = None, *, dtype: Any = None, opset: int = DEFAULT_OPSET, device: Any = None
) -> OperatorCall:
    if dtype is None:
        is_bool, is_int = isinstance(value, bool | torch.SymBool), isinstance(value, int | torch.SymInt)
        dtype = torch.bool if is_bool else torch.int64 if is_int else torch.float32
    attributes = {"value": 0 if value is None else value}
    return OperatorCall("ConstantOfShape", opset, (input,), attributes, device, dtype, lambda: input)


def _pad(
    data: Any,
    pads: Any,
    constant_value: Any = None,
    axes: Any = None,
    *,
    mode: str | None = None,
    opset: int = DEFAULT_OPSET,
) -> OperatorCall:
    def shape() -> list[Any]:
        lengths, padded = list(data.shape), range(data.ndim) if axes is None else axes
        for number, axis in enumerate(padded):
            lengths[axis] += pads[number] + pads[len(padded) + number]
        return lengths

    if opset < 11:
        raise InvalidInput(f"Pad: opset must be 11 or later for the PyTorch operator, not {opset}")
    inputs = (data, pads, constant_value) if axes is None else (data, pads, constant_value, axes)
    return OperatorCall("Pad", opset, inputs, {"mode": mode}, data.device, data.dtype, shape, data)


def _one_hot(
    indices: Any, depth: Any, values: Any, *, axis: int | None = None, opset: int = DEFAULT_OPSET
) -> OperatorCall:
    def shape() -> list[Any]:
        place = (-1 if axis is None else axis) % (indices.ndim + 1)
        return [*indices.shape[:place], depth, *indices.shape[place:]]

    inputs = (indices, depth, values)
    return OperatorCall("OneHot", opset, inputs, {"axis": axis}, indices.device, values.dtype, shape)


def _window(
    op: str,
    size: Any,
    *,
    dtype: Any = None,
    opset: int = DEFAULT_OPSET,
    device: Any = None,
    **attributes: Any,
) -> OperatorCall:
    dtype = torch.float32 if dtype is None else dtype
    attributes["output_datatype"] = onnx_dtype(dtype)
    return OperatorCall(op, opset, (size,), attributes, device, dtype, lambda: [size])


def _grid_sample(image: Any, grid: Any, *, opset: int = DEFAULT_OPSET, **attributes: Any) -> OperatorCall:
    def shape() -> list[Any]:
        return [*image.shape[:2], *grid.shape[1:-1]]

    return OperatorCall(
        "GridSample", opset, (image, grid), attributes, image.device, image.dtype, shape, image
    )


_OPSET = f"int opset={DEFAULT_OPSET}"
_NEW = f"{_OPSET}, Device? device=None"
# Not `output_datatype`: a schema would take ONNX's type numbers for PyTorch's, which are others.
_WINDOW = "SymInt size, *, int? periodic=None, ScalarType? dtype=None"

OPERATORS: dict[str, tuple[str, Callable[..., OperatorCall]]] = {
    "constant_of_shape": (
        f"SymInt[] input, Scalar? value=None, *, ScalarType? dtype=None, {_NEW}",
        _constant_of_shape,
    ),
    "pad": (
        "Tensor data, SymInt[] pads, Scalar? constant_value=None, int[]? axes=None, *, "
        f"str? mode=None, {_OPSET}",
        _pad,
    ),
    "one_hot": (f"Tensor indices, SymInt depth, Tensor values, *, int? axis=None, {_OPSET}", _one_hot),
    "hann_window": (f"{_WINDOW}, {_NEW}", partial(_window, "HannWindow")),
    "hamming_window": (
        f"{_WINDOW}, float? alpha=None, float? beta=None, {_NEW}",
        partial(_window, "HammingWindow"),
    ),
    "blackman_window": (f"{_WINDOW}, {_NEW}", partial(_window, "BlackmanWindow")),
    "grid_sample": (
        "Tensor X, Tensor grid, *, str? mode=None, str? padding_mode=None, int? align_corners=None, "
        f"{_OPSET}",
        _grid_sample,
    ),
}
"""By name, the schema's arguments and a function that takes them."""
