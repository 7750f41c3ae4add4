"""Kernel objects that launch the crate's entry points by the launch rules."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx import AttributeProto, NodeProto, helper, numpy_helper

from ... import kernels
from ...core.errors import BuildError, SetupError
from ...devices import Program
from ...devices.tensor import ONNX_DTYPES, to_storage
from ...kernels import CompileError, Device, InvalidInput, Tensor, Unsupported
from ..kernel_sets import KernelSet
from .crate import STEMS, CrateFile, kernels_folder, load_file, present_stems
from .launch import OUTPUT, POINTER, Decline, Launch, NodeCall, Operand


class UpstreamKernel:
    """After one eager call, the same call can be captured: nothing is read or copied again."""

    def __init__(self, file: CrateFile, node: NodeProto, opset: int, device: Device) -> None:
        self._file = file
        self._device = device
        self._op = node.op_type
        self._call = partial(NodeCall, node.op_type, opset, {a.name: _attribute(a) for a in node.attribute})
        self._latest: tuple[object, Launch] | None = None
        self._uploaded: dict[bytes, Tensor] = {}

    def execute(self, inputs: Sequence[Any], out: Any = None) -> Any:
        launch = self._plan(inputs)
        if out is None:
            out = self._device.empty(launch.shape, launch.dtype)
        elif (out.shape, out.dtype) != (launch.shape, launch.dtype):
            raise InvalidInput(f"{self._op}: out must have shape {launch.shape} and ONNX type {launch.dtype}")
        if out.size:
            arguments = self._arguments(launch, inputs, out)
            try:
                function = self._device.function(self._file.program, launch.entry)
            except CompileError as error:
                raise BuildError(str(error)) from error
            self._device.launch(function, launch.grid, launch.block, arguments, launch.shared_bytes)
        return out

    def _plan(self, inputs: Sequence[Any]) -> Launch:
        signature = [_signature(given) for given in inputs]
        if self._latest and self._latest[0] == signature and self._device.is_capturing():
            return self._latest[1]
        operands = [self._operand(position, given) for position, given in enumerate(inputs)]
        try:
            launch = self._file.plan(self._call(operands))
        except Decline as reason:
            raise Unsupported(f"{self._op}: the crate declines: {reason}") from None
        self._latest = signature, launch
        return launch

    def _operand(self, position: int, given: Any) -> Operand | None:
        if given is None:
            return None
        if isinstance(given, np.ndarray | np.generic):
            return Operand(position, given.shape, ONNX_DTYPES[given.dtype], partial(np.asarray, given))
        if not given.contiguous:
            raise Unsupported(f"{self._op}: the crate declines: input {position} is not contiguous")
        return Operand(position, given.shape, given.dtype, partial(self._device.download, given))

    def _arguments(self, launch: Launch, inputs: Sequence[Any], out: Tensor) -> tuple[Any, ...]:
        types = self._file.entries.get(launch.entry)
        if types is None or len(types) != len(launch.arguments):
            raise SetupError(
                f"{self._file.rules_path}: plan gives {launch.entry} {len(launch.arguments)} arguments, "
                f"but ENTRIES lists {'no such entry' if types is None else len(types)}"
            )
        return tuple(
            np.uint64(self._address(value, inputs, out)) if kind is POINTER else kind(value)
            for kind, value in zip(types, launch.arguments, strict=True)
        )

    def _address(self, value: Any, inputs: Sequence[Any], out: Tensor) -> int:
        if value is OUTPUT:
            return out.pointer
        if isinstance(value, Operand):
            given = inputs[value.position]
            if not isinstance(given, np.ndarray | np.generic):
                return int(given.pointer)
            value = to_storage(value.read()).tobytes()
        if value not in self._uploaded:
            self._uploaded[value] = self._device.upload(np.frombuffer(value, np.uint8))
        return self._uploaded[value].pointer


class UpstreamKernels(KernelSet):
    """A file is read when its operator is first wanted, so one operator can be checked without the rest."""

    def __init__(self, folder: Path, device_name: str) -> None:
        super().__init__(kernels, device_name)
        self._folder = kernels_folder(folder)
        self._files: dict[str, CrateFile] = {}

    def create(self, node: NodeProto, opset: int, tuning: Any = None) -> UpstreamKernel:
        """`tuning` is ignored: the launch shape is the crate's."""
        if node.op_type not in STEMS:
            raise Unsupported(f"{node.op_type}: there are no launch rules for this operator")
        return UpstreamKernel(self._file(STEMS[node.op_type]), node, opset, self.device)

    def programs(self, op: str | None = None) -> list[Program]:
        return [self._file(stem).program for stem in ([STEMS[op]] if op else present_stems(self._folder))]

    def representative_entries(self) -> list[tuple[Program, str]]:
        return [(program, entry) for program in self.programs() for entry in program.entries]

    def _file(self, stem: str) -> CrateFile:
        if stem not in self._files:
            self._files[stem] = load_file(self._folder, stem)
        return self._files[stem]


def _attribute(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if attribute.type == AttributeProto.TENSOR:
        return numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


def _signature(given: Any) -> object:
    if isinstance(given, np.ndarray | np.generic):
        return given.shape, given.dtype.name, given.tobytes()
    return given and (given.shape, given.dtype)
