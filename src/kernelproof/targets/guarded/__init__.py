"""Targets whose buffers we own, so that every call is also checked for what it does to memory."""

from ..kernel_sets import load_kernel_set
from ..spec import TargetSpec
from .target import DeviceCodeTarget, PackageTarget

__all__ = ["DeviceCodeTarget", "PackageTarget", "open_guarded_target"]


def open_guarded_target(spec: TargetSpec, device_name: str) -> DeviceCodeTarget:
    kind = PackageTarget if spec.is_ours else DeviceCodeTarget
    return kind(load_kernel_set(spec, device_name))
