"""Stretches of device memory with room for a buffer and its guard bands."""

import ctypes
import mmap
from abc import ABC, abstractmethod
from collections import defaultdict
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...kernels import Device

Bytes = NDArray[np.uint8]
Flush = Literal["front", "back"]

VECTOR_BYTES = 16
_BAND_BYTES = 1024
_GUARD_BYTES = 1 << 20
_LARGEST_REUSED = 1 << 20
_NO_ACCESS = 0


class Region(ABC):
    pointer: int
    size: int

    @abstractmethod
    def start_for(self, nbytes: int, offset: int, flush: Flush, exactly: bool) -> int:
        """Where a buffer starts: `offset` past an aligned address, unless it must be `exactly` flush."""

    @abstractmethod
    def fill(self, poison: int, start: int, payload: Bytes | None) -> None: ...

    @abstractmethod
    def contents(self) -> Bytes:
        """Good until the region next changes."""

    def forbid_all_but(self, start: int, nbytes: int) -> None:  # noqa: B027
        """Have a sanitizer report any other access, until `contents`, `fill` or `release`."""

    def release(self) -> None:  # noqa: B027
        pass


class GpuRegion(Region):
    """Under a sanitizer there are no bands: it knows only where allocations end."""

    def __init__(self, device: Device, nbytes: int, sanitized: bool) -> None:
        self._device = device
        self._band = 0 if sanitized else _BAND_BYTES
        self.size = max(nbytes + 2 * self._band, 1)
        self._memory = device.allocate(self.size)
        self.pointer = self._memory.pointer

    def start_for(self, nbytes: int, offset: int, flush: Flush, exactly: bool) -> int:
        return self._band + offset

    def fill(self, poison: int, start: int, payload: Bytes | None) -> None:
        self._device.write(self.pointer, _paint(np.empty(self.size, np.uint8), poison, start, payload))

    def contents(self) -> Bytes:
        return self._device.read(self.pointer, self.size)


class HostRegion(Region):
    """Whole pages between two stretches that fault when touched."""

    def __init__(
        self, size: int, libc: ctypes.CDLL, spare: list["HostRegion"] | None, sanitized: bool
    ) -> None:
        self.size = size
        self._spare = spare
        self._asan: Any = libc if sanitized else None
        mapping = mmap.mmap(-1, size + 2 * _GUARD_BYTES, flags=mmap.MAP_PRIVATE)
        if size > _LARGEST_REUSED:
            with suppress(OSError):  # Faulting small pages in takes longer than most kernels do.
                mapping.madvise(mmap.MADV_HUGEPAGE)
        self._bytes = np.frombuffer(mapping, np.uint8, size, _GUARD_BYTES)
        self.pointer = self._bytes.ctypes.data
        for guard in (self.pointer - _GUARD_BYTES, self.pointer + size):
            if libc.mprotect(*_span(guard, _GUARD_BYTES), _NO_ACCESS):
                raise OSError(ctypes.get_errno(), "cannot set up a guard page")

    def is_near(self, address: int) -> bool:
        return -_GUARD_BYTES <= address - self.pointer < self.size + _GUARD_BYTES

    def start_for(self, nbytes: int, offset: int, flush: Flush, exactly: bool) -> int:
        if flush == "front":
            return offset
        last = self.size - nbytes
        return last if exactly else last - (last - offset) % VECTOR_BYTES

    def fill(self, poison: int, start: int, payload: Bytes | None) -> None:
        _paint(self.contents(), poison, start, payload)

    def contents(self) -> Bytes:
        if self._asan:
            self._asan["__asan_unpoison_memory_region"](*_span(self.pointer, self.size))
        return self._bytes

    def forbid_all_but(self, start: int, nbytes: int) -> None:
        if self._asan:
            end = start + nbytes
            for band in (_span(self.pointer, start), _span(self.pointer + end, self.size - end)):
                self._asan["__asan_poison_memory_region"](*band)

    def release(self) -> None:
        self.contents()
        if self._spare is not None:
            self._spare.append(self)


class Regions:
    """Hands out regions. Setting up guard pages costs more than a small case, so those are reused."""

    def __init__(self, device: Device, sanitized: bool) -> None:
        self._device = device
        self._sanitized = sanitized
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._spare: defaultdict[int, list[HostRegion]] = defaultdict(list)

    def take(self, nbytes: int) -> Region:
        if self._device.name != "host":
            return GpuRegion(self._device, nbytes, self._sanitized)
        pages = -(-(nbytes + _BAND_BYTES) // mmap.PAGESIZE)
        if nbytes > _LARGEST_REUSED:
            return HostRegion(pages * mmap.PAGESIZE, self._libc, None, self._sanitized)
        size = mmap.PAGESIZE << (pages - 1).bit_length()
        spare = self._spare[size]
        return spare.pop() if spare else HostRegion(size, self._libc, spare, self._sanitized)


def _paint(image: Bytes, poison: int, start: int, payload: Bytes | None) -> Bytes:
    if payload is None:
        image.fill(poison)
    else:
        end = start + payload.size
        image[:start] = image[end:] = poison
        image[start:end] = payload
    return image


def _span(pointer: int, nbytes: int) -> tuple[ctypes.c_void_p, ctypes.c_size_t]:
    return ctypes.c_void_p(pointer), ctypes.c_size_t(nbytes)
