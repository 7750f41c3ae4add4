"""Targets whose buffers we own, so that every call is also checked for what it does to memory."""

from ..kernel_sets import load_kernel_set
from ..spec import TargetSpec
from .target import DeviceCodeTarget, OwnedTarget

__all__ = ["DeviceCodeTarget", "OwnedTarget", "open_owned_target"]


def open_owned_target(spec: TargetSpec, device_name: str) -> DeviceCodeTarget:
    kind = OwnedTarget if spec.is_ours else DeviceCodeTarget
    return kind(load_kernel_set(spec, device_name))
