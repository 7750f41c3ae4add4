"""Runs CUDA source on the CPU."""

from .device import HostDevice, HostFunction, Schedule
from .native import KernelFault, Parameter

__all__ = ["HostDevice", "HostFunction", "KernelFault", "Parameter", "Schedule"]
