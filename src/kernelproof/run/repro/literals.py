"""Values as Python source. Every bit of a tensor survives, and text stays text."""

import base64
import math
import re
import textwrap
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from ...core.case import Array, Tiles
from ...core.dtypes import STRING, DType, bits_of, is_float, is_integer
from ...references.expectation import bits_differ

WIDTH = 100
_ALWAYS_LISTED = 12
_MOST_LISTED = 256
_LONGEST_PERIOD = 4096


def dtype_source(dtype: DType) -> str:
    if dtype.kind in "Ob":
        return "object" if dtype == STRING else "bool"
    return f"{'ml_dtypes' if needs_ml_dtypes(dtype) else 'np'}.{dtype.name}"


def needs_ml_dtypes(dtype: DType) -> bool:
    return dtype.type.__module__ != "numpy"


def words_source(dtype: DType) -> str:
    """The type that shows an element's bits."""
    return f"np.uint{8 * dtype.itemsize}"


def array_source(array: Array, tiles: Tiles = ()) -> str:
    if math.prod(tiles) > 1:
        return call_source("np.tile", [array_source(array), repr(tiles)])
    if not array.size:
        return f"np.zeros({array.shape}, {dtype_source(array.dtype)})"
    flat = array.reshape(-1)
    if array.size > _ALWAYS_LISTED and (pattern := _pattern(flat, array.shape)):
        return pattern
    if array.size > _MOST_LISTED and array.dtype != STRING:
        return _compressed(array)
    return _listed(array)


def call_source(function: str, arguments: Sequence[str], brackets: str = "()") -> str:
    line = f"{function}{brackets[0]}{', '.join(arguments)}{brackets[1]}"
    if len(line) <= WIDTH - 12 and "\n" not in line:
        return line
    body = "".join(f"{argument},\n" for argument in arguments)
    return f"{function}{brackets[0]}\n{textwrap.indent(body, '    ')}{brackets[1]}"


def docstring_text(text: str) -> str:
    """A paragraph that can neither end a docstring nor steer a terminal."""
    shown = "".join(char if char.isprintable() else repr(char)[1:-1] for char in " ".join(text.split()))
    wrapped = textwrap.fill(shown, WIDTH, break_on_hyphens=False)
    return re.sub(r'"(?="|$)|^"', r'\\"', wrapped.replace("\\", "\\\\"))


def _pattern(flat: Array, shape: tuple[int, ...]) -> str:
    dtype = dtype_source(flat.dtype)
    period = _period(flat)
    if period == 1 and (number := _numbers(flat[:1])) and flat.dtype != STRING:
        return f"np.full({shape}, {number[0]}, {dtype})"
    if period:
        return call_source("np.resize", [array_source(flat[:period]), repr(shape)])
    if (is_float(flat.dtype) or is_integer(flat.dtype)) and abs(first := float(flat[0])) < 2**31:
        start, stop = int(first), int(first) + flat.size
        with np.errstate(all="ignore"):
            if np.arange(start, stop).astype(flat.dtype).tobytes() == flat.tobytes():
                return f"np.arange({start}, {stop}).astype({dtype}){_reshaped(shape)}"
    return ""


def _period(flat: Array) -> int:
    """After how many elements it repeats, or 0 if it does not."""
    head = flat[1 : 1 + min(_LONGEST_PERIOD, flat.size // 2)]
    for period in (np.flatnonzero(~bits_differ(head, np.resize(flat[:1], head.size))) + 1).tolist():
        # The short look first rules out most periods of a large tensor cheaply.
        if not any(
            bits_differ(part[period:], part[:-period]).any() for part in (flat[: 2 * head.size], flat)
        ):
            return int(period)
    return 0


def _listed(array: Array) -> str:
    flat, dtype = array.reshape(-1), dtype_source(array.dtype)
    if array.dtype.kind == "c":
        parts = np.ascontiguousarray(flat).view(flat.real.dtype)
        return f"{_listed(parts)}.view({dtype}){_reshaped(array.shape)}"
    items, view = _numbers(flat), ""
    if not items:
        items = [f"{word:#0{2 + 2 * array.itemsize}x}" for word in bits_of(flat).tolist()]
        dtype, view = words_source(array.dtype), f".view({dtype})"
    if len(nested := _nested(items, array.shape)) <= WIDTH - 40:
        return f"np.array({nested}, {dtype}){view}"
    rows = textwrap.indent("\n".join(_rows(items)), "    ")
    return f"np.array([\n{rows}\n], {dtype}){view}{_reshaped(array.shape)}"


def _numbers(flat: Array) -> list[str]:
    """Nothing if decimals would lose a bit, as they do of a NaN's payload."""
    if flat.dtype.kind == "c":
        return []
    if flat.dtype == STRING:
        return [repr(str(item) if isinstance(item, str) else item) for item in flat]
    with np.errstate(all="ignore"):
        values = [float(str(item)) for item in flat] if is_float(flat.dtype) else flat.tolist()
        if np.array(values, flat.dtype).tobytes() != flat.tobytes():
            return []
    return [re.sub("nan|inf", r"np.\g<0>", repr(value)) for value in values]


def _nested(items: Sequence[str], shape: tuple[int, ...]) -> str:
    for length in reversed(shape):
        items = [f"[{', '.join(items[at : at + length])}]" for at in range(0, len(items), length)]
    return items[0]


def _rows(items: Iterable[str]) -> list[str]:
    rows = [""]
    for item in items:
        if rows[-1] and len(rows[-1]) + len(item) > WIDTH - 10:
            rows.append("")
        rows[-1] += f"{item}, "
    return [row.rstrip() for row in rows]


def _compressed(array: Array) -> str:
    text, step = base64.b64encode(zlib.compress(array.tobytes())).decode(), WIDTH - 12
    rows = "".join(f'    "{text[at : at + step]}"\n' for at in range(0, len(text), step))
    content = f"zlib.decompress(base64.b64decode(\n{rows}))"
    return f"np.frombuffer({content}, {dtype_source(array.dtype)}){_reshaped(array.shape)}"


def _reshaped(shape: tuple[int, ...]) -> str:
    return "" if len(shape) == 1 else f".reshape({', '.join(map(str, shape)) or '()'})"
