"""Callers' arguments as tensors and host values, without a copy of device memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from kernelproof.devices import Device
from kernelproof.devices.tensor import BITS, NUMPY_DTYPES, ONNX_DTYPES, Tensor

from .errors import InvalidInput
from .fingerprint import NUMPY_VALUES, PYTHON_VALUES, is_lazy, is_torch_gpu_tensor
from .launchers.base import Launcher
from .schema import Node, dtype_name

Input = Tensor | NDArray[Any] | None

_CUPY_DTYPES = {code for code, dtype in NUMPY_DTYPES.items() if dtype.isbuiltin == 1} | {TensorProto.BFLOAT16}


class Arguments(NamedTuple):
    inputs: list[Input]
    out: Tensor | None
    workspace: Tensor | None


def convert_arguments(
    device: Device, launcher: Launcher, inputs: Sequence[Any], out: Any, workspace: Any
) -> Arguments:
    node = launcher.node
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
    return Arguments(converted, target, _on_device(device, node, "workspace", workspace))


def _on_device(device: Device, node: Node, name: str, given: Any) -> Tensor | None:
    converted = _convert(device, node, name, given)
    if isinstance(converted, np.ndarray):
        raise node.invalid(f"{name} must be an array on the device, not a host value")
    return converted


def _convert(device: Device, node: Node, name: str, given: Any) -> Input:
    if given is None:
        return None
    if isinstance(given, Tensor):
        if given.device.name != device.name:
            raise node.invalid(f"{name} must be on the {device.name} device, not {given.device.name}")
        return given
    if isinstance(given, NUMPY_VALUES + PYTHON_VALUES):
        return _host_value(node, name, given)
    cupy = getattr(device, "cupy", None)
    if cupy and isinstance(given, cupy.ndarray):
        gpu, pointer, strides = given.data.device_id, given.data.ptr, _in_elements(node, name, given)
    elif cupy and is_torch_gpu_tensor(given):
        if is_lazy(given):
            raise node.unsupported(f"{name} must not be a lazy conjugate or negation: resolve it first")
        gpu, pointer, strides = given.get_device(), given.data_ptr(), given.stride()
    else:
        raise node.invalid(
            f"{name} must be numbers or an array of the {device.name} device, not {type(given)}"
        )
    if gpu >= 0 and gpu != (current := cupy.cuda.runtime.getDevice()):
        raise node.invalid(f"{name} must be on the current GPU, {current}, not on GPU {gpu}")
    dtype = _onnx_dtype(node, name, given)
    return Tensor(device, pointer, tuple(given.shape), dtype, owner=given, strides=strides)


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
    _onnx_dtype(node, name, array)
    return array


def _onnx_dtype(node: Node, name: str, array: Any) -> int:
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
    if dtype is None:
        return None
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


def to_cupy(tensor: Tensor) -> Any:
    """A CuPy array over a freshly allocated tensor, or the tensor itself where CuPy lacks its dtype."""
    cupy = getattr(tensor.device, "cupy", None)
    if not cupy or tensor.dtype not in _CUPY_DTYPES:
        return tensor
    return cupy.ndarray(tensor.shape, NUMPY_DTYPES[tensor.dtype], tensor.owner)
