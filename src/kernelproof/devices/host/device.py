"""The host device: streams, capture and launches."""

import copy
import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from ..base import Argument, BoundLaunch, Device, Dim3, Function, Program
from ..errors import CaptureError
from ..tensor import Tensor
from .compiler import Compiler
from .flags import Checks
from .functions import Functions, HostFunction
from .memory import Allocation
from .native import LAUNCH, MAX_SHARED_BYTES

_ORDERS = {"forward": 0, "reversed": 1, "shuffled": 2}


@dataclass(frozen=True)
class Schedule:
    """What a GPU leaves open. A correct kernel gives the same bits under every schedule."""

    order: Literal["forward", "reversed", "shuffled"] = "forward"
    """Of the blocks in a grid, and of the threads in a block."""
    seed: int = 0
    shared_poison: int = 0xFF
    """The byte that fills shared memory when a block starts."""


_Launch = tuple[HostFunction, Dim3, Dim3, int, bytes]


class _Graph:
    """Holds arguments by value, like a CUDA graph, and keeps alive only what was allocated during capture."""

    def __init__(self, device: "HostDevice") -> None:
        self.device = device
        self.launches: list[_Launch] = []
        self.allocations: list[Allocation] = []
        self.ended = False
        self.invalidated = False

    def replay(self) -> None:
        if not self.ended or self.invalidated:
            raise CaptureError("only a capture that ended well can be replayed")
        for launch in self.launches:
            self.device._submit(launch)


class _Entered(threading.local):
    """This thread's streams, the current one last."""

    def __init__(self) -> None:
        self.streams: list[_Stream] = []


class _Stream:
    def __init__(self, entered: _Entered) -> None:
        self._entered = entered
        self.recording: _Graph | None = None

    def __enter__(self) -> "_Stream":
        self._entered.streams.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._entered.streams.pop()


class HostDevice(Device):
    """Work runs when it is launched, one launch at a time in the whole process."""

    name = "host"
    shared_limit = MAX_SHARED_BYTES

    def __init__(self) -> None:
        super().__init__()
        self.schedule = Schedule()
        self.sanitize = False
        """Build with sanitizers. Set it before the first build, in a process that has preloaded ASan."""
        self.find_races = False
        """Trace every access and report races, in place of that. Set it before the first build."""
        self.compiler = Compiler()
        self._functions = Functions(self.compiler)
        self._entered = _Entered()

    @property
    def current_stream(self) -> _Stream | None:
        """None is the default stream."""
        streams = self._entered.streams
        return streams[-1] if streams else None

    def describe(self) -> str:
        return self.compiler.version

    def allocate(self, nbytes: int) -> Tensor:
        memory = Allocation(nbytes, pooled=not self.sanitize)
        if graph := self._recording():
            graph.allocations.append(memory)
        return Tensor(self, memory.pointer, (nbytes,), TensorProto.UINT8, owner=memory)

    def write(self, pointer: int, raw: NDArray[np.uint8]) -> None:
        if self.is_capturing():
            raise CaptureError("cannot copy to the device during capture")
        raw = np.ascontiguousarray(raw)
        ctypes.memmove(pointer, raw.ctypes.data, raw.nbytes)

    def read(self, pointer: int, nbytes: int) -> NDArray[np.uint8]:
        if self.is_capturing():
            raise CaptureError("cannot copy from the device during capture")
        raw = np.empty(nbytes, np.uint8)
        ctypes.memmove(raw.ctypes.data, pointer, nbytes)
        return raw

    def synchronize(self) -> None:
        if graph := self._recording():
            graph.invalidated = True
            raise RuntimeError("cannot synchronise a stream during capture; the capture is now invalid")

    def function(self, program: Program, entry: str) -> HostFunction:
        checks: Checks = "traced" if self.find_races else "address" if self.sanitize else "plain"
        return self._functions.get(program, entry, checks, self.while_building)

    def launch(
        self, function: Function, grid: Dim3, block: Dim3, args: tuple[Argument, ...], shared_bytes: int = 0
    ) -> None:
        assert isinstance(function, HostFunction)
        if problem := self.beyond_limits(grid, block, shared_bytes):
            raise RuntimeError(f"cannot launch {function.name}: {problem}")
        arguments = _pack(function, args)
        if self.on_launch:
            self.on_launch(function.entry)
        self._submit((function, grid, block, shared_bytes, arguments))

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
        assert isinstance(function, HostFunction)
        bound = copy.copy(function)
        bound.starts_early = waits_itself
        return super().bind(bound, grid, block, pointers, args, shared_bytes)

    def new_stream(self) -> _Stream:
        return _Stream(self._entered)

    @contextmanager
    def capture(self) -> Iterator[_Graph]:
        stream = self.current_stream
        if stream is None or stream.recording:
            raise CaptureError("capture needs a stream from new_stream() that is not already being captured")
        graph = stream.recording = _Graph(self)
        try:
            yield graph
        finally:
            stream.recording = None
        if graph.invalidated:
            raise RuntimeError("the capture was invalidated by a synchronisation")
        graph.ended = True

    def is_capturing(self) -> bool:
        return self._recording() is not None

    def _recording(self) -> _Graph | None:
        stream = self.current_stream
        return stream.recording if stream else None

    def _submit(self, launch: _Launch) -> None:
        if graph := self._recording():
            if graph.invalidated:
                raise RuntimeError("cannot launch into a capture that a synchronisation invalidated")
            graph.launches.append(launch)
            return
        function, grid, block, shared_bytes, arguments = launch
        order, seed, poison = _ORDERS[self.schedule.order], self.schedule.seed, self.schedule.shared_poison
        options = (seed, order, poison, MAX_SHARED_BYTES, function.starts_early, self.find_races, 0, 0)
        packed = LAUNCH.pack(*options, *grid, *block, shared_bytes)
        function.runtime.launch(function.name, function.native, packed, arguments)


def _pack(function: HostFunction, args: tuple[Argument, ...]) -> bytes:
    try:
        values = [argument.tobytes() for argument in args]
    except AttributeError:
        raise TypeError(f"arguments of {function.name} must be NumPy scalars or record arrays") from None
    sizes = list(map(len, values))
    if sizes != function.sizes:
        raise TypeError(
            f"{function.name} takes {len(function.sizes)} arguments of {function.sizes} bytes, "
            f"but was given {len(sizes)} of {sizes}"
        )
    return b"".join(values)
