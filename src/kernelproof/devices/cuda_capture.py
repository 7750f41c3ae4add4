"""What lets a call do more than launch while its stream is being captured."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_SEMAPHORE_BYTES = 64


@cache
def _driver() -> Any:
    from cuda.bindings import driver

    return driver


def _call(name: str, *arguments: Any) -> list[Any]:
    status, *results = getattr(_driver(), name)(*arguments)
    if status:
        raise RuntimeError(f"{name} failed with {status!r}")
    return list(results)


@contextmanager
def beside_capture() -> Iterator[None]:
    """Lets this thread allocate, load modules and wait for other streams without ruining a capture."""
    relaxed = _driver().CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
    (before,) = _call("cuThreadExchangeStreamCaptureMode", relaxed)
    try:
        yield
    finally:
        _call("cuThreadExchangeStreamCaptureMode", before)


def capture_of(stream: int) -> tuple[int, Any]:
    """The number and the graph of the capture that a stream is in."""
    _, number, graph, *_ = _call("cuStreamGetCaptureInfo", stream)
    return int(number), graph


@cache
def _libc() -> Any:
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    return libc


class GraphKeeper:
    """Keeps objects alive for as long as a captured graph, whichever library owns that.

    The driver says that a graph has gone by a call from a thread of its own, perhaps after Python has ended.
    So that call is C's `sem_post`, on memory that Python does not own.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_capture: dict[int, tuple[ctypes.c_void_p, list[object]]] = {}

    def keep(self, stream: int, kept: object) -> None:
        number, graph = capture_of(stream)
        with self._lock:
            if number not in self._by_capture:
                self._by_capture[number] = _posted_at_the_end_of(graph), []
            self._by_capture[number][1].append(kept)

    def release(self) -> bool:
        """Lets go of what was kept for graphs that have gone, and says whether there were any."""
        with self._lock:
            gone = [number for number, (flag, _) in self._by_capture.items() if not _libc().sem_trywait(flag)]
            for number in gone:
                _libc().free(self._by_capture.pop(number)[0])
        return bool(gone)


def _posted_at_the_end_of(graph: Any) -> ctypes.c_void_p:
    """Copies and instances of the graph count too, and so do their replays that are under way."""
    libc, driver = _libc(), _driver()
    semaphore = ctypes.c_void_p(libc.malloc(_SEMAPHORE_BYTES))
    libc.sem_init(semaphore, 0, 0)
    post = driver.CUhostFn(ctypes.cast(libc.sem_post, ctypes.c_void_p).value)
    unsynchronised = driver.CUuserObject_flags.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC
    (handle,) = _call("cuUserObjectCreate", semaphore.value, post, 1, unsynchronised)
    moved = driver.CUuserObjectRetain_flags.CU_GRAPH_USER_OBJECT_MOVE
    _call("cuGraphRetainUserObject", graph, handle, 1, moved)
    return semaphore
