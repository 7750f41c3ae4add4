"""Runs CUDA source on the CPU."""

from ..base import Parameter
from .device import HostDevice, Schedule
from .functions import HostFunction
from .native import KernelFault

__all__ = ["HostDevice", "HostFunction", "KernelFault", "Parameter", "Schedule"]
