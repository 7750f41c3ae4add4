"""Stands in for NVIDIA's driver and NVRTC, so that a program that uses them runs on the host device."""

from .environment import stand_in_environment

__all__ = ["stand_in_environment"]
