"""The calls into the built runtime and programs."""

import ctypes
import itertools
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from ..base import Parameter, Program
from ..errors import CannotRunOnHost, CompileError

MAX_SHARED_BYTES = 227 * 1024
"""What a block can have on Hopper."""
LAUNCH = struct.Struct("Q3I??xPP8x7I")
"""launch.h's `Options`, and then its `Shape`."""


class KernelFault(RuntimeError):
    """A kernel did what a GPU or a sanitizer would stop it for. The launch was abandoned part-way."""

    def __init__(self, message: str, symptom: str = "", address: int | None = None) -> None:
        super().__init__(message)
        self.symptom = symptom
        self.address = address


class _Entry(ctypes.Structure):
    _fields_ = (
        ("function", ctypes.c_void_p),
        ("call", ctypes.c_void_p),
        ("parameters", ctypes.POINTER(ctypes.c_int * 2)),
    )


class _Fault(ctypes.Structure):
    _fields_ = (
        ("symptom", ctypes.c_char * 64),
        ("detail", ctypes.c_char * 1024),
        ("site", ctypes.c_char * 512),
        ("address", ctypes.c_void_p),
        ("block", ctypes.c_uint * 3),
        ("thread", ctypes.c_uint * 3),
    )


class NativeEntry:
    def __init__(self, entry: _Entry) -> None:
        self._entry = entry
        self.address = ctypes.addressof(entry)
        described = itertools.takewhile(lambda pair: pair[0], iter(entry.parameters))
        self.parameters = tuple(Parameter(size, chr(kind)) for size, kind in described)


class Runtime:
    def __init__(self, path: Path) -> None:
        # Programs link to the first runtime loaded under this name, whichever cache it came from.
        try:
            self._library = ctypes.CDLL(path.name, os.RTLD_NOLOAD)
        except OSError:
            self._library = ctypes.CDLL(str(path))
        self._launch = self._library.kp_launch
        self._launch.argtypes = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p)
        self._launch.restype = ctypes.c_void_p

    def load(self, path: Path, program: Program) -> Iterator[NativeEntry]:
        """The program's entries, in order."""
        self._library.kp_lock()
        try:
            library = ctypes.CDLL(str(path))
        except OSError as error:
            raise CompileError(
                f"{program.label} was built for the host, but does not load: {error}"
            ) from error
        finally:
            self._library.kp_unlock()
        table = (_Entry * len(program.entries))()
        library.kp_entries(table)
        return map(NativeEntry, table)

    def launch(self, name: str, entry: NativeEntry, launch: bytes, arguments: bytes) -> None:
        if report := self._launch(entry.address, launch, arguments):
            raise _describe(name, _Fault.from_address(report))


def _describe(name: str, fault: _Fault) -> Exception:
    if fault.symptom == b"races not checked":
        return CannotRunOnHost(f"{fault.detail.decode()}, in {name}")
    where = f"{fault.site.decode(errors='replace')}: " if fault.site else ""
    return KernelFault(
        f"{where}{fault.detail.decode(errors='replace')}, in {name}, "
        f"block {tuple(fault.block)}, thread {tuple(fault.thread)}",
        fault.symptom.decode(),
        fault.address,
    )
