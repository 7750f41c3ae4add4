"""Kernels that run on one of our devices."""

from collections.abc import Sequence
from functools import cached_property
from types import ModuleType
from typing import Any, Protocol

from onnx import NodeProto

from ..core.errors import SetupError
from ..core.layout import LayoutClaim, LayoutClaims
from ..core.signature import signatures
from ..devices import Device, Program, open_device
from ..devices.errors import DeviceUnavailable


class KernelObject(Protocol):
    def execute(self, inputs: Sequence[Any], out: Any = None) -> Any:
        """`out` and the answer are a tensor, or a tuple of them for a node with several outputs."""


class KernelSet:
    """A kernels package and the device that it runs on."""

    def __init__(self, package: ModuleType, device_name: str) -> None:
        self.package = package
        """Its `Tuning`, `InvalidInput` and `Unsupported` are the ones to use: a copy has its own."""
        self.device_name = device_name

    @cached_property
    def device(self) -> Device:
        try:
            return open_device(self.device_name)
        except DeviceUnavailable as error:
            raise SetupError(str(error)) from error

    def has(self, op: str) -> bool:
        try:
            return bool(self.programs(op))
        except self.package.Unsupported:
            return False

    def strided_inputs(self, op: str) -> tuple[int, ...] | None:
        """Their positions. None for a package that takes no layouts, not even a channels-last `out`."""
        declared = getattr(self.package, "strided_inputs", None)
        return tuple(declared(op)) if declared else None

    def layout_claims(self, op: str) -> LayoutClaims:
        positions = self.strided_inputs(op)
        workspace = hasattr(getattr(self.package, "Kernel", None), "workspace_bytes")
        if positions is None and not workspace:
            return ()
        return tuple(
            LayoutClaim(
                signature.version,
                frozenset(port.name for at, port in enumerate(signature.inputs) if at in (positions or ())),
                channels_last_out=positions is not None,
                workspace=workspace,
            )
            for signature in signatures(op)
        )

    def create(self, node: NodeProto, opset: int, tuning: Any = None) -> KernelObject:
        kernel: KernelObject = self.package.create(
            node, opset, device=self.device, tuning=tuning or self.package.Tuning()
        )
        return kernel

    def programs(self, op: str | None = None) -> list[Program]:
        return list(self.package.programs(op))

    def min_architecture(self, program: Program) -> int:
        """The oldest GPU that it is written for, as in `sm_80`."""
        return 0

    def representative_entries(self) -> list[tuple[Program, str]]:
        return list(self.package.representative_entries())
