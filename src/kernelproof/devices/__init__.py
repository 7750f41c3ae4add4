"""The two devices that run the same CUDA source."""

from functools import cache

from .base import Device, Program

__all__ = ["Device", "Program", "open_device"]


@cache
def open_device(name: str) -> Device:
    """This process's `cuda` or `host` device. Raises `DeviceUnavailable` with the remedy."""
    if name == "cuda":
        from .cuda import CudaDevice

        return CudaDevice()
    if name == "host":
        from .host import HostDevice

        return HostDevice()
    raise ValueError(f"unknown device {name!r}: expected 'cuda' or 'host'")
