"""From a valid Pad to a launch of one of the kernels in `cuda/pad.cu`."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray

from kernelproof.devices.base import Dim3
from kernelproof.devices.plan import OUTPUT, Address, InputAddress, KernelLaunch

from ..launch import (
    I32,
    I64,
    MAX_THREADS,
    SECTOR_BYTES,
    UNSIGNED,
    VECTOR_BYTES,
    IndexType,
    block_threads,
    ceil_div,
    choose_path,
    count_tiles,
    index_type,
    launch_over,
    literal,
    program,
)
from .base import ValidCall
from .pad_axes import PaddedAxis, PaddedView

_THREADS = 128
_FEW_ELEMENTS = 1280
"""For each multiprocessor. Up to here every element gets a thread."""

_WORD = {1: 4, 2: 4, 4: 4, 8: 2, 16: 1}
_REPEATS = {1: 16, 2: 8, 4: 3, 8: 2, 16: 2}
"""By element size: the elements that a thread of `pad_words` stores at once, and how often it does so."""
_BATCH = 4
"""The most repeats that it has in flight."""
_BUSY_THREADS = 256
"""For each multiprocessor."""

_SIDE = {1: 64, 2: 64, 4: 64, 8: 32, 16: 32}
"""Of `pad_turned`'s square."""

_MIN_ROWS_BYTES, _MIN_ROWS_COORDINATES = 4 << 20, 7 << 17
_MAX_SEAM_SHARE, _MAX_SEAM_SHARE_WITH_REPEATS = 0.2, 0.08
"""`pad_words` is faster on a smaller output, or one with more seams."""
_MANY_REPEATS = 8
"""With fewer, the time of `pad_words` goes in locating, and so by the coordinates and not the bytes."""
_LONG_ROW_BYTES = 1024
_LONG_ROW_VECTORS, _SHORT_ROW_VECTORS = 2, 4
"""Small tiles suit the memory best, but short rows have many seams, which larger tiles share out better."""


def _entry(path: str, itemsize: int, index: IndexType, *sizes: int) -> str:
    return f"pad_{path}<{', '.join([UNSIGNED[itemsize], index.name, *map(str, sizes)])}>"


def _word_sizes(itemsize: int) -> tuple[int, int]:
    return _WORD[itemsize], min(_REPEATS[itemsize], _BATCH)


def _entries(index: IndexType) -> Iterator[str]:
    for itemsize in UNSIGNED:
        yield _entry("elements", itemsize, index)
        yield _entry("words", itemsize, index, *_word_sizes(itemsize))
        yield _entry("turned", itemsize, index, _SIDE[itemsize])
        yield _entry("rows", itemsize, index, _LONG_ROW_VECTORS)
        yield _entry("rows", itemsize, index, _SHORT_ROW_VECTORS)


PROGRAM_OF = {index: program("pad.cu", _entries(index)) for index in (I32, I64)}
_PACKED = program("pad.cu", ["pad_packed<2>", "pad_packed<4>"])
PROGRAMS = (*PROGRAM_OF.values(), _PACKED)
REPRESENTATIVE_ENTRIES = (
    _entry("rows", 1, I32, _LONG_ROW_VECTORS),
    _entry("rows", 2, I64, _SHORT_ROW_VECTORS),
    _entry("rows", 4, I32, _SHORT_ROW_VECTORS),
    _entry("elements", 4, I32),
    _entry("words", 1, I32, *_word_sizes(1)),
    _entry("words", 16, I64, *_word_sizes(16)),
    _entry("turned", 2, I32, _SIDE[2]),
    "pad_packed<4>",
)


@dataclass(frozen=True)
class _PadTiling:
    """What the kernels for whole bytes differ in."""

    path: str
    sizes: tuple[int, ...]
    """The last template arguments."""
    tiles: int
    block: Dim3
    fields: list[int]
    """Of the kernel's own struct."""
    first_axis: int = 0


def plan(
    view: PaddedView, bits: int, fill: NDArray[Any] | None, call: ValidCall, copy_to: Address | None = None
) -> KernelLaunch:
    """With `copy_to`, it writes that in place of the output, and fills with zeros."""
    addresses = (copy_to or OUTPUT, InputAddress(0), None if copy_to else InputAddress(2), literal(fill))
    if bits < 8:
        threads = block_threads(call.tuning, _THREADS)
        tiles = ceil_div(view.count * bits, 8 * threads)
        arguments = (*addresses, view.struct(tiles, I64))
        return launch_over(tiles, call.tuning, _PACKED, f"pad_packed<{bits}>", (threads, 1, 1), arguments)
    itemsize, index = bits // 8, index_type(view.largest_index, call.tuning)
    tiling = _choose(view, itemsize, call)(view, itemsize, index, call)
    structs = [index.struct(tiling.fields)] if tiling.fields else []
    structs.append(view.struct(tiling.tiles, index, tiling.first_axis))
    entry = _entry(tiling.path, itemsize, index, *tiling.sizes)
    return launch_over(
        tiling.tiles, call.tuning, PROGRAM_OF[index], entry, tiling.block, (*addresses, *structs)
    )


