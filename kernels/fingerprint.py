"""The quick look that a warm call takes at its arguments.

A call whose key was seen before needs no checks but those on its addresses. One with an argument that is not
recognised here has no key: `arrays.py` then makes a view of that, or says what is wrong with it.
"""

import pickle
import sys
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from kernelproof.devices import Device
from kernelproof.devices.cuda import current_gpu
from kernelproof.devices.tensor import Tensor

PYTHON_VALUES = (int, float, complex, list, tuple, range)
NUMPY_VALUES = (np.ndarray, np.generic)
_ITSELF, CUPY, TORCH, _PYTHON, _TENSOR, _NUMPY, _OTHER = range(1, 8)
_KINDS: dict[type, int] = dict.fromkeys((type(None), int, str), _ITSELF)


def fingerprint(arguments: Sequence[Any], follows_gpu: bool = False) -> tuple[Hashable, list[int]]:
    """All that a plan depends on, or None, and each argument's device address or 0.

    With `follows_gpu`, a call without arrays depends on which GPU is current.
    """
    key = list(arguments)
    addresses, is_recognised = [0] * len(key), True
    for position, given in enumerate(arguments):
        kind = _KINDS.get(type(given)) or kind_of(given)
        if kind == _ITSELF:
            continue
        try:
            if kind == CUPY:
                memory = given.data
                addresses[position] = memory.ptr
                key[position] = given.shape, given.strides, given.dtype, memory.device_id
            elif kind == _PYTHON:
                # This tells apart what `==` would not: 1, 1.0 and True, or 0.0 and -0.0.
                key[position] = pickle.dumps(given)
            elif kind == TORCH and given.is_cuda:
                addresses[position] = given.data_ptr()
                is_lazy = given.is_conj() or given.is_neg()
                key[position] = given.shape, given.stride(), given.dtype, given.get_device(), is_lazy
            elif kind == _TENSOR:
                addresses[position] = given.pointer
                key[position] = given.shape, given.strides, given.dtype, given.device, given.contiguous
            elif kind == _NUMPY:
                key[position] = given.dtype, given.shape, given.tobytes()
            else:
                is_recognised = False
        except (pickle.PicklingError, TypeError, AttributeError, RuntimeError):
            is_recognised = False
    if follows_gpu and not any(addresses):
        key.append(current_gpu())
    return tuple(key) if is_recognised else None, addresses


def kind_of(given: object) -> int:
    if type(given) not in _KINDS:
        cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
        classes: list[tuple[Any, int]] = [
            ((type, str, np.dtype, Device), _ITSELF),
            (getattr(cupy, "ndarray", ()), CUPY),
            (getattr(torch, "Tensor", ()), TORCH),
            (tuple(getattr(torch, name, ()) for name in ("Size", "dtype", "device")), _ITSELF),
            (Tensor, _TENSOR),
            (NUMPY_VALUES, _NUMPY),
            (PYTHON_VALUES, _PYTHON),
        ]
        _KINDS[type(given)] = next((kind for bases, kind in classes if isinstance(given, bases)), _OTHER)
    return _KINDS[type(given)]


def is_torch_gpu_tensor(given: Any) -> bool:
    return kind_of(given) == TORCH and given.is_cuda


def gpu_of(given: Any) -> int | None:
    """Where a CuPy array, a PyTorch tensor or a `Tensor` lies, if that is a GPU."""
    kind = kind_of(given)
    if kind == _TENSOR:
        return given.device.index if given.device.name == "cuda" else None
    index: int = (
        given.data.device_id if kind == CUPY else given.get_device() if is_torch_gpu_tensor(given) else -1
    )
    return index if index >= 0 else None
