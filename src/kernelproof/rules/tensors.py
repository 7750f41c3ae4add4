"""Device memory as a rule sees it, and the C++ names of dtypes."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..core.case import Array
from ..core.dtypes import BY_NAME, CODES, STRING, DType, dtype_name
from ..devices.plan import Address, Pointing, Scratch
from ..devices.tensor import BITS, dense_strides, storage_bytes, to_storage

_CTYPES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned int",
    "uint64": "unsigned long long",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float32": "float",
    "float64": "double",
    "float8_e4m3fn": "__nv_fp8_e4m3",
    "float8_e5m2": "__nv_fp8_e5m2",
    "complex64": "float2",
    "complex128": "double2",
}
ANY_DTYPE = tuple(name for name, dtype in BY_NAME.items() if dtype != STRING and BITS[CODES[dtype]] >= 8)
"""Those whose elements take whole bytes."""


class Decline(Exception):
    """The kernels do not take this call."""


def as_dtype(given: DTypeLike) -> DType:
    """NumPy's own `float` is float64 and ONNX's is float32, so only names that give the width are taken."""
    if any(given is vague for vague in (float, int, None)) or (
        isinstance(given, str) and given not in BY_NAME
    ):
        raise ValueError(f"{given!r} names no dtype: expected one of {', '.join(BY_NAME)}")
    return BY_NAME[given] if isinstance(given, str) else np.dtype(given)


def ctype(dtype: DTypeLike) -> str:
    """The C++ type of an element, such as `__half` for float16."""
    name = dtype_name(as_dtype(dtype))
    if name not in _CTYPES:
        raise ValueError(f"CUDA has no type for {name}: name the entry point without ctype")
    return _CTYPES[name]


@dataclass(frozen=True, eq=False)
class DeviceTensor:
    """An input, an output or scratch memory. As an argument, a pointer to its first element."""

    name: str
    dtype: DType
    _shape: tuple[int, ...] | None
    address: Address = field(repr=False)
    alignment: int = 16
    """The largest power of two, up to 256, that its address is known to be a multiple of."""
    _read: Callable[[], Array] | None = field(default=None, repr=False)
    _strides: tuple[int, ...] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        if self._shape is None:
            raise ValueError(
                f"the shape of {self.name} depends on the data, so the rule has to find it: "
                "return a Measurement, and then a Plan with shapes"
            )
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def strides(self) -> tuple[int, ...]:
        """In elements. They are row-major unless the rule says that it takes others."""
        return self._strides or dense_strides(self.shape)

    @property
    def contiguous(self) -> bool:
        """Whether it is row-major."""
        return self._strides is None

    @property
    def nbytes(self) -> int:
        return storage_bytes(self.shape, CODES[self.dtype])

    @property
    def ctype(self) -> str:
        return ctype(self.dtype)

    def read(self) -> Array:
        """An input's values."""
        if self._read is None:
            raise ValueError(f"only inputs can be read, and not {self.name}: a Measurement reads scratch")
        return self._read()

    def __add__(self, elements: int) -> Pointing:
        """A pointer to a later element, as in C++."""
        offset = np.int64(storage_bytes((operator.index(elements),), CODES[self.dtype]))
        return Pointing(offset.view(np.uint64), ((0, self.address),))


def scratch(shape: int | Sequence[int], dtype: DTypeLike = "uint8") -> DeviceTensor:
    """Unset memory that the launches of one call share."""
    lengths, element = as_shape(shape), as_dtype(dtype)
    return DeviceTensor("scratch memory", element, lengths, Scratch(storage_bytes(lengths, CODES[element])))


def upload(values: ArrayLike, dtype: DTypeLike) -> DeviceTensor:
    """A small array, such as a shape, copied to the device for kernels to read."""
    array = np.array(values, as_dtype(dtype))
    return DeviceTensor("an uploaded array", array.dtype, array.shape, to_storage(array).tobytes())


def as_shape(given: int | Sequence[int]) -> tuple[int, ...]:
    shape = tuple(map(operator.index, given if np.ndim(given) else [given]))  # type: ignore[arg-type]
    if any(length < 0 for length in shape):
        raise ValueError(f"a length cannot be negative: {given}")
    return shape
