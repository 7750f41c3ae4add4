"""Launch shapes, and the Python side of the structs in `cuda/common.cuh`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kernelproof.devices.base import Dim3, Program
from kernelproof.devices.plan import KernelLaunch
from kernelproof.devices.tensor import to_storage

from .tuning import Tuning

_SOURCES = Path(__file__).parent / "cuda"
_MAX_BLOCKS = 2**31 - 1

MAX_THREADS = 256
WARP = 32
VECTOR_BYTES = 16
SECTOR_BYTES = 32
UNSIGNED = {1: "u8", 2: "u16", 4: "u32", 8: "u64", 16: "u128"}
"""The CUDA type that carries the bits of an element of so many bytes."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class IndexType:
    name: str
    scalar: type[np.signedinteger[Any]]
    bits: int

    def divisor(self, value: int) -> tuple[int, int, int]:
        """A `Divisor`, by Granlund and Montgomery's method. Zero stands for none."""
        if value == 0:
            return 0, 0, 0
        shift = (value - 1).bit_length()
        multiplier = (((1 << shift) - value) << self.bits) // value + 1
        return value, self.wrapped(multiplier), shift

    def wrapped(self, number: int) -> int:
        """The value of this type that has the same low bits."""
        half = 1 << (self.bits - 1)
        return (number + half) % (2 * half) - half

    def struct(self, fields: Sequence[int]) -> NDArray[Any]:
        return struct(fields, self.scalar)


I32 = IndexType("i32", np.int32, 32)
I64 = IndexType("i64", np.int64, 64)


def index_type(largest: int, tuning: Tuning) -> IndexType:
    """32 bits where they hold `largest`, with room for a last tile that hangs over the end."""
    return I64 if tuning.wide_indices or largest >= 2**31 - 2**20 else I32


def struct(fields: Sequence[float], dtype: DTypeLike) -> NDArray[Any]:
    """A struct whose fields all have one type."""
    return np.array(fields, dtype).view([("fields", dtype, (len(fields),))])


def joined(*parts: NDArray[Any]) -> NDArray[Any]:
    """The fields of several structs as one. The caller sees to it that C would add no padding."""
    return struct(list(b"".join(part.tobytes() for part in parts)), np.uint8)


def literal(elements: NDArray[Any] | None) -> NDArray[Any]:
    """A `Literal` that holds a host value, or zeros."""
    raw = b"" if elements is None else to_storage(elements).tobytes()
    return struct(list(raw.ljust(32, b"\0")), np.uint8)


def program(file_name: str, entries: Iterable[str]) -> Program:
    text = (_SOURCES / file_name).read_text(encoding="utf-8-sig")
    return Program(file_name, text, tuple(entries), _SOURCES)


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


def even_share(total: int, at_most: int) -> int:
    """The size of the fewest near-equal parts of `total` that are no larger than `at_most`."""
    return ceil_div(total, ceil_div(total, at_most))


def block_threads(tuning: Tuning, usual: int = MAX_THREADS) -> int:
    """A capped grid also gets the smallest blocks, so that a small output spans many tiles."""
    return WARP if tuning.max_blocks else usual


def launch_over(
    tiles: int,
    tuning: Tuning,
    source: Program,
    entry: str,
    block: Dim3,
    arguments: tuple[Any, ...],
    shared_bytes: int = 0,
) -> KernelLaunch:
    """Every kernel loops over its tiles, and calls `wait_for_earlier_kernels`."""
    grid = (min(tiles, tuning.max_blocks or _MAX_BLOCKS), 1, 1)
    return KernelLaunch(source, entry, grid, block, arguments, shared_bytes, waits_itself=True)


def channels_last_order(by_axis: Sequence[Item]) -> tuple[Item, ...]:
    """In the order that the axes of a channels-last tensor have in memory."""
    return (by_axis[0], *by_axis[2:], by_axis[1])


def count_tiles(count: int, itemsize: int, vectors_per_tile: int) -> int:
    """Tiles start at a sector, which may be up to one element short of a sector before the output."""
    return ceil_div((count - 1) * itemsize + SECTOR_BYTES, vectors_per_tile * VECTOR_BYTES)


def choose_path(fastest: Item, correct: Sequence[Item], tuning: Tuning) -> Item:
    return correct[tuning.path % len(correct)] if tuning.path else fastest
