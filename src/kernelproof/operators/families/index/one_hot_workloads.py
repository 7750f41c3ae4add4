"""What is timed of OneHot."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ....core.case import Array
from ...tensors import Shape
from ...workloads import (
    WIDTHS,
    Benchmark,
    Generated,
    Sample,
    SweepChoices,
    Workload,
    described,
    labelled,
    permuted,
    sliced,
)

_HOT_SAMPLES = 4096


def one_hot(name: str, shape: Shape, depth: int, axis: int, dtype: DTypeLike) -> Workload:
    inputs = (Generated(shape, np.dtype(np.int64), 0, depth), np.array(depth), np.array([0, 1], dtype))
    description = f"{described(shape, np.int64)}, depth {depth}, axis {axis}, {np.dtype(dtype).name}"
    return Workload(name, "OneHot", description, {"axis": axis}, inputs)


def _sweep(draw: SweepChoices) -> Iterator[Workload]:
    for dtype in WIDTHS:
        kinds = {
            "shallow": ((), draw.randint(2, 5), -1),
            "deep": ((), draw.odd(1000), -1),
            "planes": ((draw.odd(200), draw.odd(200)), draw.odd(40), 1),
            "short-inner": ((draw.odd(7),), draw.odd(30), 1),
        }
        for kind, (inner, depth, axis) in kinds.items():
            shape = draw.batched(dtype, *inner, growth=depth)
            yield one_hot(labelled(f"onehot-{kind}", dtype), shape, depth, axis, dtype)


def _models(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of
    yield one_hot("class-labels", (one_of(128, 256, 512),), 1000, -1, np.float32)
    yield one_hot("expert-routing", (near(4096), 2), 8, -1, np.int64)
    # The best few of each token's sorted experts.
    experts, chosen = draw.choice(((60, 4), (64, 6), (128, 8)))
    routing = one_hot("top-expert-routing", (near(8192), chosen), experts, -1, np.float16)
    yield routing.laid_out(0, sliced({1: (0, experts - chosen)}))
    targets = one_hot(
        "shifted-token-targets", (one_of(2, 4), near(256)), one_of(30522, 32000, 50257), -1, np.float16
    )
    yield targets.laid_out(0, sliced({1: (1, 0)}))
    codes = one_hot("codebook-entries", (one_of(4, 8), near(750)), 1024, -1, np.float32)
    yield codes.laid_out(0, permuted(1, 0))
    yield one_hot("residue-types", (near(512), near(300)), one_of(21, 23), -1, np.float32)
    yield one_hot(
        "segmentation-labels", (one_of(2, 4, 8), 512, one_of(512, 1024)), one_of(19, 21), 1, np.float16
    )
    side = one_of(96, 112, 128)
    yield one_hot("organ-labels", (2, side, side, side), one_of(3, 4, 14), 1, np.float32)


def _axis(workload: Workload, shape: Shape) -> int:
    return int(np.asarray(workload.attributes["axis"])) % len(shape)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    axis = _axis(workload, shape)
    classes = torch.arange(shape[axis], device="cuda").reshape(-1, *[1] * (len(shape) - axis - 1))
    off, on = torch.tensor([0, 1], dtype=dtype, device="cuda")
    torch.cuda.synchronize()
    return [
        lambda indices: torch.where(indices.unsqueeze(axis) == classes, on, off),
        lambda indices: torch.zeros(shape, dtype=dtype, device="cuda").scatter_(
            axis, indices.unsqueeze(axis), 1
        ),
    ]


def _with_hot_positions(sample: Sample) -> Array:
    """A random sample of a deep one-hot tensor would be all off."""
    indices = sample.inputs[0]
    depth, *inner_shape = sample.shape[_axis(sample.workload, sample.shape) :]
    inner = math.prod(inner_shape)
    chosen = np.linspace(0, math.prod(indices.shape) - 1, _HOT_SAMPLES).astype(np.int64)
    hot = indices.take(chosen).astype(np.int64)
    return np.concatenate([sample.at, (chosen // inner * depth + hot) * inner + chosen % inner])


BENCHMARK = Benchmark(
    [
        one_hot("onehot-vocab", (8192,), 32000, -1, np.float16),
        one_hot("onehot-segment", (16, 512, 512), 21, 1, np.float32),
        one_hot("onehot-narrow", (2**23,), 10, -1, np.float32),
    ],
    one_hot("one_hot", (32,), 10, -1, np.float32),
    _sweep,
    _in_torch,
    _with_hot_positions,
    models=_models,
)
