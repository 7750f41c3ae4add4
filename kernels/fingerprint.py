"""The quick look that a warm call takes at its arguments.

A call whose key was seen before needs no checks but those on its addresses. Whatever is not recognised here
gets a key that equals nothing, and `arrays.py` then says what is wrong with it.
"""

import pickle
import sys
from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np

from kernelproof.devices.tensor import Tensor

PYTHON_VALUES = (int, float, complex, list, tuple, range)
NUMPY_VALUES = (np.ndarray, np.generic)
_OWN_KEYS = frozenset({type(None), int, str, type})
_COMMON_HOST_VALUES = frozenset({list, tuple, float, np.ndarray})
_DLPACK_CPU = 1

Stream = AbstractContextManager[object]


def fingerprint(arguments: list[Any], cupy: Any) -> tuple[Hashable, list[int], Stream | None]:
    """All that a plan depends on, each argument's device address or 0, and a stream to switch to.

    DLPack arrays are replaced, in `arguments`, by CuPy or NumPy views.
    """
    key: list[Hashable] = [cupy and cupy.cuda.runtime.getDevice()]
    addresses = [0] * len(arguments)
    array_type, stream = cupy and cupy.ndarray, None
    for position, given in enumerate(arguments):
        kind = type(given)
        if kind is array_type:
            memory = given.data
            addresses[position] = memory.ptr
            key.append((given.shape, given.strides, given.dtype, memory.device_id))
        elif kind in _OWN_KEYS:
            key.append(given)
        elif kind in _COMMON_HOST_VALUES:
            key.append(value_key(given))
        elif isinstance(given, Tensor):
            addresses[position] = given.pointer
            key.append((given.shape, given.strides, given.dtype, given.contiguous, given.device))
        elif cupy and is_torch_gpu_tensor(given):
            addresses[position], gpu = given.data_ptr(), given.get_device()
            key.append((given.shape, given.stride(), given.dtype, is_lazy(given), gpu))
            stream = stream or _torch_stream(gpu, cupy)
        elif (view := _dlpack_view(given, cupy)) is not None:
            arguments[position] = view
            return fingerprint(arguments, cupy)
        else:
            key.append(value_key(given))
    return tuple(key), addresses, stream


def value_key(value: Any) -> Hashable:
    """Tells apart what `==` would not: 1, 1.0 and True, or 0.0 and -0.0."""
    kind = type(value)
    if kind in _OWN_KEYS or isinstance(value, np.dtype):
        return cast(Hashable, value)
    if isinstance(value, NUMPY_VALUES):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, PYTHON_VALUES):
        try:
            return pickle.dumps(value)
        except (pickle.PicklingError, TypeError, AttributeError):
            pass
    return object()


def is_torch_gpu_tensor(given: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor) and given.is_cuda


def is_lazy(torch_tensor: Any) -> bool:
    """A lazy conjugate or negation is a view whose memory holds other values."""
    return bool(torch_tensor.is_conj() or torch_tensor.is_neg())


def _dlpack_view(given: Any, cupy: Any) -> Any:
    if isinstance(given, np.ndarray) or not hasattr(given, "__dlpack_device__"):
        return None
    if given.__dlpack_device__()[0] == _DLPACK_CPU:
        return np.from_dlpack(given)
    return cupy.from_dlpack(given) if cupy else None


def _torch_stream(gpu: int, cupy: Any) -> Stream | None:
    """PyTorch's current stream, unless that is the default one: then CuPy's stays."""
    # torch.cuda.current_stream() would cost as much as the launch. Triton asks in this way too.
    pointer = sys.modules["torch"]._C._cuda_getCurrentRawStream(gpu)
    return _wrapped_stream(_ForeignStream(pointer), cupy) if pointer else None


@dataclass(frozen=True)
class _ForeignStream:
    pointer: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.pointer


@lru_cache(maxsize=256)
def _wrapped_stream(foreign: _ForeignStream, cupy: Any) -> Stream:
    stream: Stream = cupy.cuda.Stream.from_external(foreign)
    return stream
