"""One GPU's current streams. CuPy and PyTorch each have their own, and neither knows of the other's.

A library takes part in a call if it has a stream of its own choosing, or if the call has one of its arrays.
Where the two that take part have different streams, the call is ordered on both. Their pools reuse memory in
the order of a stream, so that also covers what is freed while the launch is pending.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from .cuda_capture import capture_of

_LEGACY = (0, 1)
"""The handles of the default stream. It is never captured, and to ask during a capture can be an error."""


@dataclass(frozen=True)
class _ForeignStream:
    pointer: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.pointer


@lru_cache(maxsize=256)
def _wrapped(pointer: int, cupy: Any) -> Any:
    return cupy.cuda.Stream.from_external(_ForeignStream(pointer))


class CurrentStreams:
    """Streams are given by their handles."""

    def __init__(self, cupy: Any, gpu: int) -> None:
        self._cupy, self._gpu, self._runtime = cupy, gpu, cupy.cuda.runtime
        self._of_cupy = cupy.cuda.get_current_stream
        self._of_torch: Callable[[int], int] = self._until_torch_starts
        self._thread = threading.local()

    def of_cupy(self) -> int:
        pointer: int = self._of_cupy(self._gpu).ptr
        return pointer

    def of_torch(self) -> int:
        return self._of_torch(self._gpu)

    def _until_torch_starts(self, gpu: int) -> int:
        """Its stream is the default one until it has started CUDA, which asking must not make it do."""
        torch_cuda = sys.modules.get("torch.cuda")
        if not (torch_cuda and getattr(torch_cuda, "is_initialized", bool)()):
            return 0
        # torch.cuda.current_stream() would cost as much as the launch. Triton asks in this way too.
        self._of_torch = sys.modules["torch"]._C._cuda_getCurrentRawStream
        return self.of_torch()

    def lone(self, has_cupy_arrays: bool, has_torch_tensors: bool) -> int | None:
        """The one stream that a call has to do with, or None if there are two."""
        cupys: int = self._of_cupy(self._gpu).ptr
        torchs = self._of_torch(self._gpu)
        if cupys == torchs or not (torchs or has_torch_tensors):
            return cupys
        return None if cupys or has_cupy_arrays else torchs

    def leading(self) -> int:
        """Where a call launches: the stream that is being captured, else PyTorch's unless it has none."""
        return self._leading_and_other()[0]

    @contextmanager
    def ordered(self, has_cupy_arrays: bool, has_torch_tensors: bool) -> Iterator[int]:
        """The stream to launch on, which is CuPy's current one inside the block. The GPU must be current."""
        stream, other = self.lone(has_cupy_arrays, has_torch_tensors), None
        if stream is None:
            stream, other = self._leading_and_other()
            # A graph cannot wait for what lies outside it.
            other = other if self._capture_number(stream) == self._capture_number(other) else None
        if other is not None:
            self.make_wait(stream, other)
        with self.using(stream):
            yield stream
        if other is not None:
            self.make_wait(other, stream)

    @contextmanager
    def using(self, stream: int) -> Iterator[None]:
        """Makes a stream CuPy's current one. The GPU must be current."""
        before = self._of_cupy(self._gpu)
        if stream == before.ptr:
            yield
            return
        # Leaving a `with` would forget a stream that the caller chose by `use()`.
        _wrapped(stream, self._cupy).use()
        try:
            yield
        finally:
            before.use()

    def is_captured(self, stream: int) -> bool:
        return stream not in _LEGACY and bool(self._runtime.streamIsCapturing(stream))

    def make_wait(self, waiting: int, awaited: int) -> None:
        """A wait is for the event as it was recorded last, so each thread needs only one."""
        if not hasattr(self._thread, "event"):
            self._thread.event = self._cupy.cuda.Event(disable_timing=True)
        self._runtime.eventRecord(self._thread.event.ptr, awaited)
        self._runtime.streamWaitEvent(waiting, self._thread.event.ptr)

    def _leading_and_other(self) -> tuple[int, int]:
        cupys, torchs = self.of_cupy(), self.of_torch()
        if not torchs or (self.is_captured(cupys) and not self.is_captured(torchs)):
            return cupys, torchs
        return torchs, cupys

    def _capture_number(self, stream: int) -> int | None:
        return capture_of(stream)[0] if self.is_captured(stream) else None
