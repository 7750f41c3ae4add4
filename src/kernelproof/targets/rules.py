"""Kernels without host code: a rule in Python turns each call into a launch plan."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from onnx import NodeProto

from .. import kernels
from ..core.case import Array
from ..core.dtypes import BY_CODE, dtype_name
from ..core.layout import LayoutClaims
from ..core.onnx_form import attribute_value
from ..devices import Device, Program
from ..devices.plan import BoundPlan, InputAddress, KernelLaunch, LaunchPlan, Scratch, TensorSpec
from ..devices.tensor import ONNX_DTYPES, Tensor, to_storage
from ..rules import Decline
from .kernel_set import KernelSet


@dataclass(frozen=True)
class Operand(InputAddress):
    """An input. As an argument, its address."""

    shape: tuple[int, ...]
    dtype: int
    """An `onnx.TensorProto` data type."""
    read: Callable[[], Array]
    """Fetches its values."""
    pointer: int | None = None
    """None for a host value."""
    strides: tuple[int, ...] | None = None
    """In elements. None for row-major."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class NodeCall:
    op: str
    opset: int
    attributes: dict[str, Any]
    """Strings are `str`, and tensors are arrays."""
    inputs: Sequence[Operand | None]
    outputs: Sequence[bool] = (True,)
    """False for an optional output that the node leaves out. A plan lists only the others."""

    def optional(self, position: int) -> Operand | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def required(self, position: int) -> Operand:
        operand = self.optional(position)
        if operand is None:
            raise Decline(f"input {position} is missing")
        return operand


@dataclass(frozen=True)
class MeasuredPlan:
    """Launches that have to run before the outputs' shapes are known."""

    launches: Sequence[KernelLaunch]
    result: Scratch
    then: Callable[[Array], "LaunchPlan | MeasuredPlan"]
    """Is given the bytes that the launches left in `result`. Its own may go on using their scratch memory."""


Rule = Callable[[NodeCall], LaunchPlan | MeasuredPlan]


class WrongOutput(Exception):
    """A rule's plan has other outputs than those that the caller brought, or cannot be launched."""

    def __init__(self, symptom: str, message: str) -> None:
        super().__init__(message)
        self.symptom = symptom


class PlannedKernel(ABC):
    """After one eager call, the same call can be captured: nothing is read or copied again."""

    takes_strides = False

    def __init__(self, node: NodeProto, opset: int, device: Device) -> None:
        self._device, self._op = device, node.op_type
        attributes = {attribute.name: attribute_value(attribute) for attribute in node.attribute}
        self._call = partial(NodeCall, node.op_type, opset, attributes, outputs=tuple(map(bool, node.output)))
        self._plans: list[tuple[object, BoundPlan]] = []
        """All of them, the latest last, since a graph may have recorded any."""

    def execute(self, inputs: Sequence[Any], out: Any = None) -> Any:
        addresses = [given.pointer if isinstance(given, Tensor) else 0 for given in inputs]
        signature, held = [_signature(given) for given in inputs], dict[Scratch, Tensor]()
        outs = [] if out is None else list(out) if isinstance(out, tuple) else [out]
        signature += [one.strides for one in outs if one.strides]
        if not (self._plans and self._plans[-1][0] == signature and self._device.is_capturing()):
            try:
                plan = self._plan(self._call([self._operand(*item) for item in enumerate(inputs)]), outs)
                while isinstance(plan, MeasuredPlan):
                    self._bind(LaunchPlan((), plan.launches), inputs).run(addresses, held)
                    result = held.get(plan.result) or self._device.scratch(plan.result.nbytes)
                    plan = plan.then(self._device.read(result.pointer, result.nbytes))
                    signature = []  # The plan is good for this data only.
            except Decline as reason:
                raise kernels.Unsupported(f"{self._op}: {reason}") from None
            has_elements = any(math.prod(shape) for shape, _ in plan.outputs)
            self._plans.append(
                (signature, self._bind(plan if has_elements else replace(plan, launches=()), inputs))
            )
        bound = self._plans[-1][1]
        if out is None:
            outs = [self._device.empty(*spec) for spec in bound.outputs]
            out = outs[0] if len(outs) == 1 else tuple(outs)
        else:
            _check_outputs(bound.outputs, outs)
        bound.run(addresses + [tensor.pointer for tensor in outs], held)
        return out

    @abstractmethod
    def _plan(self, call: NodeCall, outs: Sequence[Tensor]) -> LaunchPlan | MeasuredPlan:
        """`outs` are those that the caller brought, if any."""

    def _operand(self, position: int, given: Any) -> Operand | None:
        if given is None:
            return None
        if not isinstance(given, Tensor):
            return Operand(position, given.shape, ONNX_DTYPES[given.dtype], partial(np.asarray, given))
        if not (given.contiguous or (given.strides and self.takes_strides)):
            raise Decline(f"input {position} is not contiguous")
        read = partial(self._device.download, given)
        return Operand(position, given.shape, given.dtype, read, given.pointer, given.strides)

    def _bind(self, plan: LaunchPlan, inputs: Sequence[Any]) -> BoundPlan:
        """An input that was given as a host value is copied to the device."""

        def on_device(argument: Any) -> Any:
            given = inputs[argument.position] if isinstance(argument, Operand) else None
            return argument if given is None or isinstance(given, Tensor) else to_storage(given).tobytes()

        launches = [replace(one, arguments=tuple(map(on_device, one.arguments))) for one in plan.launches]
        return BoundPlan(replace(plan, launches=launches), self._device, len(inputs))


