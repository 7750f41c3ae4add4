"""What a device does. Launchers are written once, against this."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from .errors import CaptureError
from .tensor import NUMPY_DTYPES, ONNX_DTYPES, Tensor, from_storage, storage_bytes, to_storage, view_of

Dim3 = tuple[int, int, int]
Argument = np.generic | NDArray[Any]
"""A kernel parameter, by value: a NumPy scalar (`np.uint64` for a pointer) or a one-element record array."""
PORTABLE_SHARED_BYTES = 48 * 1024
"""The shared memory that a block gets on every GPU without asking for more."""


@dataclass(frozen=True, eq=False)
class Program:
    """CUDA source and some of its entry points."""

    label: str
    """The file name that compilers and sanitizers print."""
    text: str
    entries: tuple[str, ...]
    """Name expressions such as `fill<unsigned>`. The host builds them together, NVRTC one at a time."""
    include_dir: Path | None = None
    """Where the text's includes are looked for. The text counts as lying at `label` below it."""
    search_path: tuple[Path, ...] = ()
    """More folders to look in, as `-I` gives them."""
    defines: tuple[tuple[str, str], ...] = ()
    """Names and values, as `-D` gives them."""
    has_host_code: bool = False
    """It is an ordinary `.cu` file. Its host code, and that of its headers, is left out of the build."""


class Parameter(NamedTuple):
    size: int
    kind: str
    """NumPy's letter for the kind of type (`V` for a struct), or `p` for a pointer."""


class Function(Protocol):
    """A built entry point."""

    entry: str
    parameters: tuple[Parameter, ...]


class Graph(Protocol):
    def replay(self) -> None:
        """Launch what was captured on the current stream, once the capture has ended."""


class BoundLaunch(Protocol):
    def __call__(self, addresses: Sequence[int], stream: int | None = None) -> None:
        """Launch on the current stream, or on one that `lone_stream` or `ordered` gave."""


class Device(ABC):
    name: str
    """`cuda` or `host`."""
    index: int = 0
    """Which GPU it is."""
    multiprocessors: int = 1
    max_shared_bytes: int = PORTABLE_SHARED_BYTES
    """What launchers plan for."""
    shared_limit: int = PORTABLE_SHARED_BYTES
    """What a launch may ask for."""

    def __init__(self) -> None:
        self.while_building: Callable[[], AbstractContextManager[object]] = nullcontext
        """Entered round every compile, so that a watchdog does not take one for a hang."""
        self.on_launch: Callable[[str], None] | None = None
        """Told the entry of every launch, recorded ones included."""
        self.lend_scratch: Callable[[int], Tensor] | None = None
        """Gives memory of so many bytes that outlives the call, in place of an allocation."""
        self.lone_stream: Callable[[bool, bool], int | None] = lambda *_: 0
        """The stream that `ordered` would give, or None if that has streams to join. It is much quicker."""

    @abstractmethod
    def describe(self) -> str:
        """The card and driver, or the compiler."""

    @abstractmethod
    def allocate(self, nbytes: int) -> Tensor:
        """Uninitialised, 256-byte aligned uint8 memory, or a quick `MemoryError`.

        What is allocated during capture lasts for as long as the graph.
        """

    @abstractmethod
    def write(self, pointer: int, raw: NDArray[np.uint8]) -> None:
        """Copy to the device, in order on the current stream. Raises `CaptureError` during capture."""

    @abstractmethod
    def read(self, pointer: int, nbytes: int) -> NDArray[np.uint8]:
        """Copy from the device, after the current stream's work. Raises `CaptureError` during capture."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for the current stream. During capture this raises, and invalidates the capture."""

    @abstractmethod
    def function(self, program: Program, entry: str) -> Function:
        """Build on first use. Raises `CompileError`, or `CannotRunOnHost`."""

    @abstractmethod
    def launch(
        self, function: Function, grid: Dim3, block: Dim3, args: tuple[Argument, ...], shared_bytes: int = 0
    ) -> None:
        """Launch on the current stream."""

    @abstractmethod
    def new_stream(self) -> AbstractContextManager[object]:
        """A non-blocking stream that is this thread's current one inside the block."""

    @abstractmethod
    def capture(self) -> AbstractContextManager[Graph]:
        """Record the launches on the current stream, which must come from `new_stream`."""

    @abstractmethod
    def is_capturing(self) -> bool:
        """Whether the current stream is being recorded."""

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
        """A launch that lacks only the `pointers` addresses that precede `args`. It may be cheaper."""

        def launch(addresses: Sequence[int], stream: int | None = None) -> None:
            self.launch(function, grid, block, (*map(np.uint64, addresses), *args), shared_bytes)

        return launch

    def ordered(self, has_own_arrays: bool, has_torch_tensors: bool) -> AbstractContextManager[int]:
        """The stream for a call with such arguments, which is current inside the block.

        What is launched there is in order with the work of every library that takes part.
        """
        return nullcontext(0)

    def using_stream(self, stream: int | None) -> AbstractContextManager[object]:
        """Makes current a stream that `lone_stream` gave."""
        return nullcontext()

    def beyond_limits(self, grid: Dim3, block: Dim3, shared_bytes: int) -> str:
        """Why it would refuse a launch, where a GPU says only that an argument is invalid."""
        if min(grid) < 1 or grid[0] >= 1 << 31 or max(grid[1:]) > 65535:
            return f"the grid {grid} is not within (1, 1, 1) to (2147483647, 65535, 65535)"
        if min(block) < 1 or block[2] > 64 or math.prod(block) > 1024:
            return f"the block {block} must have 1 to 1024 threads, and at most 64 along z"
        if not 0 <= shared_bytes <= self.shared_limit:
            return (
                f"{shared_bytes:,} bytes of dynamic shared memory are not within 0 to {self.shared_limit:,}"
            )
        return ""

    def scratch(self, nbytes: int) -> Tensor:
        """Memory for the launches of one call."""
        if self.lend_scratch:
            return self.lend_scratch(nbytes)
        if self.is_capturing():
            raise CaptureError("scratch memory cannot be allocated during capture")
        return self.allocate(nbytes)

    def empty(self, shape: tuple[int, ...], dtype: int) -> Tensor:
        memory = self.allocate(storage_bytes(shape, dtype))
        return Tensor(self, memory.pointer, shape, dtype, owner=memory.owner)

    def upload(self, array: NDArray[Any]) -> Tensor:
        tensor = self.empty(array.shape, ONNX_DTYPES[array.dtype])
        self.write(tensor.pointer, to_storage(array))
        return tensor

    def download(self, tensor: Tensor) -> NDArray[Any]:
        before, nbytes = tensor.span
        raw = self.read(tensor.pointer - before, nbytes)
        if tensor.strides is None:
            return from_storage(raw, tensor.shape, tensor.dtype)
        return view_of(raw, tensor.shape, NUMPY_DTYPES[tensor.dtype], tensor.strides).copy()
