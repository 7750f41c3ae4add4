"""A launch that is packed once for the driver. CuPy and `cuda.bindings` convert each argument every time."""

import ctypes
import struct
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from .base import Argument, Dim3

_PROGRAMMATIC_STREAM_SERIALIZATION = 6


class _Attribute(ctypes.Structure):
    """`CUlaunchAttribute`, whose value is a union of 64 bytes."""

    _fields_ = (("id", ctypes.c_int), ("value", ctypes.c_int64 * 8))


class _Configuration(ctypes.Structure):
    """`CUlaunchConfig`."""

    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_uint),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.POINTER(_Attribute)),
        ("attribute_count", ctypes.c_uint),
    )


@cache
def _launch_kernel() -> Any:
    return ctypes.CDLL("libcuda.so.1").cuLaunchKernelEx


def packed_launch(
    function: int,
    grid: Dim3,
    block: Dim3,
    pointers: int,
    args: tuple[Argument, ...],
    shared_bytes: int,
    starts_early: bool,
) -> Callable[[Sequence[int], int], int]:
    """A function from `pointers` addresses and a stream to the driver's status.

    With `starts_early` the kernel may start before the stream's previous one has ended.
    """
    attribute = ctypes.pointer(_Attribute(_PROGRAMMATIC_STREAM_SERIALIZATION, (1,)))
    configuration = _Configuration(grid, block, shared_bytes, None, attribute, starts_early)
    leading = (ctypes.c_uint64 * pointers)()
    values = [ctypes.create_string_buffer(argument.tobytes()) for argument in args]
    places = [ctypes.addressof(leading) + 8 * position for position in range(pointers)]
    places += map(ctypes.addressof, values)
    table: Any = (ctypes.c_void_p * len(places))(*places)
    table.keeps_alive = values
    settings, handle, parameters = ctypes.byref(configuration), ctypes.c_void_p(function), ctypes.byref(table)
    write, launch_kernel, lock = struct.Struct(f"{pointers}Q").pack_into, _launch_kernel(), threading.Lock()
    written: Sequence[int] = ()
    written_stream = 0

    def launch(addresses: Sequence[int], stream: int) -> int:
        nonlocal written, written_stream
        # The driver copies the arguments during the call, so the buffers can be used again.
        with lock:
            if addresses != written or stream != written_stream:
                write(leading, 0, *addresses)
                configuration.stream = written_stream = stream
                written = addresses[:]
            status: int = launch_kernel(settings, handle, parameters, None)
        return status

    return launch
