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
    broadcast,
    data,
    described,
    labelled,
    permuted,
    sliced,
)

_TORCH_MODES = {"linear": "bilinear", "nearest": "nearest", "cubic": "bicubic"}


def grid(
    name: str,
    shape: Shape,
    dtype: DTypeLike,
    mode: str = "linear",
    padding: str = "zeros",
    scattered: Shape | None = None,
    *,
    smooth: Shape | None = None,
    aligned: bool = False,
) -> Workload:
    """`scattered` is the shape of a random grid. Otherwise it is smooth, by default of X's spatial shape."""
    lengths = scattered or smooth or shape[2:]
    points = Generated((shape[0], *lengths, len(shape) - 2), np.dtype(dtype), smooth=not scattered)
    kind = ("random grid" if scattered else "smooth grid") + (
        f" {list(points.shape)}" if scattered or smooth else ""
    )
    description = f"{mode} {padding} {described(shape, dtype)}, {kind}"
    attributes: dict[str, Attribute] = {"mode": mode, "padding_mode": padding}
    if aligned:
        attributes["align_corners"] = 1
        description += ", corners aligned"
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


def _warps(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of
    # As `flow.permute(0, 2, 3, 1)` gives it.
    planes = permuted(0, 3, 1, 2)
    yield grid("flow-field", (4, 32, 128, 224), np.float32, scattered=(128, 224)).laid_out(1, planes)
    yield grid("warped-feature-volume", (22, 4, 16, 64, 64), np.float16, scattered=(16, 64, 64))
    shape: Shape = (one_of(1, 2), 3, *draw.choice(((736, 1280), (1088, 1920))))
    yield grid("frame-interpolation", shape, np.float32, padding="border", aligned=True).laid_out(1, planes)
    shape = (one_of(2, 4), one_of(64, 96), near(96, 8), near(160, 8))
    yield grid("feature-warp", shape, np.float16, aligned=True)
    shape = (one_of(1, 2), 64, near(180, 4), near(320, 4))
    yield grid("channels-last-warp", shape, np.float16, padding="border").channels_last()
    shape = (one_of(16, 32), 3, 224, 224)
    yield grid("spatial-transformer", shape, np.float32, smooth=(one_of(96, 112, 128),) * 2)
    yield grid("text-rectifier", (one_of(64, 192), 1, 32, near(100, 4)), np.float32, padding="border")
    yield grid("label-augmentation", (one_of(8, 16), 1, *(near(512, 32),) * 2), np.float32, "nearest")
    shape = (one_of(8, 16), 3, *(one_of(224, 256, 384),) * 2)
    yield grid("cubic-augmentation", shape, np.float32, "cubic", "reflection")
    shape = (one_of(32, 48), 32, near(64, 8), near(80, 8))
    yield grid("plane-sweep", shape, bfloat16, aligned=True).laid_out(0, broadcast(0))
    shape = (1, 1, near(160, 16), near(192, 16), near(160, 16))
    yield grid("scan-registration", shape, np.float32, aligned=True).laid_out(1, permuted(0, 4, 1, 2, 3))


def _lookups(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of
    yield grid("optical-flow-lookup", (7040, 1, 55, 128), np.float32, scattered=(9, 9))
    yield grid("deformable-attention", (8, 32, 80, 80), np.float16, scattered=(300, 4))
    yield grid("tri-planes", (3, 32, 256, 256), np.float32, scattered=(1, 786432))
    yield grid("colour-lut", (1, 3, 33, 33, 33), np.float32, padding="border", scattered=(1, 1080, 1920))
    height, width = near(48), near(96)
    shape: Shape = (height * width, 1, height // 4, width // 4)
    yield grid("coarse-flow-lookup", shape, np.float32, scattered=(one_of(7, 9),) * 2, aligned=True)
    shape = (one_of(8, 16), 32, near(50), near(75))
    yield grid("deformable-encoder", shape, np.float32, scattered=(near(10000), 4))
    # One of the four levels in each query's points.
    shape = (one_of(16, 32), 32, near(40), near(40))
    level = grid("deformable-level", shape, bfloat16, scattered=(one_of(300, 900), 4))
    yield level.laid_out(1, sliced({2: (4, 8)}))
    shape = (one_of(100, 200), 1, *(one_of(128, 160, 256),) * 2)
    yield grid("mask-points", shape, np.float32, scattered=(12544, 1)).laid_out(1, broadcast(0))
    shape = (1, 256, near(60), near(80))
    yield grid(
        "keypoint-descriptors", shape, np.float32, scattered=(1, one_of(1024, 2048, 4096)), aligned=True
    )
    shape = (3, one_of(16, 32, 48), *(one_of(64, 128),) * 2)
    yield grid("channels-last-planes", shape, np.float16, scattered=(1, near(200000))).channels_last()
    shape = (1, one_of(12, 16), *(near(96),) * 3)
    yield grid("voxel-features", shape, np.float32, scattered=(1, 1, near(250000)), aligned=True)


def _models(draw: SweepChoices) -> Iterator[Workload]:
    yield from _warps(draw)
    yield from _lookups(draw)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    mode, padding = _TORCH_MODES[str(workload.attributes["mode"])], workload.attributes["padding_mode"]
    aligned = bool(workload.attributes.get("align_corners"))
    return [lambda image, grid: torch.nn.functional.grid_sample(image, grid, mode, padding, aligned)]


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
    models=_models,
    # Random grids on images that are too large for shared memory.
    fixed_sweep=[
        grid("grid-random-rgb", (16, 3, 512, 512), np.float32, scattered=(512, 512)),
        grid("grid-random-one-channel", (100, 1, 700, 700), np.float32, scattered=(400, 401)),
        grid("grid-random-volume", (2, 8, 128, 128, 128), np.float32, scattered=(100, 100, 100)),
    ],
)
