"""The workloads in PyTorch, which is optional and is imported only when asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import starmap
from typing import Any

import numpy as np

from ..core.case import Array
from ..core.errors import SetupError
from ..devices.tensor import NUMPY_DTYPES, dense_strides, reach
from ..kernels import Tensor
from ..operators.registry import OPERATORS
from .buffers import Buffers
from .timing import CALLS_PER_GRAPH, Recording
from .workloads import benchmark_of

TorchCall = Callable[[], Any]


def import_torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise SetupError("--against torch needs PyTorch: pip install torch") from error
    if not torch.cuda.is_available():
        raise SetupError("--against torch needs a build of PyTorch with CUDA")
    return torch


def as_cupy(tensor: Tensor, cupy: Any) -> Any:
    memory = cupy.cuda.UnownedMemory(tensor.pointer, tensor.nbytes, tensor)
    return cupy.ndarray(tensor.shape, NUMPY_DTYPES[tensor.dtype], cupy.cuda.MemoryPointer(memory, 0))


class TorchCalls:
    """One workload, on the same input memory as every other implementation."""

    def __init__(self, buffers: Buffers) -> None:
        self._torch = import_torch()
        self._cupy = buffers.device.cupy  # type: ignore[attr-defined]
        self._buffers = buffers
        self._dtype = self._torch_dtype(buffers.out)
        self._tensors = [self.view(given) for given in buffers.inputs if isinstance(given, Tensor)]

    def calls(self, compiled: bool) -> list[TorchCall]:
        """Each usual way to write the operator. The fastest counts."""
        if compiled:
            # Past a few shapes of one function, torch.compile would quietly run it eagerly.
            self._torch.compiler.reset()
        wrap: Callable[[Any], Any] = (
            partial(self._torch.compile, dynamic=False, fullgraph=True) if compiled else lambda plain: plain
        )
        workload, shape = self._buffers.workload, self._buffers.out.shape
        ways = benchmark_of(workload).in_torch(self._torch, workload, shape, self._dtype)
        return [partial(wrap(way), *self._tensors) for way in ways]

    def our_operator(self) -> TorchCall:
        """The one in `torch.ops.kernelproof` that a small call is named after."""
        import_module("..torch", __package__)
        workload, device = self._buffers.workload, self._buffers.device
        shape_inputs = OPERATORS[workload.op].shape_inputs

        def argument(position: int, given: Tensor | Array) -> Any:
            if isinstance(given, Tensor):
                return self.view(given)
            return given.tolist() if position in shape_inputs else self.view(device.upload(given))

        # Where ONNX gives the output's type in an attribute, PyTorch has `dtype`.
        options: dict[str, Any] = {}
        for name, value in workload.attributes.items():
            if isinstance(value, np.ndarray):
                options |= {name: value.item(), "dtype": self._dtype}
            else:
                options |= {"dtype": self._dtype} if name == "output_datatype" else {name: value}
        arguments = starmap(argument, enumerate(self._buffers.inputs))
        return partial(getattr(self._torch.ops.kernelproof, workload.name), *arguments, **options)

    def record(self, call: TorchCall, calls: int = CALLS_PER_GRAPH) -> tuple[Recording, Tensor]:
        """A graph, and the tensor that its last call writes."""
        torch, device, out = self._torch, self._buffers.device, self._buffers.out
        stream = torch.cuda.ExternalStream(self._cupy.cuda.get_current_stream().ptr)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(stream):
            call()
        with torch.cuda.graph(graph, stream=stream):
            # Each result is freed before the next call, so that all write the same memory, as ours do.
            for _ in range(calls - 1):
                call()
            result = call()

        def replay() -> object:
            with torch.cuda.stream(stream):
                graph.replay()
            return result  # It lives as long as the graph that writes it.

        return Recording(device, replay, calls, call), Tensor(
            device, result.data_ptr(), tuple(result.shape), out.dtype, owner=result, strides=result.stride()
        )

    def _torch_dtype(self, tensor: Tensor) -> Any:
        return getattr(self._torch, NUMPY_DTYPES[tensor.dtype].name)

    def view(self, tensor: Tensor) -> Any:
        count = reach(tensor.shape, strides := tensor.strides or dense_strides(tensor.shape))[1]
        memory = as_cupy(replace(tensor, shape=(count,), strides=(1,)), self._cupy)
        return self._torch.from_dlpack(memory).as_strided(tensor.shape, strides)
