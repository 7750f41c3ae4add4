"""What is timed of Pad."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from ...tensors import Shape
from ...workloads import (
    WIDTHS,
    Benchmark,
    SweepChoices,
    Workload,
    data,
    described,
    labelled,
)

_TORCH_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def pad(name: str, shape: Shape, dtype: DTypeLike, mode: str, widths: dict[int, tuple[int, int]]) -> Workload:
    pads = np.array([widths.get(axis, (0, 0)) for axis in range(len(shape))]).T
    kept = np.array(shape) + np.minimum(pads, 0).sum(axis=0)
    cropped = (math.prod(shape) - math.prod(kept.tolist())) * np.dtype(dtype).itemsize
    description = f"{mode} {described(shape, dtype)} by {pads.ravel().tolist()}"
    return Workload(name, "Pad", description, {"mode": mode}, (data(shape, dtype), pads.ravel()), cropped)


def _sweep(draw: SweepChoices) -> Iterator[Workload]:
    modes = ["constant", "reflect", "edge", "wrap"]
    draw.shuffle(modes)
    for turn, dtype in enumerate(WIDTHS):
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
            yield pad(labelled(f"pad-{kind}", dtype), draw.batched(dtype, *inner), dtype, mode, widths)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    # Last axis first. PyTorch wants one or two leading axes left out.
    pairs = np.asarray(workload.inputs[1]).reshape(2, -1).T
    widths = pairs[min(int(pairs.any(axis=1).argmax()), 2) :][::-1].ravel().tolist()
    mode = _TORCH_MODES[str(workload.attributes["mode"])]
    return [lambda tensor: torch.nn.functional.pad(tensor, widths, mode)]


BENCHMARK = Benchmark(
    [
        pad("pad-halo", (32, 64, 256, 256), np.float32, "constant", {2: (1, 1), 3: (1, 1)}),
        pad("pad-reflect", (16, 128, 256, 256), np.float16, "reflect", {2: (3, 3), 3: (3, 3)}),
        pad("pad-nhwc-edge", (32, 1080, 1920, 3), np.uint8, "edge", {1: (16, 16), 2: (16, 16)}),
        pad("pad-wrap-3d", (4, 32, 64, 128, 128), np.float32, "wrap", {2: (1, 1), 3: (1, 1), 4: (1, 1)}),
        pad("pad-kv", (8, 32, 4000, 128), bfloat16, "constant", {2: (0, 96)}),
        pad("pad-audio", (256, 1, 480000), np.float32, "reflect", {2: (200, 200)}),
    ],
    pad("pad", (1, 3, 16, 16), np.float32, "reflect", {2: (1, 1), 3: (1, 1)}),
    _sweep,
    _in_torch,
)
