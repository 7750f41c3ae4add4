"""A workload's tensors. They are made and sampled on the device, so that host memory stays small."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto

from .. import kernels
from ..core.case import Array
from ..devices.base import Argument, Program
from ..devices.tensor import NUMPY_DTYPES, ONNX_DTYPES, dense_strides, reach
from ..kernels import Device, Tensor
from ..operators.registry import OPERATORS
from ..operators.tensors import Shape
from ..operators.workloads import OPSET, Generated, Sample, Workload
from ..references.errors import Invalid, Undefined
from ..references.expectation import Expectation
from ..references.reference import Solution
from .workloads import benchmark_of, node_of

_SUPPORT = Program(
    "support.cu",
    Path(__file__).with_name("support.cu").read_text(encoding="utf-8"),
    ("uniform", "smooth_grid", "take", "copy_vectors", "fill_vectors", "fill_bytes", "hold"),
    Path(kernels.__file__).parent / "cuda",
)
_THREADS = 256
_SAMPLES = 4096
_EDGE = 256
_POISON = np.uint8(0xFF)
"""A NaN in every float type, where a small number could pass for a right one."""


def launch_support(device: Device, entry: str, out: int, count: int, *args: Argument) -> None:
    """Run a kernel of `support.cu` with `count` threads."""
    grid = (-(-count // _THREADS), 1, 1)
    device.launch(
        device.function(_SUPPORT, entry), grid, (_THREADS, 1, 1), (np.uint64(out), np.int64(count), *args)
    )


def poison(tensor: Tensor) -> None:
    if tensor.nbytes:
        launch_support(tensor.device, "fill_bytes", tensor.pointer, tensor.nbytes, _POISON)


class Sampled:
    """A device tensor as the references read it: a few elements at a time."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor
        self.shape = tensor.shape
        self.dtype = NUMPY_DTYPES[tensor.dtype]

    def take(self, indices: NDArray[Any], /) -> Array:
        device = self._tensor.device
        taken = device.empty(indices.shape, self._tensor.dtype)
        if indices.size:
            if strides := self._tensor.strides:
                indices = np.stack(np.unravel_index(indices, self.shape), axis=-1) @ np.array(strides)
            positions = device.upload(indices.astype(np.int64))
            args = (
                np.uint64(self._tensor.pointer),
                np.uint64(positions.pointer),
                np.int32(self.dtype.itemsize),
            )
            launch_support(device, "take", taken.pointer, taken.nbytes, *args)
        return device.download(taken)


class TimedCall(ABC):
    """A node with its tensors, which every implementation is timed on."""

    name: str
    op: str
    family: str
    """What it is listed under."""
    description: str
    node: NodeProto
    opset: int
    device: Device
    inputs: Sequence[Tensor | Array | None]
    outs: list[Tensor]

    @property
    def bytes_read(self) -> int:
        return sum(_distinct_bytes(given) for given in self.inputs if isinstance(given, Tensor))

    def poison(self) -> None:
        """So that one implementation is not judged on another's output."""
        for out in self.outs:
            poison(out)

    @abstractmethod
    def mistakes(self, *, house: bool = True) -> str:
        """What is wrong with `outs`, if anything. Without `house`, our own rulings do not bind them."""


