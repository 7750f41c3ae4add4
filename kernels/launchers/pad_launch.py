"""From a valid Pad to a launch of one of the kernels in `cuda/pad.cu`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from kernelproof.devices.plan import OUTPUT, InputAddress, KernelLaunch

from ..launch import (
    I32,
    I64,
    UNSIGNED,
    VECTOR_BYTES,
    IndexType,
    block_threads,
    ceil_div,
    choose_path,
    count_tiles,
    grid_for,
    index_type,
    literal,
    program,
)
from ..tuning import Tuning
from .base import Shape

MAX_RANK = 32
_THREADS = 128
_MAX_SEAM_SHARE = 0.2
_ELEMENT_VECTORS = {1: 1, 2: 1, 4: 2, 8: 4, 16: 4}
"""Vectors for each thread of `pad_elements`, by element size."""
_LONG_ROW_BYTES = 1024
_LONG_ROW_VECTORS, _SHORT_ROW_VECTORS = 2, 4
"""Small tiles suit the memory best, but short rows have many seams, which larger tiles share out better."""


def _entry(path: str, itemsize: int, index: IndexType, vectors: int) -> str:
    return f"pad_{path}<{UNSIGNED[itemsize]}, {index.name}, {vectors}>"


def _entries(index: IndexType) -> Iterator[str]:
    for itemsize, vectors in _ELEMENT_VECTORS.items():
        yield _entry("elements", itemsize, index, vectors)
        yield _entry("rows", itemsize, index, _LONG_ROW_VECTORS)
        yield _entry("rows", itemsize, index, _SHORT_ROW_VECTORS)


_BY_INDEX = {index: program("pad.cu", _entries(index)) for index in (I32, I64)}
_PACKED = program("pad.cu", ["pad_packed<2>", "pad_packed<4>"])
PROGRAMS = (*_BY_INDEX.values(), _PACKED)
REPRESENTATIVE_ENTRIES = (
    _entry("rows", 1, I32, _LONG_ROW_VECTORS),
    _entry("rows", 2, I64, _SHORT_ROW_VECTORS),
    _entry("rows", 4, I32, _SHORT_ROW_VECTORS),
    _entry("elements", 1, I32, _ELEMENT_VECTORS[1]),
    _entry("elements", 16, I64, _ELEMENT_VECTORS[16]),
    "pad_packed<4>",
)


@dataclass(frozen=True)
class _Axis:
    """`kept` input elements, `stride` apart, with padding on either side."""

    before: int
    kept: int
    after: int
    stride: int

    @property
    def size(self) -> int:
        return self.before + self.kept + self.after

    def continues(self, inner: "_Axis") -> bool:
        """Whether a step along this axis follows straight on from the end of an unpadded `inner`."""
        return inner.size == inner.kept and self.stride == inner.kept * inner.stride

    def merged(self, inner: "_Axis") -> "_Axis":
        return _Axis(self.before * inner.kept, self.kept * inner.kept, self.after * inner.kept, inner.stride)

    def fields(self, mode: str, index: IndexType) -> list[int]:
        """A `PadAxis`."""
        period, shift, limit = 0, -self.before, self.kept - 1
        if mode in ("reflect", "wrap") and 1 < self.kept < self.size:
            period = self.kept if mode == "wrap" else 2 * self.kept - 2
            # A wrapped phase is mirrored from so far away that it is always the lesser of the two.
            shift, limit = shift % period, 2 * period if mode == "wrap" else period
        return [*index.divisor(self.size), *index.divisor(period), shift, limit, self.stride]


def _simplify(data: Shape, widths: Sequence[tuple[int, int]], mode: str) -> tuple[int, list[_Axis]]:
    """The offset of the first element that survives cropping, and the fewest axes, innermost first."""
    origin, stride = 0, 1
    axes: list[_Axis] = []
    for length, (begin, end) in zip(reversed(data), reversed(widths), strict=True):
        axis = _Axis(max(begin, 0), length + min(begin, 0) + min(end, 0), max(end, 0), stride)
        if axis.kept <= 0:
            count = math.prod(length + sum(width) for length, width in zip(data, widths, strict=True))
            return 0, [_Axis(0, 0, count, 1)]
        origin += max(-begin, 0) * stride
        stride *= length
        # Reflect and edge move whole rows of the inner axis, which one merged axis could not express.
        if axes and axis.continues(axes[-1]) and (mode in ("constant", "wrap") or axis.size == axis.kept):
            axes[-1] = axis.merged(axes[-1])
        elif axis.size > 1:
            axes.append(axis)
    return origin, axes or [_Axis(0, 1, 0, 1)]


def _seam_share(row: _Axis, mode: str, itemsize: int) -> float:
    """Roughly how much of the output `pad_rows` would have to handle element by element."""
    lanes = VECTOR_BYTES // itemsize
    padding = row.before + row.after
    return (lanes - 1 + (min(padding, lanes - 1) if mode == "constant" else padding)) / row.size


def _rows(axes: list[_Axis]) -> list[_Axis]:
    """The ways to see the output as rows whose middle is one run of the input."""
    if axes[0].stride != 1:
        return []
    return [axes[0], axes[1].merged(axes[0])] if axes[1:] and axes[1].continues(axes[0]) else [axes[0]]


def plan(
    data: Shape,
    widths: Sequence[tuple[int, int]],
    mode: str,
    bits: int,
    fill: NDArray[Any] | None,
    tuning: Tuning,
) -> KernelLaunch:
    origin, axes = _simplify(data, widths, mode)
    count, input_count = math.prod(axis.size for axis in axes), math.prod(data)
    threads, row = block_threads(tuning, _THREADS), axes[0]
    if bits < 8:
        index, source, entry = I64, _PACKED, f"pad_packed<{bits}>"
        tiles = ceil_div(count * bits, 8 * threads)
    else:
        itemsize = bits // 8
        longest_phase = max(axis.size + 2 * axis.kept for axis in axes) if mode != "constant" else 0
        index = index_type(max(count, input_count, longest_phase), tuning)
        path, vectors = "elements", _ELEMENT_VECTORS[itemsize]
        if rows := _rows(axes):
            row = min(rows, key=lambda row: _seam_share(row, mode, itemsize))
            paths = [(path, vectors), ("rows", _SHORT_ROW_VECTORS), ("rows", _LONG_ROW_VECTORS)]
            few_seams = _seam_share(row, mode, itemsize) <= _MAX_SEAM_SHARE
            fastest = paths[0 if not few_seams else 1 if row.size * itemsize < _LONG_ROW_BYTES else 2]
            path, vectors = choose_path(fastest, paths, tuning)
        source, entry = _BY_INDEX[index], _entry(path, itemsize, index, vectors)
        tiles = count_tiles(count, itemsize, threads * vectors)

    fields = [tiles, count, input_count, origin, mode == "constant", len(axes)]
    fields += [*index.divisor(row.size), row.before, row.before + row.kept]
    axis_fields = [axis.fields(mode, index) for axis in axes]
    for one_axis in axis_fields + [[0] * len(axis_fields[0])] * (MAX_RANK - len(axes)):
        fields += one_axis
    arguments = (OUTPUT, InputAddress(0), InputAddress(2), literal(fill), index.struct(fields))
    return KernelLaunch(source, entry, grid_for(tiles, tuning), (threads, 1, 1), arguments)
