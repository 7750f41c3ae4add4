"""The two kinds of device that run the same CUDA source."""

import re
from functools import cache

from .base import Device, Program

__all__ = ["Device", "Program", "open_device"]


def open_device(name: str) -> Device:
    """This process's `host` device, a GPU such as `cuda:1`, or the current GPU for `cuda`.

    Raises `DeviceUnavailable` with the remedy.
    """
    if name == "host":
        return _host()
    if named := re.fullmatch(r"cuda(?::([0-9]+))?", str(name)):
        from .cuda import open_gpu

        return open_gpu(int(named[1]) if named[1] else None)
    raise ValueError(f"unknown device {name!r}: expected 'cuda' or 'host', or a GPU such as 'cuda:1'")


@cache
def _host() -> Device:
    from .host import HostDevice

    return HostDevice()
