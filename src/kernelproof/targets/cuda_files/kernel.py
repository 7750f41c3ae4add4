"""One node, run by whichever of its operator's rules takes the call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from onnx import NodeProto

from ...core.case import Array, Call
from ...core.errors import SetupError
from ...core.signature import signature_at
from ...devices import Device, Program
from ...devices.errors import ArgumentError, ArgumentOverflow
from ...devices.plan import BoundPlan, LaunchPlan, Pointing
from ...devices.tensor import Tensor
from ...rules import Source
from ..rules import MeasuredPlan, NodeCall, PlannedKernel, WrongOutput
from .claims import RuleClaim, claim_for
from .limits import make_time_on_host
from .offer import Offer
from .planning import Planning


class FileKernel(PlannedKernel):
    """`execute` needs `out`, whose shapes are offered to the rule."""

    takes_strides = True

    def __init__(
        self,
        claims: Sequence[RuleClaim],
        programs: Mapping[Source, Program],
        node: NodeProto,
        opset: int,
        device: Device,
        upload: Callable[[Array], Tensor] | None,
    ) -> None:
        super().__init__(node, opset, device)
        signature = signature_at(node.op_type, opset, node.domain)
        assert signature is not None
        self._claims, self._programs, self._signature = claims, programs, signature
        self._upload, self._has_measured = upload, False

    def claim_for(self, call: Call) -> RuleClaim:
        """Raises `Decline` if no rule takes the call's version and dtypes."""
        inputs = {position: one.dtype for position, one in enumerate(call.case.inputs) if one is not None}
        outputs = zip(call.case.output_positions, call.outputs, strict=True)
        return claim_for(self._claims, self._signature, inputs, {at: spec.dtype for at, spec in outputs})

    def capture_obstacle(self, on_host: set[int]) -> str:
        """What the latest call fetched from the device, if a runtime has only these inputs on the host."""
        if self._has_measured:
            return "the rule waits for a Measurement, which host code cannot do during capture"
        if read := self._offer.read - on_host:
            name = self._offer.input_name(min(read))
            return f"the rule reads the values of {name}, which host code cannot do during capture"
        return ""

    def _plan(self, call: NodeCall, outs: Sequence[Tensor]) -> LaunchPlan | MeasuredPlan:
        self._offer = Offer(self._signature, call, outs)
        self._claim = self._offer.taken_by(self._claims)
        plan = Planning(self._claim, self._programs, self._offer).plan()
        self._has_measured = isinstance(plan, MeasuredPlan)
        return plan

    def _bind(self, plan: LaunchPlan, inputs: Sequence[Any]) -> BoundPlan:
        place = self._claim.rule.place
        for launch in plan.launches:
            if problem := self._device.beyond_limits(launch.grid, launch.block, launch.shared_bytes):
                raise WrongOutput("invalid launch", f"{place}: {launch.entry}: {problem}")
        if self._device.name == "host":
            make_time_on_host(plan.launches, self._offer.elements)
        launches = [
            replace(one, arguments=tuple(map(self._uploaded, one.arguments))) for one in plan.launches
        ]
        try:
            return super()._bind(replace(plan, launches=launches), inputs)
        except ArgumentOverflow as error:  # Unlike the others, it depends on the case.
            raise WrongOutput("invalid launch", f"{place}: {error}") from None
        except ArgumentError as error:
            raise SetupError(f"{place}: {error}\nThe rule was asked about {self._offer}") from None

    def _uploaded(self, argument: Any) -> Any:
        """With the addresses that `upload` gives in place of the rule's own bytes."""
        if self._upload is None or not isinstance(argument, bytes | Pointing):
            return argument
        pointing = Pointing(np.uint64(0), ((0, argument),)) if isinstance(argument, bytes) else argument
        raw, left = np.frombuffer(pointing.value.tobytes(), np.uint8).copy(), []
        for offset, address in pointing.addresses:
            if isinstance(address, bytes):
                pointer = self._upload(np.frombuffer(address, np.uint8)).pointer
                raw[offset : offset + 8].view(np.uint64)[:] += np.uint64(pointer)
            else:
                left.append((offset, address))
        return Pointing(raw.view(pointing.value.dtype)[0], tuple(left))
