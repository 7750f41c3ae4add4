"""From the arguments of a call to a plan: all checks that do not depend on an address, and the launches."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kernelproof.devices import Device
from kernelproof.devices.plan import BoundPlan, LaunchPlan, TensorSpec
from kernelproof.devices.tensor import BITS, ONNX_DTYPES, Tensor, dense_strides, same_layout, storage_bytes

from .arrays import CallArguments, Input, names_of
from .claim import check_operands, unsupported_operands
from .errors import CaptureError
from .launchers.base import Launcher, Shape, ValidCall, Values, describe_shape
from .schema import InputSpec, InputSpecs, Node, dtype_name
from .tuning import Tuning

_NO_MACHINE_HAS = 2**48
"""Bytes. More is refused before planning, whose 64-bit arithmetic needs room above the output's size."""
WORKSPACE_ALIGNMENT = 16
UNLIMITED = _NO_MACHINE_HAS
"""As a limit on scratch memory."""


class _Extent(NamedTuple):
    """The device memory that an argument takes up, in bytes from its address."""

    position: int
    begin: int
    end: int
    alignment: int


@dataclass(frozen=True, slots=True)
class CallPlan:
    """Positions count the inputs, `out` and the workspace."""

    node: Node
    device: Device
    operands: InputSpecs
    values: Values
    shape: Shape
    dtype: int
    read_back: tuple[int, ...]
    """The shape inputs that lie on the device. A plan that has any is good for one call."""
    launches: BoundPlan
    scratch_bytes: int
    without_scratch: Callable[[], BoundPlan]
    """Other launches, for when there is no room for scratch memory."""
    names: list[str]
    overlaps: tuple[tuple[int, int, int, int], ...]
    """An argument that is written, another, and the two distances between which they would overlap."""
    alignments: tuple[tuple[int, int], ...]

    def check_addresses(self, addresses: list[int]) -> None:
        for written, other, low, high in self.overlaps:
            if low < addresses[other] - addresses[written] < high:
                raise self.node.invalid(f"{self.names[written]} must not overlap {self.names[other]}")
        for position, alignment in self.alignments:
            if addresses[position] % alignment:
                name = self.names[position]
                unit = f"{alignment} bytes" if name == "workspace" else "its element size"
                raise self.node.unsupported(f"{name} must be aligned to {unit}")


def make_plan(
    launcher: Launcher,
    device: Device,
    tuning: Tuning,
    arguments: CallArguments,
    scratch_limit: int,
    latest: CallPlan | None,
) -> CallPlan:
    """Invalid input is reported ahead of unsupported input, as far as it can be seen."""
    node, (inputs, out, workspace) = launcher.node, arguments
    operands = check_operands(launcher, [_operand(given) for given in inputs])
    tensors = {position: given for position, given in enumerate(inputs) if isinstance(given, Tensor)}
    unsupported = unsupported_operands(launcher, operands) or _strided(launcher, tensors, out, workspace)
    values = [given if isinstance(given, np.ndarray) else None for given in inputs]
    values += [None] * (len(operands) - len(values))

    read_back = tuple(position for position in launcher.shape_inputs if position in tensors)
    capturing = bool(read_back) and device.is_capturing()
    if unsupported and (capturing or not all(tensors[position].contiguous for position in read_back)):
        raise node.unsupported(unsupported)
    assumed = _assumed_values(launcher, operands, out, read_back, latest) if capturing else None
    for position in read_back:
        values[position] = assumed[position] if assumed else device.download(tensors[position])

    shape, dtype = launcher.output(operands, values)
    _check_output(node, shape, dtype, out)
    if unsupported:
        raise node.unsupported(unsupported)
    if storage_bytes(shape, dtype) >= _NO_MACHINE_HAS:
        raise too_large(node, device, shape, dtype)
    strides = {position: given.strides for position, given in tensors.items() if given.strides}
    call = ValidCall(
        operands, values, shape, device, tuning, strides, bool(out and out.strides), scratch_limit
    )
    bound = _bind(launcher, call, dtype, len(inputs))
    scratch_bytes = sum(scratch.nbytes for scratch in bound.scratch)
    frugal = cache(partial(_bind, launcher, replace(call, scratch_bytes=0), dtype, len(inputs)))
    extents = _extents(arguments)
    overlaps = tuple(
        (written.position, other.position, written.begin - other.end, written.end - other.begin)
        for other, written in combinations(extents, 2)
        if written.position >= len(inputs)
    )
    alignments = tuple((extent.position, extent.alignment) for extent in extents if extent.alignment > 1)
    return CallPlan(
        *(node, device, operands, values, shape, dtype, read_back),
        *(bound, scratch_bytes, frugal),
        *(names_of(node, len(inputs)), overlaps, alignments),
    )


