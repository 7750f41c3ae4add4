"""A GPU, through CuPy."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .base import Argument, BoundLaunch, Device, Dim3, Function, Graph, Parameter, Program
from .cache import needing_disk
from .cuda_capture import GraphKeeper, beside_capture
from .cuda_launch import packed_launch
from .cuda_streams import CurrentStreams
from .errors import CaptureError, DeviceUnavailable
from .nvrtc import INSTALL_HINT, compile_entry, nvrtc_version, require_architecture
from .tensor import Tensor

_EARLY_START_ARCHITECTURE = 90
_EARLY_START_DRIVER = 12030
"""Older drivers cannot capture a launch that starts early."""


@dataclass
class _CudaFunction:
    entry: str
    parameters: tuple[Parameter, ...]
    kernel: Any


@dataclass
class _CudaGraph:
    gpu: Any
    recorded: Any = None

    def replay(self) -> None:
        with self.gpu:
            self.recorded.launch()


@dataclass
class _StreamElsewhere:
    """CuPy lets a stream be current only while its GPU is."""

    gpu: Any
    stream: Any

    def __enter__(self) -> Any:
        self.gpu.__enter__()
        return self.stream.__enter__()

    def __exit__(self, *error: object) -> None:
        self.stream.__exit__(*error)
        self.gpu.__exit__(*error)


def _import_cupy() -> Any:
    try:
        import cupy
    except ImportError as error:
        raise DeviceUnavailable(f"CuPy is not installed: {INSTALL_HINT}") from error
    except OSError as error:
        raise DeviceUnavailable(
            f"CuPy cannot start ({error}). It makes a cache in the home folder: "
            "set CUPY_CACHE_DIR to a writable folder, or use the host device"
        ) from error
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        if "InsufficientDriver" in str(error):
            remedy = "no NVIDIA driver is installed, or it is older than CuPy needs: install a current one"
        else:
            remedy = f"no GPU was found ({error}): check nvidia-smi and CUDA_VISIBLE_DEVICES"
        raise DeviceUnavailable(f"{remedy}, or use the host device") from error
    return cupy


_opened: dict[int, "CudaDevice"] = {}


def open_gpu(index: int | None = None) -> "CudaDevice":
    """The current GPU, unless one is named. Each has one device in a process."""
    if index is None:
        index = _cupy().cuda.runtime.getDevice()
    return _opened.get(index) or _opened.setdefault(index, CudaDevice(index))


def current_gpu() -> int | None:
    """None while no GPU is open, since to ask would start CUDA."""
    return _cupy().cuda.runtime.getDevice() if _opened else None


_cupy = cache(_import_cupy)


class CudaDevice(Device):
    """One GPU, whichever is current. It works on CuPy's current stream for that GPU."""

    name = "cuda"

    def __init__(self, index: int | None = None) -> None:
        super().__init__()
        self.cupy = _import_cupy()
        self._nvrtc_version = nvrtc_version()
        self._runtime = self.cupy.cuda.runtime
        self.index = self._runtime.getDevice() if index is None else index
        count = self._runtime.getDeviceCount()
        if not 0 <= self.index < count:
            raise DeviceUnavailable(
                f"there is no GPU {self.index}: this process sees {count}, numbered from 0. "
                "Check nvidia-smi and CUDA_VISIBLE_DEVICES"
            )
        self._has_siblings = count > 1
        self._gpu = self.cupy.cuda.Device(self.index)
        self.architecture = int(self._gpu.compute_capability)
        require_architecture(self.architecture, f"GPU {self.index} cannot be used")
        limits = self._gpu.attributes
        self.multiprocessors = limits["MultiProcessorCount"]
        self.max_shared_bytes = self.shared_limit = limits["MaxSharedMemoryPerBlockOptin"]
        self._can_start_early = (
            self.architecture >= _EARLY_START_ARCHITECTURE
            and self._runtime.driverGetVersion() >= _EARLY_START_DRIVER
        )
        self.streams = CurrentStreams(self.cupy, self.index)
        self.lone_stream = self.streams.lone
        self._functions: dict[tuple[Program, str], _CudaFunction] = {}
        self._graphs = GraphKeeper()
        self._side_streams: list[Any] = []
        self._waiter = ThreadPoolExecutor(1, "kernelproof", self._runtime.setDevice, (self.index,))

    def describe(self) -> str:
        card = self._runtime.getDeviceProperties(self.index)["name"].decode()
        major, minor = divmod(self._runtime.driverGetVersion() // 10, 100)
        return f"{card} (sm_{self.architecture}), CUDA driver {major}.{minor}, NVRTC {self._nvrtc_version}"

    def allocate(self, nbytes: int) -> Tensor:
        memory = self.cupy_memory(nbytes, self.streams.leading())
        return Tensor(self, memory.ptr, (nbytes,), TensorProto.UINT8, owner=memory)

    def cupy_memory(self, nbytes: int, stream: int) -> Any:
        """A `MemoryPointer`, for a launch on `stream`. If that is being captured, the graph owns it too."""
        if self._has_siblings and self._runtime.getDevice() != self.index:
            with self._gpu:
                return self.cupy_memory(nbytes, stream)
        try:
            if stream and self.streams.is_captured(stream):
                return self._graph_memory(nbytes, stream)
            return self.cupy.cuda.alloc(nbytes)
        except (MemoryError, OverflowError, self._runtime.CUDARuntimeError) as error:
            if isinstance(error, RuntimeError) and "MemoryAllocation" not in str(error):
                raise
            if not self._graphs.release():
                raise MemoryError(f"{nbytes:,} bytes do not fit in the GPU's free memory") from error
        return self.cupy_memory(nbytes, stream)

    def _graph_memory(self, nbytes: int, stream: int) -> Any:
        with beside_capture():
            self._graphs.release()
            # The current allocator may be one whose calls would be captured.
            memory = self.cupy.get_default_memory_pool().malloc(nbytes)
        self._graphs.keep(stream, memory)
        return memory

    def write(self, pointer: int, raw: NDArray[np.uint8]) -> None:
        raw = np.ascontiguousarray(raw)
        self._copy(pointer, raw.ctypes.data, raw.nbytes, self._runtime.memcpyHostToDevice)

    def read(self, pointer: int, nbytes: int) -> NDArray[np.uint8]:
        raw = np.empty(nbytes, np.uint8)
        self._copy(raw.ctypes.data, pointer, nbytes, self._runtime.memcpyDeviceToHost)
        return raw

    def _copy(self, target: int, source: int, nbytes: int, direction: int) -> None:
        if self.is_capturing():
            raise CaptureError("memory cannot be copied between host and device during capture")
        if nbytes:
            with self._gpu:
                self._runtime.memcpyAsync(target, source, nbytes, direction, self.streams.of_cupy())
        self.synchronize()

    def synchronize(self) -> None:
        with self._gpu:
            self._runtime.streamSynchronize(self.streams.of_cupy())

    def from_dlpack(self, array: Any) -> Any:
        """A CuPy view that is ready on the stream that a call launches on. See `keep_until_done`."""
        stream = self.streams.leading()
        with self._gpu:
            if not self.streams.is_captured(stream):
                with self.streams.using(stream):
                    return self.cupy.from_dlpack(array)
            # A graph cannot wait for the producer's work, so the host does.
            with beside_capture():
                side = self.cupy.cuda.Stream(non_blocking=True)
                with self.streams.using(side.ptr):
                    view = self.cupy.from_dlpack(array)
                if self.streams.is_captured(side.ptr):
                    self._side_streams.append(side)  # The producer drew it into the capture.
                    self.streams.make_wait(stream, side.ptr)
                else:
                    side.synchronize()
            return view

    def keep_until_done(self, views: object) -> None:
        """Holds memory past the launches so far. Its owner, such as JAX, would reuse it on another stream."""
        stream = self.streams.leading()
        with self._gpu:
            if self.streams.is_captured(stream):
                with beside_capture():
                    self._graphs.release()
                self._graphs.keep(stream, views)
                return
            done = self.cupy.cuda.Event(block=True, disable_timing=True)
            self._runtime.eventRecord(done.ptr, stream)
        try:
            self._waiter.submit(_outlast, done, [views])
        except RuntimeError:  # Python is shutting down, and starts no more work.
            _outlast(done, [views])

    def function(self, program: Program, entry: str) -> Function:
        key = (program, entry)
        if key not in self._functions:
            with self.while_building(), needing_disk():
                cubin = compile_entry(program, entry, self.architecture)
            with self._gpu, beside_capture():
                kernel = self.cupy.RawModule(path=str(cubin.path)).get_function(cubin.lowered_name)
            self._functions.setdefault(key, _CudaFunction(entry, cubin.parameters, kernel))
        return self._functions[key]

    def launch(
        self, function: Function, grid: Dim3, block: Dim3, args: tuple[Argument, ...], shared_bytes: int = 0
    ) -> None:
        with self._gpu:
            kernel = self._ready(function, shared_bytes)
            if self.on_launch:
                self.on_launch(function.entry)
            kernel(grid, block, args, shared_mem=shared_bytes)

    def bind(
        self,
        function: Function,
        grid: Dim3,
        block: Dim3,
        pointers: int,
        args: tuple[Argument, ...],
        shared_bytes: int,
        waits_itself: bool = False,
    ) -> BoundLaunch:
        with self._gpu, beside_capture():
            kernel = self._ready(function, shared_bytes)
            handle = kernel.kernel.ptr
        early = waits_itself and self._can_start_early
        packed = packed_launch(handle, grid, block, pointers, args, shared_bytes, early)

        def launch(addresses: Sequence[int], stream: int | None = None) -> None:
            if self._has_siblings and self._runtime.getDevice() != self.index:
                with self._gpu:
                    return launch(addresses, stream)
            if stream is None:
                stream = self.streams.of_cupy()
            if self.on_launch:
                self.on_launch(function.entry)
            if packed(addresses, stream):
                # CuPy gives a new thread the context that it lacks, and raises for any other cause.
                with self.using_stream(stream), beside_capture():
                    kernel(grid, block, (*map(np.uint64, addresses), *args), shared_mem=shared_bytes)
            return None

        return launch

    def _ready(self, function: Function, shared_bytes: int) -> Any:
        assert isinstance(function, _CudaFunction)
        kernel = function.kernel
        if shared_bytes and shared_bytes > kernel.max_dynamic_shared_size_bytes:
            # All of it at once, so that no other launch can lower the limit again.
            kernel.max_dynamic_shared_size_bytes = self.max_shared_bytes - kernel.shared_size_bytes
        return kernel

    @contextmanager
    def ordered(self, has_own_arrays: bool, has_torch_tensors: bool) -> Iterator[int]:
        with self._gpu, self.streams.ordered(has_own_arrays, has_torch_tensors) as stream:
            yield stream

    @contextmanager
    def using_stream(self, stream: int | None) -> Iterator[None]:
        with self._gpu, self.streams.using(self.streams.of_cupy() if stream is None else stream):
            yield

    def new_stream(self) -> AbstractContextManager[object]:
        with self._gpu:
            stream: AbstractContextManager[object] = self.cupy.cuda.Stream(non_blocking=True)
        return stream if self._runtime.getDevice() == self.index else _StreamElsewhere(self._gpu, stream)

    @contextmanager
    def capture(self) -> Iterator[Graph]:
        stream, graph = self.cupy.cuda.get_current_stream(self.index), _CudaGraph(self._gpu)
        with self._gpu:
            stream.begin_capture()
            try:
                yield graph
            except BaseException:
                with suppress(RuntimeError):  # An invalidated capture must not hide what invalidated it.
                    stream.end_capture()
                raise
            graph.recorded = stream.end_capture()

    def is_capturing(self) -> bool:
        """PyTorch's current stream counts too."""
        return self.streams.is_captured(self.streams.leading())


def _outlast(event: Any, kept: list[object]) -> None:
    with beside_capture():
        event.synchronize()
        kept.clear()
