"""Reading CUDA source: which files a program has, and which of their code is the device's."""

from .files import device_files, laid_out

__all__ = ["device_files", "laid_out"]
