"""What is timed of the windows."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ....core.case import Attribute
from ....core.dtypes import CODES
from ...tensors import Shape
from ...workloads import FLOATS, Benchmark, SweepChoices, Workload, described, labelled

_LARGE: dict[str, tuple[str, int, DTypeLike]] = {
    "HannWindow": ("hann-f32", 2**26, np.float32),
    "HammingWindow": ("hamming-f64", 2**25, np.float64),
    "BlackmanWindow": ("blackman-f16", 2**26, np.float16),
}
_IN_MODELS: dict[str, tuple[str, tuple[int, ...], int]] = {
    "HannWindow": ("stft-window", (400, 512, 1024, 2048), 1),
    "HammingWindow": ("filter-bank-window", (200, 320, 400), 0),
    "BlackmanWindow": ("music-stft-window", (2048, 4096, 8192), 1),
}


def _stem(op: str) -> str:
    return op.removesuffix("Window").lower()


def _in_torch(torch: Any, workload: Workload, shape: Shape, dtype: Any) -> list[Callable[..., Any]]:
    window = getattr(torch, f"{_stem(workload.op)}_window")
    coefficients = (25 / 46, 21 / 46) if workload.op == "HammingWindow" else ()
    periodic = bool(workload.attributes["periodic"])
    return [lambda: window(shape[0], periodic, *coefficients, dtype=dtype, device="cuda")]


def window(name: str, op: str, size: int, dtype: DTypeLike, periodic: int = 1) -> Workload:
    attributes: dict[str, Attribute] = {"output_datatype": CODES[np.dtype(dtype)], "periodic": periodic}
    description = f"{'periodic' if periodic else 'symmetric'} {described((size,), dtype)}"
    return Workload(name, op, description, attributes, (np.array(size),))


def benchmark(op: str) -> Benchmark:
    def sweep(draw: SweepChoices) -> Iterator[Workload]:
        for dtype in FLOATS:
            size = draw.odd(draw.batched(dtype)[0])
            yield window(labelled(f"{_stem(op)}-odd", dtype), op, size, dtype, periodic=0)

    def models(draw: SweepChoices) -> Iterator[Workload]:
        name, sizes, periodic = _IN_MODELS[op]
        yield window(name, op, draw.choice(sizes), np.float32, periodic)

    name, size, dtype = _LARGE[op]
    small_call = window(f"{_stem(op)}_window", op, 400, np.float32)
    return Benchmark(
        [window(name, op, size, dtype)], small_call, sweep, _in_torch, group="Windows", models=models
    )
