"""Kernels in guarded memory, so that every call is also checked for what it does there."""

from ..loading import load_kernel_set
from ..spec import TargetSpec
from .target import CrateTarget, DeviceCodeTarget, PackageTarget

__all__ = ["CrateTarget", "DeviceCodeTarget", "PackageTarget", "open_guarded_target"]


def open_guarded_target(spec: TargetSpec, device_name: str) -> DeviceCodeTarget:
    if spec.kind == "cuda":
        from ..cuda_files import FileKernels
        from .files_target import FilesTarget

        return FilesTarget(FileKernels(spec.path, device_name))
    kind = PackageTarget if spec.is_ours else CrateTarget
    return kind(load_kernel_set(spec, device_name))
