"""What an operator brings to the benchmark."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from ..core.case import Array, Attribute
from ..core.dtypes import DType
from ..devices.tensor import dense_strides
from .tensors import Shape

OPSET = 22
WIDTHS = (np.uint8, np.float16, np.float32, np.float64)
FLOATS = (np.float16, bfloat16, np.float32, np.float64)


@dataclass(frozen=True)
class InputLayout:
    """How an input lies in memory: as a view of a row-major tensor. By default it is that tensor."""

    name: str = ""
    order: tuple[int, ...] = ()
    """The axes, outermost in memory first."""
    margins: dict[int, tuple[int, int]] = field(default_factory=dict)
    """What a slice leaves out before and after itself, by axis."""
    repeated: tuple[int, ...] = ()
    """The axes along which it is broadcast."""

    def place(self, shape: Shape) -> tuple[int, Shape]:
        """The elements of memory before the view's first one, and its strides."""
        axes = range(len(shape))
        order, margins = self.order or tuple(axes), [self.margins.get(axis, (0, 0)) for axis in axes]
        stored = tuple(1 if axis in self.repeated else shape[axis] + sum(margins[axis]) for axis in order)
        steps = dict(zip(order, dense_strides(stored), strict=True))
        strides = tuple(0 if axis in self.repeated else steps[axis] for axis in axes)
        return sum(margins[axis][0] * strides[axis] for axis in axes), strides


def permuted(*order: int) -> InputLayout:
    return InputLayout("permuted", order)


def sliced(margins: dict[int, tuple[int, int]], order: tuple[int, ...] = ()) -> InputLayout:
    return InputLayout("permuted and sliced" if order else "sliced", order, margins)


def broadcast(*axes: int) -> InputLayout:
    return InputLayout("broadcast", repeated=axes)


@dataclass(frozen=True)
class Generated:
    """An input that is made on the device: uniform in [low, high), or a smooth grid of coordinates."""

    shape: Shape
    dtype: DType
    low: float = -1
    high: float = 1
    smooth: bool = False
    layout: InputLayout = field(default_factory=InputLayout)


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    op: str
    description: str
    attributes: dict[str, Attribute]
    inputs: tuple[Generated | Array, ...]
    """Arrays are passed on the host."""
    unread_bytes: int = 0
    """Of the generated inputs."""
    offset: int = 0
    """Elements between an aligned address and each buffer."""
    channels_last_out: bool = False

    def laid_out(self, position: int, layout: InputLayout) -> "Workload":
        inputs, given = list(self.inputs), self.inputs[position]
        assert isinstance(given, Generated)
        inputs[position] = replace(given, layout=layout)
        how = f"input {position} {layout.name} with strides {list(layout.place(given.shape)[1])}"
        return replace(self, inputs=tuple(inputs), description=f"{self.description}, {how}")

    def channels_last(self) -> "Workload":
        """Its first input and its output."""
        layout = InputLayout("channels-last", (0, *range(2, len(self.inputs[0].shape)), 1))
        return replace(self.laid_out(0, layout), channels_last_out=True)


class SweepChoices(random.Random):
    """Lengths for cases whose largest tensor has about `nbytes`."""

    def __init__(self, seed: str, nbytes: int) -> None:
        super().__init__(seed)
        self._nbytes = nbytes

    def near(self, about: int, multiple: int = 1) -> int:
        return self.randint(about * 3 // 4, about * 5 // 4) // multiple * multiple

    def odd(self, about: int) -> int:
        return self.near(about) | 1

    def one_of(self, *lengths: int) -> int:
        return self.choice(lengths)

    def batched(self, dtype: DTypeLike, *inner: int, growth: int = 1) -> Shape:
        """`inner`, after a first axis that brings the tensor, or one `growth` times larger, up to size."""
        return (max(self._nbytes // (math.prod(inner) * growth * np.dtype(dtype).itemsize), 1), *inner)


@dataclass(frozen=True)
class Sample:
    """The elements of a workload's output that are judged."""

    workload: Workload
    inputs: Sequence[Any]
    """As a reference reads them."""
    shape: Shape
    at: Array
    """Flat indices: both ends, and random ones."""
    house: bool
    """Whether our own rulings bind the implementation."""


@dataclass(frozen=True)
class Benchmark:
    workloads: Sequence[Workload]
    small_call: Workload
    """Named after the function of `kernelproof.kernels` that makes the call."""
    sweep: Callable[[SweepChoices], Iterable[Workload]]
    """Other large cases. The kinds are fixed, so that every sweep holds the awkward ones."""
    in_torch: Callable[[Any, Workload, Shape, Any], list[Callable[..., Any]]]
    """From `torch`, a workload, and the output's shape and dtype: each usual way to write the operator.

    A way takes the generated inputs.
    """
    positions: Callable[[Sample], Array] = lambda sample: sample.at
    group: str = ""
    """What it is listed under, if not its own name."""
    models: Callable[[SweepChoices], Iterable[Workload]] = lambda draw: ()
    """Calls like those in real models, and of their size. Each is named after what it is like."""
    fixed_sweep: Sequence[Workload] = ()
    """Cases that every sweep holds just as they are."""


def data(shape: Shape, dtype: DTypeLike) -> Generated:
    return Generated(shape, np.dtype(dtype), *((0, 127) if np.dtype(dtype).kind in "iu" else (-1, 1)))


def described(shape: Shape, dtype: DTypeLike) -> str:
    return f"{np.dtype(dtype).name} {list(shape)}"


def labelled(kind: str, dtype: DTypeLike) -> str:
    return f"{kind}-{np.dtype(dtype).name}"