def _choose(view: PaddedView, itemsize: int, call: ValidCall) -> Callable[..., _PadTiling]:
    correct: list[Callable[..., _PadTiling]] = [_words, _elements]
    fastest = correct[0]
    if row := _best_row(view, itemsize):
        correct += [partial(_rows, row, vectors) for vectors in (_SHORT_ROW_VECTORS, _LONG_ROW_VECTORS)]
        if _suits_rows(view, row, itemsize):
            fastest = correct[-2 if row.size * itemsize < _LONG_ROW_BYTES else -1]
    if len(view.axes) > 1:
        along = min(range(1, len(view.axes)), key=lambda number: abs(view.axes[number].stride) or math.inf)
        correct.append(partial(_turned, along))
        axis, inner = view.axes[along], math.prod(axis.size for axis in view.axes[:along])
        runs = (abs(view.axes[0].stride), inner, axis.kept)
        if abs(axis.stride) == 1 and min(runs) * itemsize >= SECTOR_BYTES:
            fastest = correct[-1]
    if view.count <= _FEW_ELEMENTS * call.device.multiprocessors:
        fastest = _elements
    return choose_path(fastest, correct, call.tuning)


def _suits_rows(view: PaddedView, row: PaddedAxis, itemsize: int) -> bool:
    seams, large = _seam_share(row, view.mode, itemsize), view.count * itemsize > _MIN_ROWS_BYTES
    if view.repeats >= _MANY_REPEATS:
        return large and seams <= _MAX_SEAM_SHARE_WITH_REPEATS
    return (large or view.count * len(view.axes) > _MIN_ROWS_COORDINATES) and seams <= _MAX_SEAM_SHARE


def _elements(view: PaddedView, itemsize: int, index: IndexType, call: ValidCall) -> _PadTiling:
    threads = block_threads(call.tuning)
    return _PadTiling("elements", (), ceil_div(view.count, threads), (threads, 1, 1), [])


def _words(view: PaddedView, itemsize: int, index: IndexType, call: ValidCall) -> _PadTiling:
    word, count, outer = _WORD[itemsize], view.count, view.axes[-1]
    span, source_step = count, 0
    if view.repeats > 1:
        # Repeats spread the cost of locating, as long as enough threads remain.
        spare = count // (word * _BUSY_THREADS * call.device.multiprocessors)
        repeats = (
            5 if call.tuning.max_blocks else min((spare + _BATCH // 2) // _BATCH * _BATCH, _REPEATS[itemsize])
        )
        wanted, period = ceil_div(count, max(repeats, 1)), count // outer.size
        unit = math.lcm(period, SECTOR_BYTES // itemsize)
        unit = unit if unit <= wanted else math.lcm(period, word)
        span = min(ceil_div(wanted, unit) * unit, count)
        source_step = span // period % outer.size * outer.stride
    threads = block_threads(call.tuning, _THREADS)
    tiles = ceil_div(span, threads * word) + 1
    return _PadTiling(
        "words", _word_sizes(itemsize), tiles, (threads, 1, 1), [*index.divisor(span), source_step]
    )


def _turned(along: int, view: PaddedView, itemsize: int, index: IndexType, call: ValidCall) -> _PadTiling:
    length, inner = view.axes[along].size, math.prod(axis.size for axis in view.axes[:along])
    side = _SIDE[itemsize] if length > 32 else 32
    block = (8, 2, 1) if call.tuning.max_blocks else (side, MAX_THREADS // side, 1)
    tiles_along, columns = ceil_div(length, block[0]), view.count // length
    fields = [*index.divisor(inner), *index.divisor(tiles_along), columns]
    tiles = tiles_along * ceil_div(columns, block[0])
    return _PadTiling("turned", (_SIDE[itemsize],), tiles, block, fields, along)


def _rows(
    row: PaddedAxis, vectors: int, view: PaddedView, itemsize: int, index: IndexType, call: ValidCall
) -> _PadTiling:
    threads = block_threads(call.tuning, _THREADS)
    fields = [*index.divisor(row.size), row.before, row.before + row.kept]
    tiles = count_tiles(view.count, itemsize, threads * vectors)
    return _PadTiling("rows", (vectors,), tiles, (threads, 1, 1), fields)


def _best_row(view: PaddedView, itemsize: int) -> PaddedAxis | None:
    """Of the ways to see the output as rows whose middle is one run of the input, that with fewest seams."""
    inner, *outer = view.axes
    if inner.stride != 1:
        return None
    rows = [inner, outer[0].merged(inner)] if outer and outer[0].continues(inner) else [inner]
    return min(rows, key=lambda row: _seam_share(row, view.mode, itemsize))


def _seam_share(row: PaddedAxis, mode: str, itemsize: int) -> float:
    """Roughly how much of the output `pad_rows` would have to handle element by element."""
    lanes = VECTOR_BYTES // itemsize
    padding = row.before + row.after
    return (lanes - 1 + (min(padding, lanes - 1) if mode == "constant" else padding)) / row.size
