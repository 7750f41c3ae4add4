"""Callers' arguments as tensors and host values, without a copy of device memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from kernelproof.devices import Device
from kernelproof.devices.cuda import open_gpu
from kernelproof.devices.tensor import BITS, NUMPY_DTYPES, ONNX_DTYPES, Tensor

from .errors import InvalidInput
from .fingerprint import CUPY, NUMPY_VALUES, PYTHON_VALUES, gpu_of, is_torch_gpu_tensor, kind_of
from .launchers.base import Launcher
from .schema import Node, dtype_name

Input = Tensor | NDArray[Any] | None

_DLPACK_HOST = (1, 3)
"""DLPack's device types for plain and pinned host memory."""
_DLPACK_CUDA = (2, 13)
"""And for plain and managed memory of a GPU."""
CUPY_DTYPES = {code for code, dtype in NUMPY_DTYPES.items() if dtype.isbuiltin == 1} | {TensorProto.BFLOAT16}


class CallArguments(NamedTuple):
    inputs: list[Input]
    out: Tensor | None
    workspace: Tensor | None


def dlpack_views(node: Node, arguments: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The arguments with NumPy or CuPy views in place of DLPack arrays, and the CuPy views alone."""
    node.check_input_count(len(arguments) - 2)
    views, borrowed = list(arguments), []
    for position, (name, given) in enumerate(zip(names_of(node, len(arguments) - 2), arguments, strict=True)):
        is_known = kind_of(given) == CUPY or is_torch_gpu_tensor(given) or isinstance(given, np.ndarray)
        if is_known or not hasattr(given, "__dlpack_device__"):
            continue
        try:
            place, gpu = given.__dlpack_device__()
            if place in _DLPACK_HOST:
                views[position] = np.from_dlpack(given)
            elif place in _DLPACK_CUDA:
                views[position] = open_gpu(gpu).from_dlpack(given)
                borrowed.append(views[position])
        except (BufferError, TypeError, ValueError) as error:
            raise node.invalid(f"{name} must be an array that DLPack can hand over ({error})") from error
    return views, borrowed


def names_of(node: Node, input_count: int) -> list[str]:
    return [*node.input_names[:input_count], "out", "workspace"]


def convert_arguments(device: Device, launcher: Launcher, arguments: Sequence[Any]) -> CallArguments:
    """`arguments` are the inputs, `out` and the workspace."""
    node, (*inputs, out, workspace) = launcher.node, arguments
    node.check_input_count(len(inputs))
    target = _on_device(device, node, "out", out)
    converted: list[Input] = []
    for position, (name, given) in enumerate(zip(node.input_names, inputs, strict=False)):
        if position == launcher.literal_input and is_untyped(given):
            like = converted[0] if launcher.literal_like_data else target
            given = typed_value(node.op, name, given, dtype_of(like))
        converted.append(_convert(device, node, name, given))
        data_on_host = isinstance(converted[-1], np.ndarray) and position in launcher.data_inputs
        if data_on_host and position != launcher.literal_input:
            raise node.invalid(f"{name} must be an array on the device, not a host value")
    return CallArguments(converted, target, _on_device(device, node, "workspace", workspace))


def _on_device(device: Device, node: Node, name: str, given: Any) -> Tensor | None:
    converted = _convert(device, node, name, given)
    if isinstance(converted, np.ndarray):
        raise node.invalid(f"{name} must be an array on the device, not a host value")
    return converted


def _convert(device: Device, node: Node, name: str, given: Any) -> Input:
    if given is None:
        return None
    if isinstance(given, NUMPY_VALUES + PYTHON_VALUES):
        return _host_value(node, name, given)
    gpu = gpu_of(given)
    if isinstance(given, Tensor):
        if given.device.name != device.name:
            raise node.invalid(f"{name} must be on the {device.name} device, not {given.device.name}")
    elif device.name != "cuda" or not (kind_of(given) == CUPY or is_torch_gpu_tensor(given)):
        raise node.invalid(
            f"{name} must be numbers or an array of the {device.name} device, not {type(given)}"
        )
    if gpu not in (None, device.index):
        raise node.invalid(f"{name} must be on GPU {device.index}, where this call runs, not on GPU {gpu}")
    return given if isinstance(given, Tensor) else _as_tensor(device, node, name, given)


def _as_tensor(device: Device, node: Node, name: str, array: Any) -> Tensor:
    dtype = _required_dtype(node, name, array)
    if kind_of(array) == CUPY:
        pointer, strides = array.data.ptr, _in_elements(node, name, array)
    elif str(array.layout) != "torch.strided" or array.is_nested:
        raise node.unsupported(f"{name} must be a dense tensor, not a sparse or nested one")
    elif array.is_conj() or array.is_neg():
        raise node.unsupported(
            f"{name} must not be a lazy conjugate or negation, whose memory holds other values: "
            "make a contiguous copy with clone()"
        )
    else:
        pointer, strides = array.data_ptr(), array.stride()
    return Tensor(device, pointer, tuple(array.shape), dtype, owner=array, strides=strides)


def _in_elements(node: Node, name: str, array: Any) -> tuple[int, ...]:
    itemsize = array.dtype.itemsize
    steps = zip(array.shape, array.strides, strict=True)
    if 0 not in array.shape and any(length > 1 and stride % itemsize for length, stride in steps):
        raise node.unsupported(
            f"{name} must have strides of whole elements, of {itemsize} bytes, not {array.strides}"
        )
    return tuple(stride // itemsize for stride in array.strides)


def _host_value(node: Node, name: str, given: Any) -> NDArray[Any]:
    try:
        array = np.array(given)
    except (ValueError, TypeError) as error:
        raise node.invalid(f"{name} must be a regular array of numbers ({error})") from error
    if not array.size and is_untyped(given):
        return array.astype(np.int64)
    if array.dtype == object and is_untyped(given):
        raise node.invalid(f"{name} must be numbers that fit 64 bits, not {given!r}")
    if array.dtype.kind in "US":
        return array.astype(object)
    _required_dtype(node, name, array)
    return array


def _required_dtype(node: Node, name: str, array: Any) -> int:
    if (dtype := dtype_of(array)) is None:
        raise node.invalid(f"{name} must have a dtype that ONNX has, not {array.dtype}")
    return dtype


@cache
def _torch_dtype(dtype: object) -> Any:
    name = str(dtype).removeprefix("torch.")
    # PyTorch's types narrower than a byte are not packed as ONNX's are.
    return next(
        (known for known, code in ONNX_DTYPES.items() if known.name == name and BITS[code] >= 8), dtype
    )


def dtype_of(array: Any) -> int | None:
    """The ONNX dtype of a tensor or of a NumPy, CuPy or PyTorch array."""
    if isinstance(array, Tensor):
        return array.dtype
    dtype = getattr(array, "dtype", None)
    return None if dtype is None else onnx_dtype(dtype)


def onnx_dtype(dtype: Any) -> int | None:
    """Of a NumPy or PyTorch dtype."""
    return ONNX_DTYPES.get(dtype if isinstance(dtype, np.dtype) else _torch_dtype(dtype))


def is_untyped(given: object) -> bool:
    return isinstance(given, PYTHON_VALUES) and not isinstance(given, np.generic)


def typed_value(op: str, name: str, numbers: Any, dtype: int | None) -> NDArray[Any]:
    """Python numbers as `dtype`. Without one, floats become float32 as in ONNX."""
    try:
        given = np.asarray(numbers)
        target = NUMPY_DTYPES.get(dtype or 0, np.dtype(np.float32) if given.dtype == float else given.dtype)
        with np.errstate(all="ignore"):
            typed = np.array(numbers, target)
        # Rounding is expected of a float type, and of no other.
        if (
            "float" in target.name
            or target.kind == "c"
            or typed.tolist() == np.array(numbers, object).tolist()
        ):
            return typed
    except (ValueError, TypeError, OverflowError):
        pass
    holder = dtype_name(dtype) if dtype else "ONNX"
    raise InvalidInput(f"{op}: {name} must be numbers that {holder} can hold, not {numbers!r}")
