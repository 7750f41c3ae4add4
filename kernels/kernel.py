"""Kernel objects: validation, launch and the capture rules."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto

from . import arrays
from .arrays import Input
from .claim import check_operands, unsupported_operands
from .devices import Device, open_device
from .errors import CaptureError
from .launch import Launch
from .operators import operator_for
from .operators.base import Operator, Shape, Values, describe_shape
from .schema import Operand, Operands, dtype_name
from .tensor import BITS, ONNX_DTYPES, Tensor, storage_bytes
from .tuning import Tuning

_MAX_PLANS = 256
_NO_MACHINE_HAS = 2**56
"""Refused before planning, whose 64-bit arithmetic needs some room above the output's size."""
_FASTEST = Tuning()
_NULL = np.uint64(0)


@dataclass(frozen=True)
class CaptureSupport:
    supported: bool
    reason: str = ""
    """Why not, or on what condition."""

    def __bool__(self) -> bool:
        return self.supported


@dataclass(frozen=True, slots=True)
class _Plan:
    """A checked call, less its addresses."""

    operands: Operands
    values: Values
    shape: Shape
    dtype: int
    nbytes: int
    launch: Launch | None
    """None for an empty output."""
    extents: tuple[tuple[int, int, int], ...]
    """The position, size in bytes and alignment of each input on the device."""
    read_back: tuple[int, ...]
    """The shape inputs that lie on the device."""


