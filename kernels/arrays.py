"""Callers' arguments as tensors and host values, without a copy of device memory."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .devices import Device
from .errors import InvalidInput
from .operators.base import Operator
from .schema import dtype_name
from .tensor import BITS, NUMPY_DTYPES, ONNX_DTYPES, Tensor

Input = Tensor | NDArray[Any] | None

PYTHON_VALUES = (int, float, complex, list, tuple, range)
_NUMPY_VALUES = (np.ndarray, np.generic)
_CURRENT_STREAM = nullcontext()
_DLPACK_CPU = 1
_CUPY_DTYPES = {code for code, dtype in NUMPY_DTYPES.items() if dtype.isbuiltin == 1} | {TensorProto.BFLOAT16}


class Call:
    """The arguments of one call, and the stream that they ask for."""

    __slots__ = ("_device", "_node", "has_arrays", "inputs", "out", "stream")

    def __init__(self, device: Device, operator: Operator, inputs: Sequence[Any], out: Any) -> None:
        self._device = device
        self._node = node = operator.node
        self.has_arrays = False
        self.stream: AbstractContextManager[object] = _CURRENT_STREAM
        node.check_input_count(len(inputs))
        target = None if out is None else self._convert("out", out)
        if isinstance(target, np.ndarray):
            raise node.invalid("out must be an array on the device, not a host value")
        self.out = target
        self.inputs: list[Input] = []
        for position, given in enumerate(inputs):
            if position == operator.literal_input and _is_untyped(given):
                like = self.inputs[0] if operator.literal_like_data else target
                dtype = like.dtype if isinstance(like, Tensor) else None
                given = typed_value(node.op, node.input_names[position], given, dtype)
            self.inputs.append(None if given is None else self._convert(node.input_names[position], given))

    def _convert(self, name: str, given: Any) -> Tensor | NDArray[Any]:
        if isinstance(given, Tensor):
            if given.device.name != self._device.name:
                raise self._node.invalid(
                    f"{name} must be on the {self._device.name} device, not {given.device.name}"
                )
            return given
        cupy = getattr(self._device, "cupy", None)
        if cupy and isinstance(given, cupy.ndarray):
            return self._from_cupy(name, given, cupy)
        if isinstance(given, _NUMPY_VALUES + PYTHON_VALUES):
            return self._host_value(name, given)
        torch = sys.modules.get("torch")
        if cupy and torch and isinstance(given, torch.Tensor) and given.is_cuda:
            return self._from_torch(name, given, cupy, torch)
        if not hasattr(given, "__dlpack_device__"):
            raise self._node.invalid(f"{name} must be an array or numbers, not {type(given).__name__}")
        if given.__dlpack_device__()[0] == _DLPACK_CPU:
            return self._host_value(name, np.from_dlpack(given))
        if not cupy:
            raise self._node.invalid(f"{name} must be on the {self._device.name} device, not on a GPU")
        return self._from_cupy(name, cupy.from_dlpack(given), cupy)

    def _host_value(self, name: str, given: Any) -> NDArray[Any]:
        try:
            array = np.asarray(given)
        except (ValueError, TypeError) as error:
            raise self._node.invalid(f"{name} must be a regular array of numbers ({error})") from error
        if not array.size and not isinstance(given, np.ndarray):
            return array.astype(np.int64)
        if array.dtype.kind in "US":
            return array.astype(object)
        self._dtype(name, array.dtype)
        return array

    def _from_cupy(self, name: str, array: Any, cupy: Any) -> Tensor:
        memory = array.data
        self._note_array(name, memory.device_id, cupy)
        dtype = self._dtype(name, array.dtype)
        return Tensor(self._device, memory.ptr, array.shape, dtype, array.flags.c_contiguous, array)

    def _from_torch(self, name: str, tensor: Any, cupy: Any, torch: Any) -> Tensor:
        gpu = tensor.get_device()
        self._note_array(name, gpu, cupy)
        if self.stream is _CURRENT_STREAM:
            self.stream = _stream_for_torch(torch.cuda.current_stream(gpu).cuda_stream, cupy)
        dtype = self._dtype(name, _torch_dtype(tensor.dtype))
        # A lazy conjugate or negation is a view whose memory holds other values.
        plain = tensor.is_contiguous() and not (tensor.is_conj() or tensor.is_neg())
        return Tensor(self._device, tensor.data_ptr(), tuple(tensor.shape), dtype, plain, tensor)

    def _note_array(self, name: str, gpu: int, cupy: Any) -> None:
        self.has_arrays = True
        if gpu != (current := cupy.cuda.runtime.getDevice()) and gpu >= 0:
            raise self._node.invalid(f"{name} must be on the current GPU, {current}, not on GPU {gpu}")

    def _dtype(self, name: str, dtype: Any) -> int:
        if (code := ONNX_DTYPES.get(dtype)) is None:
            raise self._node.invalid(f"{name} must have a dtype that ONNX has, not {dtype}")
        return code


@dataclass(frozen=True)
class _ForeignStream:
    pointer: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.pointer


def _stream_for_torch(pointer: int, cupy: Any) -> AbstractContextManager[object]:
    """PyTorch's current stream, unless that is the default one: then CuPy's."""
    if not pointer or pointer == cupy.cuda.get_current_stream().ptr:
        return nullcontext()
    stream: AbstractContextManager[object] = cupy.cuda.Stream.from_external(_ForeignStream(pointer))
    return stream


@cache
def _torch_dtype(dtype: object) -> Any:
    name = str(dtype).removeprefix("torch.")
    # PyTorch's types narrower than a byte are not packed as ONNX's are.
    return next(
        (known for known, code in ONNX_DTYPES.items() if known.name == name and BITS[code] >= 8), dtype
    )


def dtype_of(array: Any) -> int | None:
    """The ONNX dtype of a tensor or of a CuPy or PyTorch array."""
    if isinstance(array, Tensor):
        return array.dtype
    dtype = getattr(array, "dtype", None)
    if dtype is None:
        return None
    return ONNX_DTYPES.get(dtype if isinstance(dtype, np.dtype) else _torch_dtype(dtype))


def _is_untyped(given: object) -> bool:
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


def signature(inputs: Sequence[Input]) -> Hashable:
    """All that a plan depends on, except the contents of device memory."""
    return tuple(
        [
            (given.shape, given.dtype, given.contiguous)
            if isinstance(given, Tensor)
            else given
            if given is None
            else (given.shape, given.dtype, given.tobytes())
            for given in inputs
        ]
    )


def to_cupy(tensor: Tensor) -> Any:
    """A CuPy array over a freshly allocated tensor, or the tensor itself where CuPy lacks its dtype."""
    cupy = getattr(tensor.device, "cupy", None)
    if not cupy or tensor.dtype not in _CUPY_DTYPES:
        return tensor
    return cupy.ndarray(tensor.shape, NUMPY_DTYPES[tensor.dtype], tensor.owner)
