"""What is timed of GridSample."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from ....core.case import Array, Attribute
from ....references.families.sample.grid_sample import pixel_coordinates
from ...tensors import Shape
from ...workloads import (
    FLOATS,
    Benchmark,
    Generated,
    Sample,
    SweepChoices,
    Workload,
    data,
    described,
    labelled,
)

_TORCH_MODES = {"linear": "bilinear", "nearest": "nearest", "cubic": "bicubic"}


def grid(
    name: str, shape: Shape, dtype: DTypeLike, mode: str, padding: str, scattered: Shape | None = None
) -> Workload:
    """The grid is smooth and has X's spatial shape, unless `scattered` gives the shape of a random one."""
    points = Generated(
        (shape[0], *(scattered or shape[2:]), len(shape) - 2), np.dtype(dtype), smooth=not scattered
    )
    kind = f"random grid {list(points.shape)}" if scattered else "smooth grid"
    description = f"{mode} {padding} {described(shape, dtype)}, {kind}"
    attributes: dict[str, Attribute] = {"mode": mode, "padding_mode": padding}
    return Workload(name, "GridSample", description, attributes, (data(shape, dtype), points))


def _sweep(draw: SweepChoices) -> Iterator[Workload]:
    modes = ["linear", "nearest", "cubic", "linear"]
    draw.shuffle(modes)
    for turn, dtype in enumerate(FLOATS):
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
            yield grid(labelled(f"grid-{kind}", dtype), shape, dtype, mode, padding, scattered)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    mode, padding = _TORCH_MODES[str(workload.attributes["mode"])], workload.attributes["padding_mode"]
    return [lambda image, grid: torch.nn.functional.grid_sample(image, grid, mode, padding, False)]


def _without_reflected_ties(sample: Sample) -> Array:
    """The one contested ruling that these inputs reach: runtimes differ on a tie outside the image."""
    attributes, at = sample.workload.attributes, sample.at
    if sample.house or (attributes["mode"], attributes["padding_mode"]) != ("nearest", "reflection"):
        return at
    image, grid = sample.inputs
    rank, points = grid.shape[-1], math.prod(grid.shape[1:-1])
    point = at // (points * image.shape[1]) * points + at % points
    x = pixel_coordinates(attributes, image.shape, grid.take(point[:, None] * rank + np.arange(rank)))
    outside = (x < 0) | (x > np.array(image.shape[:1:-1]) - 1)
    return np.asarray(at[~(outside & (x % 1 == 0.5)).any(axis=1)])


BENCHMARK = Benchmark(
    [
        grid("grid-flow", (8, 64, 256, 256), np.float32, "linear", "zeros"),
        grid("grid-video", (16, 3, 1080, 1920), np.float16, "linear", "border"),
        grid("grid-deform", (32, 32, 100, 150), np.float32, "linear", "zeros", (20000, 4)),
        grid("grid-nearest", (16, 32, 512, 512), bfloat16, "nearest", "reflection"),
        grid("grid-cubic", (8, 16, 512, 512), np.float32, "cubic", "zeros"),
        grid("grid-volume", (2, 8, 160, 160, 160), np.float32, "linear", "border"),
    ],
    grid("grid_sample", (1, 3, 16, 16), np.float32, "linear", "zeros"),
    _sweep,
    _in_torch,
    _without_reflected_ties,
)
