"""Kernels that run on one of our devices: ours, a copy of ours, or the upstream crate's."""

import importlib.util
import itertools
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from onnx import NodeProto

from .. import kernels
from ..core.errors import SetupError
from ..devices import Program
from ..kernels import Device
from .spec import TargetSpec

_REQUIRED_NAMES = (
    *(
        "create",
        "unsupported_reason",
        "programs",
        "representative_entries",
        "open_device",
        "Tensor",
        "Tuning",
    ),
    *("InvalidInput", "Unsupported", "CaptureError", "CompileError", "CannotRunOnHost", "DeviceUnavailable"),
)
_serial = itertools.count()


class KernelObject(Protocol):
    def execute(self, inputs: Sequence[Any], out: Any = None) -> Any: ...


class KernelSet:
    """A kernels package and the device that it runs on."""

    def __init__(self, package: ModuleType, device_name: str) -> None:
        self.package = package
        """Its `Tensor`, `Tuning` and errors are the ones to use: a copy has classes of its own."""
        self.device_name = device_name

    @cached_property
    def device(self) -> Device:
        try:
            device: Device = self.package.open_device(self.device_name)
        except self.package.DeviceUnavailable as error:
            raise SetupError(str(error)) from error
        return device

    def create(self, node: NodeProto, opset: int, tuning: Any = None) -> KernelObject:
        kernel: KernelObject = self.package.create(
            node, opset, device=self.device, tuning=tuning or self.package.Tuning()
        )
        return kernel

    def programs(self, op: str | None = None) -> list[Program]:
        return list(self.package.programs(op))

    def representative_entries(self) -> list[tuple[Program, str]]:
        return list(self.package.representative_entries())


def load_kernel_set(spec: TargetSpec, device_name: str) -> KernelSet:
    """The device is not opened until it is used."""
    if spec.kind == "upstream":
        from .upstream import UpstreamKernels

        return UpstreamKernels(spec.folder, device_name)
    if not spec.is_ours:
        raise SetupError(f"{spec} has no CUDA source of its own: use builtin, kernels:DIR or upstream:DIR")
    return KernelSet(kernels if spec.kind == "builtin" else _load_copy(spec.folder), device_name)


def load_users_module(name: str, path: Path) -> ModuleType:
    """Import a file as `name`, leaving no `__pycache__` beside it."""
    spec = importlib.util.spec_from_file_location(name, path.absolute())
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with _users_code(path):
        spec.loader.exec_module(module)
    return module


@contextmanager
def _users_code(path: Path) -> Iterator[None]:
    earlier, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    except Exception as error:
        inside = str(path.absolute().parent)
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(inside)
        ]
        where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else path
        raise SetupError(f"cannot load {where}: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = earlier


def _load_copy(folder: Path) -> ModuleType:
    start = folder / "__init__.py"
    if not start.is_file():
        raise SetupError(f"{folder} is not a copy of kernelproof's kernels folder: {start} does not exist")
    package = load_users_module(f"kernelproof_kernels_{next(_serial)}", start)
    if missing := [name for name in _REQUIRED_NAMES if not hasattr(package, name)]:
        raise SetupError(f"{start} is not a kernels package: it lacks {', '.join(missing)}")
    # The devices are imported on first use. That would write bytecode, and the folder may be gone by then.
    with _users_code(start):
        for device_name in ("host", "cuda"):
            if any(folder.glob(f"devices/{device_name}*")):
                importlib.import_module(f"{package.__name__}.devices.{device_name}")
    return package
