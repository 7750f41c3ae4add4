"""From a target's name to its kernels: ours, a copy of ours, a user's files, or the upstream crate's."""

import itertools
import sys
from pathlib import Path
from types import ModuleType

from .. import devices, kernels
from ..core.errors import SetupError
from ..core.user_code import load_users_module
from ..devices import base, errors, tensor
from .kernel_set import KernelSet
from .spec import WITH_SOURCE, TargetSpec
from .upstream import UpstreamKernels

_REQUIRED_NAMES = (
    "create",
    "unsupported_reason",
    "programs",
    "representative_entries",
    "Tuning",
    "InvalidInput",
    "Unsupported",
)
_DEVICES_OWN = {
    errors: ("CaptureError", "DeviceUnavailable", "CompileError", "CannotRunOnHost"),
    tensor: ("Tensor",),
}
_serial = itertools.count()


def load_kernel_set(spec: TargetSpec, device_name: str) -> KernelSet:
    """The device is not opened until it is used."""
    if spec.kind == "cuda":
        from .cuda_files import FileKernels  # It imports every operator, which takes time.

        return FileKernels(spec.path, device_name)
    if spec.kind == "upstream":
        return UpstreamKernels(spec.folder, device_name)
    if not spec.is_ours:
        raise SetupError(f"{spec} has no CUDA source of its own: use {WITH_SOURCE}")
    return KernelSet(kernels if spec.kind == "builtin" else _load_copy(spec.folder), device_name)


def _load_copy(folder: Path) -> ModuleType:
    start, name = folder / "__init__.py", f"kernelproof_kernels_{next(_serial)}"
    if not start.is_file():
        raise SetupError(f"{folder} is not a copy of kernelproof's kernels folder: {start} does not exist")
    if (folder / "devices" / "__init__.py").exists():
        _replace_devices(name, folder)
    package = load_users_module(name, start)
    if missing := [wanted for wanted in _REQUIRED_NAMES if not hasattr(package, wanted)]:
        raise SetupError(f"{start} is not a kernels package: it lacks {', '.join(missing)}")
    return package


def _replace_devices(name: str, folder: Path) -> None:
    """A folder of the first release holds devices too. What judges kernels must not come with them."""
    sys.modules[f"{name}.devices"], sys.modules[f"{name}.devices.base"] = devices, base
    for ours, classes in _DEVICES_OWN.items():
        stem = ours.__name__.rpartition(".")[2]
        theirs = load_users_module(f"{name}.{stem}", folder / f"{stem}.py")
        vars(theirs).update({one: getattr(ours, one) for one in classes})
