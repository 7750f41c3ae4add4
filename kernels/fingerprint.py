"""The quick look that a warm call takes at its arguments.

A call whose key was seen before needs no checks but those on its addresses. One with an argument that is not
recognised here has no key: `arrays.py` then makes a view of that, or says what is wrong with it.
"""

import marshal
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
_ITSELF, CUPY, TORCH, _PYTHON, _TENSOR, _NUMPY, _OTHER = range(7)
_KINDS: dict[type, int] = dict.fromkeys((type(None), int, str), _ITSELF)
_MARSHALLED_BUFFER = ord("s")


def fingerprint(
    arguments: Sequence[Any], context: object = None, follows_gpu: bool = False
) -> tuple[Hashable, list[int]]:
    """A key for the arguments in that `context`, or None, and each argument's device address or 0.

    With `follows_gpu`, a call without arrays depends on which GPU is current.
    """
    key, addresses = [*arguments, context], [0] * len(arguments)
    position, is_recognised = -1, True
    for given in arguments:
        position += 1  # Quicker than enumerate.
        if given is None:
            continue
        try:
            kind = _KINDS[type(given)]
        except KeyError:
            kind = kind_of(given)
        if kind == CUPY:
            memory = given.data
            addresses[position] = memory.ptr
            key[position] = given.shape, given._c_contiguous or given.strides, given.dtype, memory.device_id
        elif kind == _ITSELF:
            continue
        elif kind == _PYTHON:
            key[position] = _exact(given)
        elif kind == TORCH and given.is_cuda:
            try:
                addresses[position] = given.data_ptr()
                is_lazy = given.is_conj() or given.is_neg()
                strides = given.is_contiguous() or given.stride()
                key[position] = given.shape, strides, given.dtype, given.get_device(), is_lazy
            except RuntimeError:  # It is sparse or nested.
                is_recognised = False
        elif kind == _TENSOR:
            addresses[position] = given.pointer
            key[position] = given.shape, given.strides, given.dtype, given.device, given.contiguous
        elif kind == _NUMPY:
            key[position] = given.dtype, given.shape, given.tobytes()
        else:
            is_recognised = False
    if follows_gpu and not (addresses[0] or any(addresses)):
        key.append(current_gpu())
    return tuple(key) if is_recognised else None, addresses


def _exact(numbers: Any) -> Hashable:
    """Tells apart what `==` would not: 1, 1.0 and True, or 0.0 and -0.0."""
    try:
        # marshal is twice as quick as pickle, but writes a NumPy value without its type.
        quick = marshal.dumps(numbers, 2)
        if _MARSHALLED_BUFFER not in quick:
            return quick
    except ValueError:
        pass
    try:
        return pickle.dumps(numbers)
    except (pickle.PicklingError, TypeError, AttributeError):
        return object()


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