def _bind(launcher: Launcher, call: ValidCall, dtype: int, input_count: int) -> BoundPlan:
    launches = launcher.launches(call) if math.prod(call.shape) else []
    bound = BoundPlan(LaunchPlan([TensorSpec(call.shape, dtype)], launches), call.device, input_count)
    assert len(bound.scratch) <= 1
    assert all(scratch.nbytes <= call.scratch_bytes for scratch in bound.scratch)
    return bound


def _extents(arguments: CallArguments) -> list[_Extent]:
    inputs, out, workspace = arguments
    extents = []
    for position, given in enumerate((*inputs, out, workspace)):
        if isinstance(given, Tensor) and given.size:
            before, nbytes = given.span
            alignment = WORKSPACE_ALIGNMENT if position > len(inputs) else _alignment(given.dtype)
            extents.append(_Extent(position, -before, nbytes - before, alignment))
    return extents


def cannot_read_back(node: Node, positions: tuple[int, ...]) -> str:
    names = " and ".join(node.input_names[position] for position in positions)
    return f"{node.op}: {names} cannot be read from the device during capture: use host values"


def too_large(node: Node, device: Device, shape: Shape, dtype: int) -> MemoryError:
    return MemoryError(
        f"{node.op}: the output, {_describe(shape, dtype)}, needs {storage_bytes(shape, dtype):,} bytes, "
        f"which do not fit in the {device.name} device's memory"
    )


def _assumed_values(
    launcher: Launcher,
    operands: InputSpecs,
    out: Tensor | None,
    read_back: tuple[int, ...],
    latest: CallPlan | None,
) -> Values:
    """What stands in for shape inputs on the device during capture."""
    message = cannot_read_back(launcher.node, read_back)
    if not launcher.captures_when_warm:
        raise CaptureError(message)
    if out is None or latest is None or (latest.operands, latest.shape) != (operands, out.shape):
        raise CaptureError(f"{message}, or pass out and the dtypes and shapes of the latest eager call")
    return latest.values


def _check_output(node: Node, shape: Shape, dtype: int, out: Tensor | None) -> None:
    # An empty axis does not excuse the others, whose strides must still fit.
    if math.prod(filter(None, shape)) * _alignment(dtype) >= 2**63:
        raise node.invalid(f"the size of the output, {_describe(shape, dtype)}, overflows int64")
    if out is not None and (out.shape, out.dtype) != (shape, dtype):
        raise node.invalid(f"out must be {_describe(shape, dtype)}, not {_describe(out.shape, out.dtype)}")


def _strided(
    launcher: Launcher, tensors: dict[int, Tensor], out: Tensor | None, workspace: Tensor | None
) -> str | None:
    for position, tensor in tensors.items():
        takes = position in launcher.strided_inputs and tensor.strides and BITS[tensor.dtype] >= 8
        if not (tensor.contiguous or takes):
            return f"{launcher.node.input_names[position]} must be contiguous"
    if workspace and not workspace.contiguous:
        return "workspace must be contiguous"
    if out is None or out.contiguous:
        return None
    channels_last = out.strides and same_layout(out.shape, out.strides, dense_strides(out.shape, True))
    return None if channels_last and BITS[out.dtype] >= 8 else "out must be contiguous or channels-last"


def _operand(given: Input) -> InputSpec | None:
    if given is None:
        return None
    return InputSpec(given.shape, given.dtype if isinstance(given, Tensor) else ONNX_DTYPES[given.dtype])


def _alignment(dtype: int) -> int:
    return BITS[dtype] // 8 or 1


def _describe(shape: Shape, dtype: int) -> str:
    return f"{dtype_name(dtype)} {describe_shape(shape)}"
