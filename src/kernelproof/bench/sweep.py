"""Other large cases, to show that the speed does not belong to the workloads' shapes.

The kinds are fixed, so that every sweep holds the awkward ones. The seed picks lengths and alignments.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from .workloads import Shape, Workload, fill, grid, one_hot, pad, window

_WIDTHS = (np.uint8, np.float16, np.float32, np.float64)
_FLOATS = (np.float16, bfloat16, np.float32, np.float64)


def sweep_cases(seed: int, nbytes: int = 192 << 20) -> list[Workload]:
    """Cases whose largest tensor has about `nbytes`, which should be several times the GPU's cache."""
    draw = _Draw(seed, nbytes)
    cases = [*_fills(draw), *_pads(draw), *_one_hots(draw), *_windows(draw), *_grids(draw)]
    return [replace(case, offset=draw.choice((0, 1, 3))) for case in cases]


class _Draw(random.Random):
    def __init__(self, seed: int, nbytes: int) -> None:
        super().__init__(seed)
        self._nbytes = nbytes

    def odd(self, about: int) -> int:
        return self.randint(about * 3 // 4, about * 5 // 4) | 1

    def batched(self, dtype: DTypeLike, *inner: int, growth: int = 1) -> Shape:
        """`inner`, after a first axis that brings the tensor, or one `growth` times larger, up to size."""
        return (max(self._nbytes // (math.prod(inner) * growth * np.dtype(dtype).itemsize), 1), *inner)


def _label(kind: str, dtype: DTypeLike) -> str:
    return f"{kind}-{np.dtype(dtype).name}"


def _fills(draw: _Draw) -> Iterator[Workload]:
    for dtype in _WIDTHS:
        yield fill(_label("fill-odd", dtype), draw.batched(dtype, draw.odd(1000)), dtype)


def _pads(draw: _Draw) -> Iterator[Workload]:
    modes = ["constant", "reflect", "edge", "wrap"]
    draw.shuffle(modes)
    for turn, dtype in enumerate(_WIDTHS):
        halo = {axis: (draw.randint(1, 4), draw.randint(1, 4)) for axis in (2, 3)}
        kinds = {
            "image": ((8, draw.odd(200), draw.odd(200)), modes[turn], halo),
            "short-rows": ((64, draw.odd(12), draw.odd(7)), modes[turn - 1], {2: (1, 1), 3: (1, 2)}),
            "channels-last": ((draw.odd(300), draw.odd(300), 3), modes[turn - 2], {1: (2, 2), 2: (2, 2)}),
            "crop": ((4, draw.odd(300), draw.odd(300)), "constant", {2: (-3, -5), 3: (-draw.odd(9), -2)}),
            "add-channel": ((draw.odd(100), draw.odd(100), 3), "constant", {3: (0, 1)}),
            "wide": ((16, draw.odd(60), draw.odd(60)), modes[turn - 3], {2: (0, 0), 3: (30, 30)}),
        }
        for kind, (inner, mode, widths) in kinds.items():
            yield pad(_label(f"pad-{kind}", dtype), draw.batched(dtype, *inner), dtype, mode, widths)


def _one_hots(draw: _Draw) -> Iterator[Workload]:
    for dtype in _WIDTHS:
        kinds = {
            "shallow": ((), draw.randint(2, 5), -1),
            "deep": ((), draw.odd(1000), -1),
            "planes": ((draw.odd(200), draw.odd(200)), draw.odd(40), 1),
            "short-inner": ((draw.odd(7),), draw.odd(30), 1),
        }
        for kind, (inner, depth, axis) in kinds.items():
            shape = draw.batched(dtype, *inner, growth=depth)
            yield one_hot(_label(f"onehot-{kind}", dtype), shape, depth, axis, dtype)


def _windows(draw: _Draw) -> Iterator[Workload]:
    for dtype in _FLOATS:
        op = draw.choice(("HannWindow", "HammingWindow", "BlackmanWindow"))
        yield window(_label("window-odd", dtype), op, draw.odd(draw.batched(dtype)[0]), dtype, periodic=0)


def _grids(draw: _Draw) -> Iterator[Workload]:
    modes = ["linear", "nearest", "cubic", "linear"]
    draw.shuffle(modes)
    for turn, dtype in enumerate(_FLOATS):
        side = draw.odd(300)
        kinds = {
            "one-channel": ((1, draw.odd(500), draw.odd(500)), modes[turn], None),
            "small-maps": ((draw.odd(200), draw.odd(14), draw.odd(14)), modes[turn - 1], None),
            "scattered": ((draw.odd(6), side, side), modes[turn - 2], (side, draw.odd(200))),
            "scattered-large": ((draw.odd(12), 2 * side, 2 * side), modes[turn - 3], (side, draw.odd(300))),
            "volume": ((3, draw.odd(60), draw.odd(60), draw.odd(90)), ("linear", "nearest")[turn % 2], None),
        }
        for kind, (inner, mode, scattered) in kinds.items():
            padding = draw.choice(("zeros", "border", "reflection"))
            shape = draw.batched(dtype, *inner)
            yield grid(_label(f"grid-{kind}", dtype), shape, dtype, mode, padding, scattered)
