"""What is timed of ConstantOfShape."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from ...tensors import Shape
from ...workloads import WIDTHS, Benchmark, SweepChoices, Workload, described, labelled


def fill(name: str, shape: Shape, dtype: DTypeLike, number: float = 3) -> Workload:
    value, inputs = np.array([number], dtype), (np.array(shape),)
    return Workload(name, "ConstantOfShape", described(shape, dtype), {"value": value}, inputs)


def _sweep(draw: SweepChoices) -> Iterator[Workload]:
    for dtype in WIDTHS:
        yield fill(labelled("fill-odd", dtype), draw.batched(dtype, draw.odd(1000)), dtype)


def _models(draw: SweepChoices) -> Iterator[Workload]:
    near, one_of = draw.near, draw.one_of
    yield fill("attention-mask", (1, 1, 512, 512), np.float32)
    tokens = near(1500)
    yield fill("causal-mask", (one_of(2, 4, 8), 1, tokens, tokens), np.float16, -65504)
    yield fill("token-mask", (one_of(8, 16, 32), near(384)), np.int64, 1)
    yield fill("empty-kv-cache", (one_of(1, 2, 4), 8, one_of(2048, 4096), 128), bfloat16, 0)
    yield fill("recurrent-state", (2, one_of(16, 32, 64), one_of(256, 512, 1024)), np.float32, 0)
    yield fill("pixel-mask", (one_of(2, 4), near(800), near(1200)), np.bool_, 1)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    value = np.asarray(workload.attributes["value"]).item()
    zeros = [] if value else [lambda: torch.zeros(shape, dtype=dtype, device="cuda")]
    return [lambda: torch.full(shape, value, dtype=dtype, device="cuda"), *zeros]


BENCHMARK = Benchmark(
    [fill("fill-f32", (128, 1024, 1024), np.float32), fill("fill-f16-odd", (8, 8, 2047, 2047), np.float16)],
    fill("constant_of_shape", (4, 64), np.float32),
    _sweep,
    _in_torch,
    models=_models,
)
