"""What is timed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike
from onnx import NodeProto, helper

from ..core.case import Array, Attribute, Case

OPSET = 22
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Generated:
    """An input that is made on the device: uniform in [low, high), or a smooth grid."""

    shape: Shape
    dtype: np.dtype[Any]
    low: float = -1
    high: float = 1
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    op: str
    description: str
    attributes: dict[str, Attribute]
    inputs: tuple[Generated | Array, ...]
    """Arrays are passed on the host."""
    offset: int = 0
    """Elements between an aligned address and each buffer."""

    @property
    def family(self) -> str:
        return "Windows" if self.op.endswith("Window") else self.op

    def node(self) -> NodeProto:
        return Case(self.op, OPSET, self.attributes, (np.empty(0),) * len(self.inputs)).node()


def select(workloads: Iterable[Workload], ops: Sequence[str]) -> list[Workload]:
    """Those of the operators named, or all if none is."""
    return [workload for workload in workloads if not ops or workload.op in ops]


def _tensor(shape: Shape, dtype: DTypeLike) -> str:
    return f"{np.dtype(dtype).name} {list(shape)}"


def _data(shape: Shape, dtype: DTypeLike) -> Generated:
    return Generated(shape, np.dtype(dtype), *((0, 127) if np.dtype(dtype).kind in "iu" else (-1, 1)))


def fill(name: str, shape: Shape, dtype: DTypeLike) -> Workload:
    value = np.array([3], dtype)
    return Workload(name, "ConstantOfShape", _tensor(shape, dtype), {"value": value}, (np.array(shape),))


def pad(name: str, shape: Shape, dtype: DTypeLike, mode: str, widths: dict[int, tuple[int, int]]) -> Workload:
    pads = np.array([widths.get(axis, (0, 0)) for axis in range(len(shape))]).T.ravel()
    description = f"{mode} {_tensor(shape, dtype)} by {pads.tolist()}"
    return Workload(name, "Pad", description, {"mode": mode}, (_data(shape, dtype), pads))


def one_hot(name: str, shape: Shape, depth: int, axis: int, dtype: DTypeLike) -> Workload:
    inputs = (Generated(shape, np.dtype(np.int64), 0, depth), np.array(depth), np.array([0, 1], dtype))
    description = f"{_tensor(shape, np.int64)}, depth {depth}, axis {axis}, {np.dtype(dtype).name}"
    return Workload(name, "OneHot", description, {"axis": axis}, inputs)


def window(name: str, op: str, size: int, dtype: DTypeLike, periodic: int = 1) -> Workload:
    code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    description = f"{'periodic' if periodic else 'symmetric'} {_tensor((size,), dtype)}"
    return Workload(name, op, description, {"output_datatype": code, "periodic": periodic}, (np.array(size),))


def grid(
    name: str, shape: Shape, dtype: DTypeLike, mode: str, padding: str, scattered: Shape | None = None
) -> Workload:
    """The grid is smooth and has X's spatial shape, unless `scattered` gives the shape of a random one."""
    points = Generated(
        (shape[0], *(scattered or shape[2:]), len(shape) - 2), np.dtype(dtype), smooth=not scattered
    )
    kind = f"random grid {list(points.shape)}" if scattered else "smooth grid"
    description = f"{mode} {padding} {_tensor(shape, dtype)}, {kind}"
    attributes: dict[str, Attribute] = {"mode": mode, "padding_mode": padding}
    return Workload(name, "GridSample", description, attributes, (_data(shape, dtype), points))


WORKLOADS = (
    fill("fill-f32", (128, 1024, 1024), np.float32),
    fill("fill-f16-odd", (8, 8, 2047, 2047), np.float16),
    pad("pad-halo", (32, 64, 256, 256), np.float32, "constant", {2: (1, 1), 3: (1, 1)}),
    pad("pad-reflect", (16, 128, 256, 256), np.float16, "reflect", {2: (3, 3), 3: (3, 3)}),
    pad("pad-nhwc-edge", (32, 1080, 1920, 3), np.uint8, "edge", {1: (16, 16), 2: (16, 16)}),
    pad("pad-wrap-3d", (4, 32, 64, 128, 128), np.float32, "wrap", {2: (1, 1), 3: (1, 1), 4: (1, 1)}),
    pad("pad-kv", (8, 32, 4000, 128), bfloat16, "constant", {2: (0, 96)}),
    pad("pad-audio", (256, 1, 480000), np.float32, "reflect", {2: (200, 200)}),
    one_hot("onehot-vocab", (8192,), 32000, -1, np.float16),
    one_hot("onehot-segment", (16, 512, 512), 21, 1, np.float32),
    one_hot("onehot-narrow", (2**23,), 10, -1, np.float32),
    window("hann-f32", "HannWindow", 2**26, np.float32),
    window("hamming-f64", "HammingWindow", 2**25, np.float64),
    window("blackman-f16", "BlackmanWindow", 2**26, np.float16),
    grid("grid-flow", (8, 64, 256, 256), np.float32, "linear", "zeros"),
    grid("grid-video", (16, 3, 1080, 1920), np.float16, "linear", "border"),
    grid("grid-deform", (32, 32, 100, 150), np.float32, "linear", "zeros", (20000, 4)),
    grid("grid-nearest", (16, 32, 512, 512), bfloat16, "nearest", "reflection"),
    grid("grid-cubic", (8, 16, 512, 512), np.float32, "cubic", "zeros"),
    grid("grid-volume", (2, 8, 160, 160, 160), np.float32, "linear", "border"),
)

SMALL_CALLS = (
    fill("constant_of_shape", (4, 64), np.float32),
    pad("pad", (1, 3, 16, 16), np.float32, "reflect", {2: (1, 1), 3: (1, 1)}),
    one_hot("one_hot", (32,), 10, -1, np.float32),
    window("hann_window", "HannWindow", 400, np.float32),
    window("hamming_window", "HammingWindow", 400, np.float32),
    window("blackman_window", "BlackmanWindow", 400, np.float32),
    grid("grid_sample", (1, 3, 16, 16), np.float32, "linear", "zeros"),
)
"""Named after the function that makes the call."""
