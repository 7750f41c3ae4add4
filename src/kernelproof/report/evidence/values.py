"""Elements of any ONNX dtype, as text and as numbers to plot."""

import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ...core.case import Array
from ...core.dtypes import dtype_name

Index = tuple[int, ...]
_MAX_STRING = 24


def value_text(array: Array, index: Index) -> str:
    """Enough digits to tell the element from every other number of its dtype."""
    value = array[index]
    if array.dtype.kind not in "OSUT":
        return str(value).strip("()")
    string = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return json.dumps(string[:_MAX_STRING], ensure_ascii=False) + "…" * (len(string) > _MAX_STRING)


def bits_text(array: Array, index: Index) -> str:
    if array.dtype.kind in "OSUT":
        return ""
    # A scalar may pass through a wider float, which would quieten a signalling NaN; a slice keeps its bits.
    key: tuple[slice | int, ...] = (slice(None), *index)
    element = np.ascontiguousarray(array[np.newaxis][key])
    width = array.itemsize // 2 if array.dtype.kind == "c" else array.itemsize
    return " ".join(f"0x{word:0{2 * width}x}" for word in element.view(f"u{width}").tolist())


def is_real(array: Array) -> bool:
    return array.dtype.kind not in "OSUTc"


def as_floats(array: Array) -> NDArray[np.float64]:
    return np.asarray(array).astype(np.float64)


def describe(array: Array) -> str:
    return f"{dtype_name(array.dtype)} {index_text(array.shape)}"


def index_text(parts: Iterable[object]) -> str:
    return f"[{', '.join(map(str, parts))}]"


def unravel(position: int, shape: Index) -> Index:
    return tuple(map(int, np.unravel_index(position, shape))) if shape else ()


def spread(items: NDArray[np.intp], limit: int) -> NDArray[np.intp]:
    """At most `limit` of the items, evenly spaced, with the first and the last."""
    return items[spaced(len(items), limit)]


def spaced(count: int, limit: int) -> NDArray[np.intp]:
    return np.linspace(0, count - 1, min(count, limit)).round().astype(np.intp)


def around(centre: int, length: int, limit: int) -> range:
    start = max(0, min(centre - limit // 2, length - limit))
    return range(start, min(start + limit, length))
