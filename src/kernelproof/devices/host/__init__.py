"""Runs CUDA source on the CPU."""

from .device import HostDevice, Schedule
from .functions import HostFunction
from .native import KernelFault, Parameter

__all__ = ["HostDevice", "HostFunction", "KernelFault", "Parameter", "Schedule"]
