"""The host device's allocator."""

import ctypes
import os
from collections import defaultdict

_ALIGNMENT = 256
_LARGEST_POOLED = 1 << 20
_STALE = 0xDB

_libc = ctypes.CDLL(None)
_libc.posix_memalign.argtypes = (ctypes.POINTER(ctypes.c_void_p), ctypes.c_size_t, ctypes.c_size_t)
_libc.free.argtypes = (ctypes.c_void_p,)
_libc.free.restype = None
_PHYSICAL_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

_pools: defaultdict[int, list[int]] = defaultdict(list)


class Allocation:
    """Small blocks are recycled, as by CuPy's pool, so a stale pointer cannot damage the process's heap.

    They are overwritten when taken and when freed, so that nothing passes on what they held before.
    """

    pointer = 0

    def __init__(self, nbytes: int, pooled: bool) -> None:
        self._nbytes = nbytes
        self._pool = None
        if not pooled or nbytes > _LARGEST_POOLED:
            self.pointer = _reserve(nbytes)
            return
        capacity = max(2 * _ALIGNMENT, 1 << (nbytes - 1).bit_length())
        self._pool = _pools[capacity]
        try:
            self.pointer = self._pool.pop()
        except IndexError:
            self.pointer = _reserve(capacity)
        self._overwrite(self.pointer, _STALE, nbytes)

    # Held by the class, because module globals are gone when the interpreter's last objects die.
    _overwrite = staticmethod(ctypes.memset)
    _free = staticmethod(_libc.free)

    def __del__(self, stale: int = _STALE) -> None:
        if self.pointer and self._pool is not None:
            self._overwrite(self.pointer, stale, self._nbytes)
            self._pool.append(self.pointer)
        else:
            self._free(self.pointer)


def _reserve(nbytes: int) -> int:
    pointer = ctypes.c_void_p()
    if nbytes > _PHYSICAL_BYTES or _libc.posix_memalign(ctypes.byref(pointer), _ALIGNMENT, max(nbytes, 1)):
        raise MemoryError(f"the host device cannot allocate {nbytes:,} bytes")
    return pointer.value or 0