class Buffers(TimedCall):
    """Of a workload that an operator's record lists."""

    def __init__(self, workload: Workload, device: Device, seed: int = 0) -> None:
        self.workload, self.device = workload, device
        self.name, self.op, self.node, self.opset = workload.name, workload.op, node_of(workload), OPSET
        self.family = benchmark_of(workload).group or workload.op
        self.description = workload.description + (f", offset {workload.offset}" if workload.offset else "")
        self.inputs = [
            self._generate(given, seed + position) if isinstance(given, Generated) else given
            for position, given in enumerate(workload.inputs)
        ]
        self._sampled: list[Any] = [Sampled(one) if isinstance(one, Tensor) else one for one in self.inputs]
        self._solution = OPERATORS[workload.op].reference.solve(
            OPSET, workload.attributes, self._sampled, [True]
        )
        (result,) = self._solution.results
        strides = dense_strides(result.shape, workload.channels_last_out)
        self.out = self._allocate(result.shape, result.dtype, 0, strides)
        self.outs, count = [self.out], self.out.size
        ends = np.arange(min(_EDGE, count))
        self._at = np.concatenate(
            [ends, count - 1 - ends, np.random.default_rng(seed).integers(0, count, _SAMPLES)]
        )
        self._expected: dict[bool, tuple[Array, Expectation]] = {}

    @property
    def bytes_read(self) -> int:
        return super().bytes_read - self.workload.unread_bytes

    def mistakes(self, result: Tensor | None = None, *, house: bool = True) -> str:
        """In a sample of `result`, by default `out`."""
        if result and result.shape != self.out.shape:
            return f"the result's shape is {list(result.shape)}, not {list(self.out.shape)}"
        if house not in self._expected:
            sample = Sample(self.workload, self._sampled, self.out.shape, self._at, house)
            at, solution = benchmark_of(self.workload).positions(sample), self._solution
            self._expected[house] = at, solution.expect(0, solution.readings(0, house), at)
        at, expected = self._expected[house]
        wrong = expected.wrong(Sampled(result or self.out).take(at))
        return f"{wrong.sum()} of {wrong.size} sampled elements miss the reference" if wrong.any() else ""

    def equivalent_opsets(self) -> Iterator[int]:
        """Its own, and then one for each older version at which the reference gives the same sample."""
        yield OPSET
        reference = OPERATORS[self.op].reference

        def best(solution: Solution) -> bytes:
            return solution.expect(0, frozenset(), self._at).value.tobytes()

        for opset in sorted((one.opsets[-1] for one in reference.signatures), reverse=True):
            if opset < OPSET:
                try:
                    older = reference.solve(opset, self.workload.attributes, self._sampled, [True])
                except (Invalid, Undefined):
                    continue
                if older.results[0].shape == self.out.shape and best(older) == best(self._solution):
                    yield opset

    def _allocate(self, shape: Shape, dtype: np.dtype[Any], start: int, strides: Shape) -> Tensor:
        skipped = (self.workload.offset + start) * dtype.itemsize
        memory = self.device.allocate(skipped + reach(shape, strides)[1] * dtype.itemsize + 16)
        pointer = memory.pointer + skipped
        return Tensor(self.device, pointer, shape, ONNX_DTYPES[dtype], owner=memory, strides=strides)

    def _generate(self, wanted: Generated, seed: int) -> Tensor:
        start, strides = wanted.layout.place(wanted.shape)
        tensor = self._allocate(wanted.shape, wanted.dtype, start, strides)
        dtype = np.int32(tensor.dtype)
        if wanted.smooth:
            rank = wanted.shape[-1]
            along, steps = ((*axes[-2:0:-1], 1, 1)[:3] for axes in (wanted.shape, strides))
            layout = np.array([((*along, *steps, strides[0], strides[-1]),)], [("fields", np.int64, (8,))])
            points = tensor.size // rank
            launch_support(self.device, "smooth_grid", tensor.pointer, points, dtype, np.int32(rank), layout)
        else:
            args = (dtype, np.uint64(seed % 2**24), np.float64(wanted.low), np.float64(wanted.high))
            launch_support(self.device, "uniform", tensor.pointer, reach(wanted.shape, strides)[1], *args)
        return tensor


def _distinct_bytes(tensor: Tensor) -> int:
    """A broadcast axis is read once."""
    strides = tensor.strides or dense_strides(tensor.shape)
    repeats = math.prod(length for length, stride in zip(tensor.shape, strides, strict=True) if not stride)
    return tensor.nbytes // max(repeats, 1)