class RuleKernel(PlannedKernel):
    """Its rule works out the outputs' shapes."""

    def __init__(self, rule: Rule, node: NodeProto, opset: int, device: Device) -> None:
        super().__init__(node, opset, device)
        self._rule = rule

    def _plan(self, call: NodeCall, outs: Sequence[Tensor]) -> LaunchPlan | MeasuredPlan:
        return self._rule(call)


class RuleKernels(KernelSet):
    """For each operator, a function that loads its program and its rule when they are first wanted."""

    def __init__(self, rules: Mapping[str, Callable[[], tuple[Program, Rule]]], device_name: str) -> None:
        super().__init__(kernels, device_name)
        self._rules = rules

    def has(self, op: str) -> bool:
        return op in self._rules

    def layout_claims(self, op: str) -> LayoutClaims:
        return ()

    def create(self, node: NodeProto, opset: int, tuning: Any = None) -> RuleKernel:
        """`tuning` is ignored: the launch shape is the rule's."""
        return RuleKernel(self._load(node.op_type)[1], node, opset, self.device)

    def programs(self, op: str | None = None) -> list[Program]:
        return list(dict.fromkeys(self._load(name)[0] for name in ([op] if op else self._rules)))

    def representative_entries(self) -> list[tuple[Program, str]]:
        return [(program, entry) for program in self.programs() for entry in program.entries]

    def _load(self, op: str) -> tuple[Program, Rule]:
        if not self.has(op):
            raise kernels.Unsupported(f"{op}: there are no launch rules for this operator")
        return self._rules[op]()


def _check_outputs(planned: Sequence[TensorSpec], outs: Sequence[Tensor]) -> None:
    got, due = [list(shape) for shape, _ in planned], [list(out.shape) for out in outs]
    if got != due:
        raise WrongOutput("wrong shape", f"the launch rule gives the shapes {got}, and {due} are due")
    for (_, dtype), out in zip(planned, outs, strict=True):
        if dtype != out.dtype:
            names = [dtype_name(BY_CODE[code]) for code in (dtype, out.dtype)]
            raise WrongOutput("wrong dtype", "the launch rule gives {}, and {} is due".format(*names))


def _signature(given: Any) -> object:
    if isinstance(given, np.ndarray | np.generic):
        return given.shape, given.dtype.name, given.tobytes()
    return given and (given.shape, given.dtype, given.strides)
