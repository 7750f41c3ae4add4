"""The checks and the unwritten output of a call. Real and fake tensors share them, so the two agree."""

from typing import Any

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import guard_or_false, guard_or_true

from ..kernels.arrays import onnx_dtype, typed_value
from ..kernels.calls import node_of
from ..kernels.claim import check_operands, unsupported_operands
from ..kernels.errors import InvalidInput
from ..kernels.launchers import launcher_for
from ..kernels.schema import InputSpec
from .operators import OperatorCall

_SYMBOLS = (torch.SymInt, torch.SymFloat, torch.SymBool)
_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def new_output(call: OperatorCall) -> Any:
    """Raises for a call that is invalid or unsupported."""
    device = torch.device("cuda") if call.device is None else call.device
    _check(call, device)
    layout = _CHANNELS_LAST[call.like.ndim] if _is_channels_last(call.like) else torch.contiguous_format
    return torch.empty(call.shape(), dtype=call.dtype, device=device, memory_format=layout)


def _is_channels_last(tensor: Any) -> bool:
    """Strides that place no element have no say, since a compiler may change them."""
    if tensor is None or tensor.ndim not in _CHANNELS_LAST:
        return False
    if any(isinstance(length, int) and length == 0 for length in tensor.shape):
        return False
    # A length that depends on data cannot be asked. It is taken to be above 1, and a stride not to be 1.
    long = (
        [guard_or_true(length > 1) for length in tensor.shape[1:]]
        if guard_or_false(tensor.stride(1) == 1)
        else [False]
    )
    return long[0] and any(long[1:])


def _check(call: OperatorCall, device: Any) -> None:
    """Symbolic lengths are judged by the values that they have now, which ties the graph to none of them."""
    attributes = {name: _example(value) for name, value in call.attributes.items()}
    dtype = _onnx_dtype(call, "the output", call.dtype)
    launcher = launcher_for(node_of(call.op, len(call.inputs), attributes, dtype), call.opset)
    node = launcher.node
    specs: list[InputSpec | None] = []
    values: list[Any] = []
    is_known = True
    for position, (name, given) in enumerate(zip(node.input_names, call.inputs, strict=False)):
        if isinstance(given, torch.Tensor):
            _check_place(call, name, given.device, device)
            lengths = _example(given.shape)
            specs.append(InputSpec(tuple(lengths), _onnx_dtype(call, name, given.dtype)))
            values.append(None)
            is_known &= None not in lengths
        elif given is None:
            specs.append(None)
            values.append(None)
        else:
            numbers = np.array(_example(given), object)
            is_known &= None not in numbers.flat
            kind = dtype if position == launcher.literal_input else onnx_dtype(torch.int64)
            assert kind is not None
            specs.append(InputSpec(numbers.shape, kind))
            values.append(typed_value(call.op, name, numbers.tolist(), kind) if is_known else None)
    _check_place(call, "the output", device, device)
    operands = check_operands(launcher, specs)
    if is_known:
        launcher.output(operands, values + [None] * (len(operands) - len(values)))
    if reason := unsupported_operands(launcher, operands):
        raise node.unsupported(reason)


def _check_place(call: OperatorCall, name: str, place: Any, device: Any) -> None:
    if place.type not in ("cuda", "meta"):
        raise InvalidInput(f"{call.op}: {name} must be on a CUDA device, not on {place}")
    if place != device:
        raise InvalidInput(f"{call.op}: {name} must be on {device}, where this call runs, not on {place}")


def _onnx_dtype(call: OperatorCall, name: str, dtype: Any) -> int:
    if (code := onnx_dtype(dtype)) is None:
        raise InvalidInput(f"{call.op}: {name} must have a dtype that ONNX has, not {dtype}")
    return code


def _example(value: Any) -> Any:
    """None for a symbol whose value depends on data."""
    if isinstance(value, list | tuple):
        return [_example(one) for one in value]
    return value.node.hint if isinstance(value, _SYMBOLS) else value
