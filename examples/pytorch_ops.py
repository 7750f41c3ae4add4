"""PyTorch's CPU operators as a `python:` target, each in the place of its ONNX counterpart.

pip install torch
kernelproof check --target python:examples.pytorch_ops:run

What PyTorch has no argument for is declined, so that a wrong result is PyTorch's and not this file's.
"""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import ModelProto, helper, numpy_helper
from torch.nn import functional

torch.set_num_threads(1)


def _torch_dtype(dtype: np.dtype) -> torch.dtype:
    found = getattr(torch, dtype.name, None)
    if not isinstance(found, torch.dtype) or dtype.name in ("int4", "uint4", "int2", "uint2"):
        raise NotImplementedError(f"PyTorch has no tensors of {dtype.name}")
    return found


def _tensor(array: np.ndarray) -> torch.Tensor:
    """Through bytes, since PyTorch does not know ml_dtypes."""
    tensor = torch.empty(array.shape, dtype=_torch_dtype(array.dtype))
    tensor.view(-1).view(torch.uint8).numpy()[:] = array.flatten().view(np.uint8)
    return tensor


def _array(tensor: torch.Tensor) -> np.ndarray:
    raw = tensor.contiguous().view(-1).view(torch.uint8).numpy()
    return raw.view(str(tensor.dtype).removeprefix("torch.")).reshape(tensor.shape)


def constant_of_shape(opset: int, shape: torch.Tensor, value: Any = None) -> torch.Tensor:
    fill = torch.tensor(0.0) if value is None else _tensor(numpy_helper.to_array(value)).reshape(())
    return torch.empty(shape.tolist(), dtype=fill.dtype).fill_(fill)


def pad(
    opset: int, data: Any, pads: Any = None, fill: Any = None, axes: Any = None, **attributes: Any
) -> Any:
    if opset < 2 or axes is not None:
        raise NotImplementedError("functional.pad takes no axes, and was never exported as Pad 1")
    modes = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}
    mode = modes.get(attributes.get("mode", "constant"), "unknown")
    pads = torch.as_tensor(pads, dtype=torch.int64)
    if pads.ndim != 1:
        raise ValueError("pads is a vector")
    pairs = pads.reshape(2, data.ndim).T.tolist()
    amounts = [amount for pair in reversed(pairs) for amount in pair]
    if mode == "constant":
        return torch.constant_pad_nd(
            data, amounts, attributes.get("value", 0) if fill is None else fill.item()
        )
    # These modes pad up to three axes, behind a batch and a channel.
    while len(amounts) > 2 and amounts[-2:] == [0, 0]:
        del amounts[-2:]
    kept = data.ndim - len(amounts) // 2
    padded = functional.pad(data.reshape(1, data.shape[:kept].numel(), *data.shape[kept:]), amounts, mode)
    return padded.reshape(data.shape[:kept] + padded.shape[2:])


def one_hot(opset: int, indices: Any, depth: Any, values: Any, axis: int = -1) -> torch.Tensor:
    if depth.item() < 0:
        raise ValueError("a depth is not negative, and -1 would ask PyTorch to find it")
    off, on = values.reshape(2) if values.ndim == 1 else ()
    return torch.where(functional.one_hot(indices, int(depth.item())).bool(), on, off).movedim(-1, axis)


def _window(function: Any, size: Any, periodic: int = 1, output_datatype: int = 1, **more: float) -> Any:
    dtype = _torch_dtype(helper.tensor_dtype_to_np_dtype(output_datatype))
    return function(size.item(), bool(periodic), *more.values(), dtype=dtype)


def hamming_window(opset: int, size: torch.Tensor, **attributes: Any) -> torch.Tensor:
    defaults = {"alpha": 25 / 46, "beta": 21 / 46} if opset < 29 else {"alpha": 0.54, "beta": 0.46}
    return _window(torch.hamming_window, size, **defaults | attributes)


def grid_sample(
    opset: int, x: Any, grid: Any, mode: str = "linear", padding_mode: str = "zeros", align_corners: int = 0
) -> torch.Tensor:
    mode = {"linear": "bilinear", "cubic": "bicubic"}.get(mode, mode)
    return functional.grid_sample(x, grid, mode, padding_mode, bool(align_corners))


OPERATORS = {
    "ConstantOfShape": constant_of_shape,
    "Pad": pad,
    "OneHot": one_hot,
    "HannWindow": lambda opset, size, **attributes: _window(torch.hann_window, size, **attributes),
    "HammingWindow": hamming_window,
    "BlackmanWindow": lambda opset, size, **attributes: _window(torch.blackman_window, size, **attributes),
    "GridSample": grid_sample,
}


def run(model: ModelProto, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    (node,) = model.graph.node
    values = inputs | {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    given = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    attributes = {
        name: value.decode() if isinstance(value, bytes) else value for name, value in given.items()
    }
    try:
        # PyTorch knows nothing of ONNX's schemas, so ONNX's own checker answers for those.
        onnx.checker.check_model(model, full_check=True)
        tensors = [_tensor(values[name]) if name else None for name in node.input]
        return [_array(OPERATORS[node.op_type](model.opset_import[0].version, *tensors, **attributes))]
    except (
        RuntimeError,
        IndexError,
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
    ) as error:
        raise ValueError(str(error)) from error
