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
_STAGED_POINTS = {1: 4, 4: 2, 8: 2, 16: 1}
_INTERLEAVED_BLOCKS = {1: 4, 4: 4, 8: 3, 16: 2}
"""Both by the number of pixels that a point reads."""


@dataclass(frozen=True)
class Variant:
    path: Literal["cached", "flat", "staged", "windowed", "interleaved", "general"]
    entry: str
    channels: int = 1
    points: int = 1
    """How many of each a thread has in flight."""
    blocks: int = 1
    """Of MAX_THREADS, that its registers leave room for on a multiprocessor."""


def variants(dtype: int, grid_dtype: int, rank: int, taps: int) -> list[Variant]:
    """The cached ones first, from most channels to fewest, and the general one last."""
    general = Variant("general", f"grid_sample_general<{rank}, {taps}>")
    if (dtype, grid_dtype) not in _TUNED_TYPES:
        return [general]
    element = UNSIGNED[BITS[dtype] // 8] if taps == 1 else _TYPE_NAMES[dtype]
    grid = _TYPE_NAMES[grid_dtype]
    types = f"{element}, {grid}, {'f64' if dtype == _F64 else 'f32'}"
    common = f"{types}, {rank}, {taps}"
    loads, double = taps**rank, dtype == _F64
    found = [
        Variant(
            "cached",
            f"grid_sample_cached<{common}, {channels}, {points}, {blocks}>",
            channels,
            points,
            blocks,
        )
        for channels, points, blocks in _batches(rank, loads, double)
    ]
    if rank > 1 and loads in _STAGED_POINTS:
        points, blocks = _STAGED_POINTS[loads], _INTERLEAVED_BLOCKS[loads]
        found.append(Variant("staged", f"grid_sample_staged<{common}, {points}>", points=points))
        found.append(
            Variant(
                "interleaved",
                f"grid_sample_interleaved<{common}, {blocks}>",
                128 // BITS[dtype],
                blocks=blocks,
            )
        )
    if rank == 2:
        # With more taps, a batch of channels would push a random grid's lines out of the cache.
        channels = 4 if taps == 1 else 1
        found.append(Variant("flat", f"grid_sample_flat<{types}, {taps}, {channels}>", channels))
    if loads == 16 and not double:
        found.append(Variant("windowed", f"grid_sample_windowed<{element}, {grid}, {taps}, 2, 3>", points=2))
    return [*found, general]


def _batches(rank: int, loads: int, double: bool) -> list[tuple[int, int, int]]:
    """Channels, points, and the most blocks for a multiprocessor that leave them registers."""
    if loads == 64:
        return [(1, 1, 1)]
    if loads >= 8 and double:
        return [(1, 1, 2)]
    if loads >= 8:
        return [(2, 1, 3), (1, 1, 3)] if loads == 16 else [(4, 1, 3), (2, 1, 4), (1, 1, 4)]
    blocks = 2 if double and loads > 1 else 4
    if rank == 1:
        return [(3, 1, blocks)]
    return [(8, 1, blocks), (3, 2 if loads == 1 else 1, blocks), (1, 2, blocks)]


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
        *variants(_BF16, _F32, 2, 4)[::5],
        *variants(_F64, _F64, 1, 4),
        *variants(_F64, _F32, 3, 1),
    )
)
