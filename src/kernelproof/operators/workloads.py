"""What an operator brings to the benchmark."""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import DTypeLike

from ..core.case import Array, Attribute
from ..core.dtypes import DType
from .tensors import Shape

OPSET = 22
WIDTHS = (np.uint8, np.float16, np.float32, np.float64)
FLOATS = (np.float16, bfloat16, np.float32, np.float64)


@dataclass(frozen=True)
class Generated:
    """An input that is made on the device: uniform in [low, high), or a smooth grid of coordinates."""

    shape: Shape
    dtype: DType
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
    unread_bytes: int = 0
    """Of the generated inputs."""
    offset: int = 0
    """Elements between an aligned address and each buffer."""


class SweepChoices(random.Random):
    """Lengths for cases whose largest tensor has about `nbytes`."""

    def __init__(self, seed: str, nbytes: int) -> None:
        super().__init__(seed)
        self._nbytes = nbytes

    def odd(self, about: int) -> int:
        return self.randint(about * 3 // 4, about * 5 // 4) | 1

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


def data(shape: Shape, dtype: DTypeLike) -> Generated:
    return Generated(shape, np.dtype(dtype), *((0, 127) if np.dtype(dtype).kind in "iu" else (-1, 1)))


def described(shape: Shape, dtype: DTypeLike) -> str:
    return f"{np.dtype(dtype).name} {list(shape)}"


def labelled(kind: str, dtype: DTypeLike) -> str:
    return f"{kind}-{np.dtype(dtype).name}"
