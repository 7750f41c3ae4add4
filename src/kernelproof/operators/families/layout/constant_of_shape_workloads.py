"""What is timed of ConstantOfShape."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...tensors import Shape
from ...workloads import WIDTHS, Benchmark, SweepChoices, Workload, described, labelled


def fill(name: str, shape: Shape, dtype: DTypeLike) -> Workload:
    value, inputs = np.array([3], dtype), (np.array(shape),)
    return Workload(name, "ConstantOfShape", described(shape, dtype), {"value": value}, inputs)


def _sweep(draw: SweepChoices) -> Iterator[Workload]:
    for dtype in WIDTHS:
        yield fill(labelled("fill-odd", dtype), draw.batched(dtype, draw.odd(1000)), dtype)


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    value = np.asarray(workload.attributes["value"]).item()
    return [lambda: torch.full(shape, value, dtype=dtype, device="cuda")]


BENCHMARK = Benchmark(
    [fill("fill-f32", (128, 1024, 1024), np.float32), fill("fill-f16-odd", (8, 8, 2047, 2047), np.float16)],
    fill("constant_of_shape", (4, 64), np.float32),
    _sweep,
    _in_torch,
)
