"""The workloads in PyTorch, which is optional and is imported only when asked for."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..core.errors import SetupError
from ..devices.tensor import NUMPY_DTYPES
from ..kernels import Tensor
from .buffers import Buffers
from .timing import CALLS_PER_GRAPH, Recording

TorchCall = Callable[[], Any]
_PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "circular"}
_GRID_MODES = {"linear": "bilinear", "nearest": "nearest", "cubic": "bicubic"}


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
        self._tensors = [self._view(given) for given in buffers.inputs if isinstance(given, Tensor)]

    def calls(self, compiled: bool) -> list[TorchCall]:
        """Each usual way to write the operator. The fastest counts."""
        if compiled:
            # Past a few shapes of one function, torch.compile would quietly run it eagerly.
            self._torch.compiler.reset()
        wrap: Callable[[Any], Any] = (
            partial(self._torch.compile, dynamic=False, fullgraph=True) if compiled else lambda plain: plain
        )
        return [partial(wrap(function), *self._tensors) for function in self._functions()]

    def record(self, call: TorchCall, calls: int = CALLS_PER_GRAPH) -> tuple[Recording, Tensor]:
        """A graph, and the tensor that its last call writes."""
        torch, device, out = self._torch, self._buffers.device, self._buffers.out
        stream = torch.cuda.ExternalStream(self._cupy.cuda.get_current_stream().ptr)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(stream):
            call()
        with torch.cuda.graph(graph, stream=stream):
            for _ in range(calls):
                result = call().contiguous()

        def replay() -> None:
            with torch.cuda.stream(stream):
                graph.replay()

        return Recording(device, replay, calls, call), Tensor(
            device, result.data_ptr(), out.shape, out.dtype, owner=result
        )

    def _torch_dtype(self, tensor: Tensor) -> Any:
        return getattr(self._torch, NUMPY_DTYPES[tensor.dtype].name)

    def _view(self, tensor: Tensor) -> Any:
        return self._torch.from_dlpack(as_cupy(tensor, self._cupy))

    def _functions(self) -> list[Callable[..., Any]]:
        torch, workload, shape = self._torch, self._buffers.workload, self._buffers.out.shape
        attributes: dict[str, Any] = workload.attributes
        options = {"dtype": self._dtype, "device": "cuda"}
        if workload.op == "ConstantOfShape":
            value = attributes["value"].item()
            return [lambda: torch.full(shape, value, **options)]
        if workload.op == "Pad":
            widths, mode = self._pad_widths(), _PAD_MODES[attributes["mode"]]
            return [lambda data: torch.nn.functional.pad(data, widths, mode)]
        if workload.op == "OneHot":
            return self._one_hots(attributes["axis"] % len(shape))
        if workload.op == "GridSample":
            mode, padding = _GRID_MODES[attributes["mode"]], attributes["padding_mode"]
            return [lambda image, grid: torch.nn.functional.grid_sample(image, grid, mode, padding, False)]
        window = getattr(torch, f"{workload.op.removesuffix('Window').lower()}_window")
        arguments = (
            bool(attributes["periodic"]),
            *((25 / 46, 21 / 46) if workload.op == "HammingWindow" else ()),
        )
        return [lambda: window(shape[0], *arguments, **options)]

    def _pad_widths(self) -> list[int]:
        """Last axis first. PyTorch wants one or two leading axes left out."""
        widths = np.asarray(self._buffers.inputs[1]).reshape(2, -1).T
        first = min(int(widths.any(axis=1).argmax()), 2)
        return list(widths[first:][::-1].ravel().tolist())

    def _one_hots(self, axis: int) -> list[Callable[..., Any]]:
        torch, shape, dtype = self._torch, self._buffers.out.shape, self._dtype
        classes = torch.arange(shape[axis], device="cuda").reshape(-1, *[1] * (len(shape) - axis - 1))
        off, on = torch.tensor([0, 1], dtype=dtype, device="cuda")
        torch.cuda.synchronize()
        return [
            lambda indices: torch.where(indices.unsqueeze(axis) == classes, on, off),
            lambda indices: torch.zeros(shape, dtype=dtype, device="cuda").scatter_(
                axis, indices.unsqueeze(axis), 1
            ),
        ]