class Kernel:
    """Runs one node. It may be shared between threads."""

    def __init__(self, operator: Operator, device: Device | str | None, tuning: Tuning) -> None:
        self._operator = operator
        self._node = operator.node
        self._device = device or "cuda"
        self._tuning = tuning
        self._plans: dict[Hashable, _Plan] = {}
        self._latest: _Plan | None = None

    @property
    def device(self) -> Device:
        if isinstance(self._device, str):
            self._device = open_device(self._device)
        return self._device

    def execute(self, inputs: Sequence[Any], out: Any = None) -> Any:
        """Launch on the current stream and return the output, which is `out` if that is given.

        Otherwise it is a CuPy array if any input is a CuPy, PyTorch or DLPack array, and else a `Tensor`.
        """
        device = self.device
        call = arrays.Call(device, self._operator, inputs, out)
        with call.stream:
            result = self._run(device, call.inputs, call.out)
        if out is not None:
            return out
        return arrays.to_cupy(result) if call.has_arrays else result

    def capture_support(self) -> CaptureSupport:
        """Whether a call like the latest successful eager one could be captured now."""
        op, names, latest = self._node.op, self._node.input_names, self._latest
        positions = [position for position in self._operator.shape_inputs if position < len(names)]
        if not positions or (latest and not latest.read_back):
            return CaptureSupport(True)
        if latest is None:
            return CaptureSupport(
                False, f"{op} has not run yet: run it once, with {names[positions[0]]} on the host"
            )
        if self._operator.captures_when_warm:
            return CaptureSupport(True, f"{op} needs out, and the dtypes and shapes of its latest eager call")
        return CaptureSupport(False, self._cannot_read_back(latest.read_back))

    def _run(self, device: Device, inputs: list[Input], out: Tensor | None) -> Tensor:
        capturing = device.is_capturing()
        key = arrays.signature(inputs)
        plan = self._plans.get(key)
        if plan is None:
            plan = self._plan(device, inputs, out, key, capturing)
        elif out is not None:
            self._check_out(out, plan.shape, plan.dtype)
        self._check_addresses(plan, inputs, out)
        if out is None:
            out = self._allocate(device, plan)
        if launch := plan.launch:
            addresses = [np.uint64(out.pointer)]
            for position in self._operator.data_inputs:
                tensor = inputs[position] if position < len(inputs) else None
                addresses.append(np.uint64(tensor.pointer) if isinstance(tensor, Tensor) else _NULL)
            function = device.function(launch.program, launch.entry)
            device.launch(
                function, launch.grid, launch.block, (*addresses, *launch.parameters), launch.shared_bytes
            )
        if not capturing:
            self._latest = plan
        return out

    def _plan(
        self, device: Device, inputs: list[Input], out: Tensor | None, key: Hashable, capturing: bool
    ) -> _Plan:
        operator = self._operator
        operands = check_operands(operator, [_operand(given) for given in inputs])
        inputs = inputs + [None] * (len(operands) - len(inputs))
        self._check_placement(inputs)
        values = [given if isinstance(given, np.ndarray) else None for given in inputs]
        tensors = {position: given for position, given in enumerate(inputs) if isinstance(given, Tensor)}
        read_back = tuple(position for position in operator.shape_inputs if position in tensors)
        unsupported = unsupported_operands(operator, operands) or self._strided(tensors)
        if read_back:
            if unsupported and (capturing or not all(tensors[position].contiguous for position in read_back)):
                raise self._node.unsupported(unsupported)
            assumed = self._assumed_values(operands, out, read_back) if capturing else None
            for position in read_back:
                values[position] = assumed[position] if assumed else device.download(tensors[position])

        shape, dtype = operator.output(operands, values)
        if math.prod(filter(None, shape)) * max(BITS[dtype] // 8, 1) >= 2**63:
            raise self._node.invalid(f"the size of the output, {describe_shape(shape)}, must fit int64")
        if out is not None:
            self._check_out(out, shape, dtype)
        if unsupported:
            raise self._node.unsupported(unsupported)
        nbytes = storage_bytes(shape, dtype)
        if nbytes >= _NO_MACHINE_HAS:
            raise self._too_large(shape, dtype)
        launch = operator.launch(operands, values, shape, device, self._tuning) if nbytes else None
        extents = tuple(
            (position, given.nbytes, _alignment(given.dtype)) for position, given in tensors.items()
        )
        kept = [None if value is None else value.copy() for value in values]
        plan = _Plan(operands, kept, shape, dtype, nbytes, launch, extents, read_back)
        if not read_back:
            if len(self._plans) >= _MAX_PLANS:
                self._plans.clear()
            self._plans[key] = plan
        return plan

    def _check_placement(self, inputs: list[Input]) -> None:
        operator = self._operator
        for position in operator.data_inputs:
            if position != operator.literal_input and isinstance(inputs[position], np.ndarray):
                name = self._node.input_names[position]
                raise self._node.invalid(f"{name} must be an array on the device, not a host value")

    def _strided(self, tensors: dict[int, Tensor]) -> str | None:
        for position, tensor in tensors.items():
            if not tensor.contiguous:
                return f"{self._node.input_names[position]} must be contiguous"
        return None

    def _assumed_values(self, operands: Operands, out: Tensor | None, read_back: tuple[int, ...]) -> Values:
        """What stands in for shape inputs on the device during capture, when nothing can be read back."""
        message, latest = self._cannot_read_back(read_back), self._latest
        if not self._operator.captures_when_warm:
            raise CaptureError(message)
        if out is None or latest is None or (latest.operands, latest.shape) != (operands, out.shape):
            raise CaptureError(f"{message}, or pass out and the dtypes and shapes of the latest eager call")
        return latest.values

    def _cannot_read_back(self, positions: tuple[int, ...]) -> str:
        names = " and ".join(self._node.input_names[position] for position in positions)
        return f"{self._node.op}: {names} cannot be read from the device during capture: give it on the host"

    def _check_out(self, out: Tensor, shape: Shape, dtype: int) -> None:
        if out.shape != shape or out.dtype != dtype:
            expected = f"{dtype_name(dtype)} {describe_shape(shape)}"
            raise self._node.invalid(
                f"out must be {expected}, not {dtype_name(out.dtype)} {describe_shape(out.shape)}"
            )

    def _check_addresses(self, plan: _Plan, inputs: list[Any], out: Tensor | None) -> None:
        names = self._node.input_names
        if out is not None:
            if not out.contiguous:
                raise self._node.unsupported("out must be contiguous")
            for position, nbytes, _ in plan.extents:
                if nbytes and plan.nbytes and -nbytes < inputs[position].pointer - out.pointer < plan.nbytes:
                    raise self._node.invalid(f"out must not overlap {names[position]}")
            if out.pointer % _alignment(plan.dtype):
                raise self._node.unsupported("out must be aligned to the size of its elements")
        for position, _, alignment in plan.extents:
            if inputs[position].pointer % alignment:
                raise self._node.unsupported(f"{names[position]} must be aligned to the size of its elements")

    def _allocate(self, device: Device, plan: _Plan) -> Tensor:
        try:
            return device.empty(plan.shape, plan.dtype)
        except MemoryError as error:
            raise self._too_large(plan.shape, plan.dtype) from error

    def _too_large(self, shape: Shape, dtype: int) -> MemoryError:
        output = f"{dtype_name(dtype)} {describe_shape(shape)}"
        return MemoryError(
            f"{self._node.op}: the output, {output}, needs {storage_bytes(shape, dtype):,} bytes, "
            f"which do not fit in the {self.device.name} device's memory"
        )


def create(
    node: NodeProto, opset: int, *, device: Device | str | None = None, tuning: Tuning = _FASTEST
) -> Kernel:
    """A kernel for `node`. The device, `cuda` unless named, is opened by the first call."""
    return Kernel(operator_for(node, opset), device, tuning)


def _operand(given: Input) -> Operand | None:
    if given is None:
        return None
    return Operand(given.shape, given.dtype if isinstance(given, Tensor) else ONNX_DTYPES[given.dtype])


def _alignment(dtype: int) -> int:
    return BITS[dtype] // 8 or 1
