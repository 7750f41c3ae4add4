"""From what a rule passes to a kernel to what a launch plan holds."""

import ctypes
from typing import Any

import numpy as np

from ..devices.plan import Address, Pointing
from ..devices.tensor import to_storage
from .tensors import Decline, DeviceTensor


def as_argument(given: object, position: int) -> Any:
    """Python's numbers stay as they are, until the parameter's type is known."""
    if isinstance(given, DeviceTensor):
        return given.address
    if isinstance(given, ctypes.Structure | ctypes.Union):
        return _record(bytes(given))
    if isinstance(given, np.ndarray | np.void) and given.dtype.names and given.size == 1:
        return _record(given.tobytes())
    if isinstance(given, np.ndarray) and not given.dtype.hasobject:
        if given.dtype.names:
            return given.tobytes()
        return to_storage(given).tobytes() if given.ndim else given[()]
    if given is None or isinstance(given, int | float | bytes | np.generic | Pointing):
        return given
    advice = ": for an array on the device, pass upload(values, dtype)" * isinstance(given, list | tuple)
    raise TypeError(f"argument {position + 1} is a {type(given).__name__}, which no kernel takes{advice}")


def struct(**members: object) -> Any:
    """A C struct by value, with C's padding. Give the members in their order.

    Each is a NumPy scalar, a NumPy array for an array member, a tensor or None for a pointer, a list of
    those for an array of pointers, or another `struct`.
    """
    parts = {name: _member(name, value) for name, value in members.items()}
    layout = np.dtype([(name, value.dtype, value.shape) for name, (value, _) in parts.items()], align=True)
    record, pointers = np.zeros((), layout), list[tuple[int, Address]]()
    for name, (value, own) in parts.items():
        record[name] = value
        pointers += [(layout.fields[name][1] + place, address) for place, address in own]  # type: ignore[index]
    return Pointing(record, tuple(pointers)) if pointers else record


def view(tensor: DeviceTensor, rank: int) -> Any:
    """A tensor with its layout, by value, for a parameter of this type:

        struct View { T* data; long long shape[rank]; long long strides[rank]; };

    A tensor of lower rank gets leading axes of length 1.
    """
    if not isinstance(tensor, DeviceTensor):
        raise TypeError(f"view takes a tensor, such as an input or an output, not a {type(tensor).__name__}")
    if rank < 1:
        raise ValueError(f"the rank of a view should be at least 1, not {rank}")
    if (more := rank - tensor.ndim) < 0:
        raise Decline(f"{tensor.name} has more than {rank} axes")
    shape, strides = (1,) * more + tensor.shape, (0,) * more + tensor.strides
    return struct(data=tensor, shape=np.array(shape, np.int64), strides=np.array(strides, np.int64))


def _member(name: str, value: object) -> tuple[Any, list[tuple[int, Address]]]:
    """Its value, and where in that each address belongs."""
    if isinstance(value, np.generic | np.ndarray):
        return value, []
    if isinstance(value, Pointing):
        return value.value, list(value.addresses)
    if value is None or isinstance(value, DeviceTensor):
        return np.uint64(0), [(0, value.address)] if value else []
    if isinstance(value, list | tuple) and not any(isinstance(one, int | float) for one in value):
        items = [_member(name, one) for one in value]
        pointers = [
            (index * item.nbytes + place, address)
            for index, (item, own) in enumerate(items)
            for place, address in own
        ]
        return np.array([item for item, _ in items]), pointers
    raise TypeError(
        f"the member {name} needs a width, as in np.int32(3) or np.array([2, 3], np.int64), not {value!r:.80}"
    )


def _record(raw: bytes) -> Any:
    return np.frombuffer(raw, [("bytes", np.uint8, len(raw))])
