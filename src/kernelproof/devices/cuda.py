"""The GPU, through CuPy."""

import ctypes
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from .base import Argument, Device, Dim3, Function, Graph, Parameter, Program
from .cache import needing_disk
from .errors import CaptureError, DeviceUnavailable
from .nvrtc import INSTALL_HINT, compile_entry, nvrtc_version
from .tensor import Tensor


@dataclass
class _CudaFunction:
    entry: str
    parameters: tuple[Parameter, ...]
    kernel: Any


class _PackedArguments:
    """The driver's `void**` of arguments. It copies them during the launch, so they can be used again."""

    def __init__(self, pointers: int, args: tuple[Argument, ...]) -> None:
        self.lock = threading.Lock()
        self.addresses: Any = (ctypes.c_uint64 * pointers)()
        self._values = [ctypes.create_string_buffer(argument.tobytes()) for argument in args]
        places = [ctypes.addressof(self.addresses) + 8 * position for position in range(pointers)]
        places += map(ctypes.addressof, self._values)
        self._table = (ctypes.c_void_p * len(places))(*places)
        self.table_address = ctypes.addressof(self._table)


class _CudaGraph:
    recorded: Any = None

    def replay(self) -> None:
        self.recorded.launch()


@lru_cache(maxsize=256)
def _stream_handle(pointer: int) -> object:
    """The bindings take an int too, but convert it slowly."""
    from cuda.bindings.driver import CUstream

    return CUstream(pointer)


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


class CudaDevice(Device):
    """Works on CuPy's current GPU and stream."""

    name = "cuda"

    def __init__(self) -> None:
        super().__init__()
        self.cupy = _import_cupy()
        self._nvrtc_version = nvrtc_version()
        self._runtime = self.cupy.cuda.runtime
        self._stream = self.cupy.cuda.get_current_stream
        self._functions: dict[tuple[Program, str, int], _CudaFunction] = {}
        limits = self.cupy.cuda.Device().attributes
        self.multiprocessors = limits["MultiProcessorCount"]
        self.max_shared_bytes = self.shared_limit = limits["MaxSharedMemoryPerBlockOptin"]

    @property
    def architecture(self) -> int:
        return int(self.cupy.cuda.Device().compute_capability)

    def describe(self) -> str:
        card = self._runtime.getDeviceProperties(self._runtime.getDevice())["name"].decode()
        major, minor = divmod(self._runtime.driverGetVersion() // 10, 100)
        return f"{card} (sm_{self.architecture}), CUDA driver {major}.{minor}, NVRTC {self._nvrtc_version}"

    def allocate(self, nbytes: int) -> Tensor:
        try:
            memory = self.cupy.cuda.alloc(nbytes)
        except (MemoryError, OverflowError, self._runtime.CUDARuntimeError) as error:
            if isinstance(error, RuntimeError) and "MemoryAllocation" not in str(error):
                raise
            raise MemoryError(f"{nbytes:,} bytes do not fit in the GPU's free memory") from error
        return Tensor(self, memory.ptr, (nbytes,), TensorProto.UINT8, owner=memory)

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
        stream = self._stream()
        if nbytes:
            self._runtime.memcpyAsync(target, source, nbytes, direction, stream.ptr)
        stream.synchronize()

    def synchronize(self) -> None:
        self._stream().synchronize()

    def function(self, program: Program, entry: str) -> Function:
        key = (program, entry, self._runtime.getDevice())
        if key not in self._functions:
            with self.while_building(), needing_disk():
                cubin = compile_entry(program, entry, self.architecture)
            module = self.cupy.RawModule(path=str(cubin.path))
            self._functions[key] = _CudaFunction(
                entry, cubin.parameters, module.get_function(cubin.lowered_name)
            )
        return self._functions[key]

    def launch(
        self, function: Function, grid: Dim3, block: Dim3, args: tuple[Argument, ...], shared_bytes: int = 0
    ) -> None:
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
    ) -> Callable[[list[int]], None]:
        """Packs the arguments once and calls the driver. CuPy would convert each on every launch."""
        from cuda.bindings.driver import CUfunction, cuLaunchKernel

        kernel = self._ready(function, shared_bytes)
        configuration = (CUfunction(kernel.kernel.ptr), *grid, *block, shared_bytes)
        packed, current_stream = _PackedArguments(pointers, args), self._stream

        def launch(addresses: list[int]) -> None:
            if self.on_launch:
                self.on_launch(function.entry)
            with packed.lock:
                packed.addresses[:] = addresses
                (failure,) = cuLaunchKernel(
                    *configuration, _stream_handle(current_stream().ptr), packed.table_address, 0
                )
            if failure:
                # CuPy gives a new thread the context that it lacks, and raises for any other cause.
                kernel(grid, block, (*map(np.uint64, addresses), *args), shared_mem=shared_bytes)

        return launch

    def _ready(self, function: Function, shared_bytes: int) -> Any:
        assert isinstance(function, _CudaFunction)
        kernel = function.kernel
        if shared_bytes and shared_bytes > kernel.max_dynamic_shared_size_bytes:
            # All of it at once, so that no other launch can lower the limit again.
            kernel.max_dynamic_shared_size_bytes = self.max_shared_bytes - kernel.shared_size_bytes
        return kernel

    def new_stream(self) -> AbstractContextManager[object]:
        stream: AbstractContextManager[object] = self.cupy.cuda.Stream(non_blocking=True)
        return stream

    @contextmanager
    def capture(self) -> Iterator[Graph]:
        stream, graph = self._stream(), _CudaGraph()
        stream.begin_capture()
        try:
            yield graph
        except BaseException:
            with suppress(RuntimeError):  # An invalidated capture must not hide what invalidated it.
                stream.end_capture()
            raise
        graph.recorded = stream.end_capture()

    def is_capturing(self) -> bool:
        stream = self._stream()
        return bool(stream.ptr and stream.is_capturing())
