"""The instantiations of the kernels in `cuda/grid_sample.cu`."""

from dataclasses import dataclass
from typing import Literal

from onnx import TensorProto

from kernelproof.devices.base import Program
from kernelproof.devices.tensor import BITS

from ..launch import UNSIGNED, program

_F32, _F16, _BF16, _F64 = TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE
_TYPE_NAMES: dict[int, str] = {_F32: "f32", _F16: "f16", _BF16: "bf16", _F64: "f64"}
_TUNED_TYPES = ((_F32, _F32), (_F16, _F16), (_F16, _F32), (_BF16, _BF16), (_BF16, _F32), (_F64, _F64))
"""The types of X and grid that have kernels of their own."""
_RANKS, _TAPS = (1, 2, 3), (1, 2, 4)
_STAGED_POINTS = {1: 4, 4: 2, 8: 1, 16: 1}
_INTERLEAVED_BLOCKS = {1: 4, 4: 4, 8: 3, 16: 2}
_WINDOW = {2: (4, 4), 4: (4, 3)}


@dataclass(frozen=True)
class Variant:
    path: Literal["cached", "staged", "windowed", "interleaved", "general"]
    entry: str
    channels: int = 1
    points: int = 1
    """How many of each a thread has in flight."""


def variants(dtype: int, grid_dtype: int, rank: int, taps: int) -> list[Variant]:
    """The cached ones first, from most channels to fewest, and the general one last."""
    general = Variant("general", f"grid_sample_general<{rank}, {taps}>")
    if (dtype, grid_dtype) not in _TUNED_TYPES:
        return [general]
    element = UNSIGNED[BITS[dtype] // 8] if taps == 1 else _TYPE_NAMES[dtype]
    common = f"{element}, {_TYPE_NAMES[grid_dtype]}, {'f64' if dtype == _F64 else 'f32'}, {rank}, {taps}"
    batches, blocks = _batches(rank, taps, dtype == _F64)
    cached = [
        Variant("cached", f"grid_sample_cached<{common}, {channels}, {points}, {blocks}>", channels, points)
        for channels, points in batches
    ]
    if rank == 1 or taps**rank == 64:
        return [*cached, general]
    points = _STAGED_POINTS[taps**rank]
    lanes, blocks = 128 // BITS[dtype], _INTERLEAVED_BLOCKS[taps**rank]
    special = [
        Variant("staged", f"grid_sample_staged<{common}, {points}>", points=points),
        Variant("interleaved", f"grid_sample_interleaved<{common}, {blocks}>", lanes),
    ]
    if rank == 2 and taps > 1 and dtype != _F64:
        points, blocks = _WINDOW[taps]
        entry = f"grid_sample_windowed<{element}, {_TYPE_NAMES[grid_dtype]}, {taps}, {points}, {blocks}>"
        special.append(Variant("windowed", entry, points=points))
    return [*cached, *special, general]


def _batches(rank: int, taps: int, double: bool) -> tuple[list[tuple[int, int]], int]:
    """Pairs of channels and points, and the most blocks for a multiprocessor that leave them registers."""
    loads = taps**rank
    if loads == 64:
        return [(1, 1)], 1
    if loads >= 8:
        return ([(1, 1)], 2) if double else ([(2, 1)], 3)
    blocks = 2 if double and taps > 1 else 4
    return [(3, 1)] if rank == 1 else [(8, 1), (3, 1), (1, 2)], blocks


def _programs() -> dict[str, Program]:
    """One for each mode and element size, so that a first call on the host builds little else."""
    groups: dict[tuple[int, int], dict[str, None]] = {}
    for taps in _TAPS:
        for dtype, grid_dtype in _TUNED_TYPES:
            for rank in _RANKS:
                for variant in variants(dtype, grid_dtype, rank, taps):
                    width = 0 if variant.path == "general" else BITS[dtype]
                    groups.setdefault((taps, width), {})[variant.entry] = None
    built = [program("grid_sample.cu", entries) for entries in groups.values()]
    return {entry: source for source in built for entry in source.entries}


PROGRAM_OF = _programs()
PROGRAMS = tuple(dict.fromkeys(PROGRAM_OF.values()))
REPRESENTATIVE_ENTRIES = tuple(
    variant.entry
    for variant in (
        *variants(_F32, _F32, 2, 2),
        *variants(_F16, _F16, 3, 2)[:1],
        *variants(_BF16, _BF16, 2, 1)[::3],
        *variants(_BF16, _F32, 2, 4)[:1],
        *variants(_F64, _F64, 1, 4),
        *variants(_F64, _F32, 3, 1),
    )
)
