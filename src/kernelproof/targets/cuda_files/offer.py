"""What a user's rule is told of a call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...core.case import Array
from ...core.dtypes import BY_CODE, dtype_name
from ...core.signature import Port, Signature, name_at
from ...devices.plan import InputAddress, OutputAddress
from ...devices.tensor import Tensor, to_storage
from ...rules import DeviceTensor, RuleCall
from ..rules import NodeCall, Operand
from .claims import RuleClaim, claim_for

ALLOCATION_ALIGNMENT = 256


@dataclass(frozen=True)
class Offer:
    signature: Signature
    call: NodeCall
    outs: Sequence[Tensor]
    read: set[int] = field(default_factory=set)
    """The positions of the inputs whose values the rule has fetched."""

    def __str__(self) -> str:
        inputs = [
            f"{self.input_name(position)}: {dtype_name(BY_CODE[one.dtype])}{list(one.shape)}"
            + (f" with strides {list(one.strides)}" if one.strides else "")
            for position, one in enumerate(self.call.inputs)
            if one
        ]
        attributes = [f"{name}={value!r:.60}" for name, value in self.call.attributes.items()]
        return f"{self.call.op}-{self.signature.version}({', '.join(inputs + attributes)})"

    @property
    def elements(self) -> int:
        return sum(one.size for one in self.call.inputs if one) + sum(out.size for out in self.outs)

    def input_name(self, position: int) -> str:
        return str(name_at(self.signature.inputs, position))

    def taken_by(self, claims: Sequence[RuleClaim]) -> RuleClaim:
        inputs = {one.position: BY_CODE[one.dtype] for one in self.call.inputs if one}
        outputs = {position: BY_CODE[out.dtype] for position, out in self._outs_by_position().items()}
        return claim_for(claims, self.signature, inputs, outputs)

    def for_rule(self, claim: RuleClaim) -> RuleCall:
        call, signature = self.call, self.signature
        inputs = [self._input(one) if one else None for one in call.inputs]
        outputs: list[DeviceTensor | None] = [None] * len(call.outputs)
        for index, (position, out) in enumerate(self._outs_by_position().items()):
            # A shape that the data decides is part of the answer, so it is not given away.
            name, shape = (
                name_at(signature.outputs, position),
                None if claim.operator.shape_from_data else out.shape,
            )
            outputs[position] = DeviceTensor(
                str(name),
                BY_CODE[out.dtype],
                shape,
                OutputAddress(index),
                _alignment(out.pointer),
                None,
                out.strides,
            )
        return RuleCall(
            call.op,
            signature.version,
            call.opset,
            {name: _text(value) for name, value in signature.defaults.items()} | call.attributes,
            _padded(inputs, [one.inputs for one in claim.signatures]),
            _padded(outputs, [one.outputs for one in claim.signatures]),
        )

    def _outs_by_position(self) -> dict[int, Tensor]:
        positions = [position for position, wanted in enumerate(self.call.outputs) if wanted]
        return dict(zip(positions, self.outs, strict=True))

    def _input(self, given: Operand) -> DeviceTensor:
        on_host = given.pointer is None
        address = to_storage(given.read()).tobytes() if on_host else InputAddress(given.position)
        name, dtype, alignment = (
            self.input_name(given.position),
            BY_CODE[given.dtype],
            _alignment(given.pointer),
        )
        return DeviceTensor(
            name, dtype, given.shape, address, alignment, partial(self._values, given), given.strides
        )

    def _values(self, given: Operand) -> Array:
        self.read.add(given.position)
        return given.read()


def _alignment(pointer: int | None) -> int:
    bits = (pointer or 0) | ALLOCATION_ALIGNMENT
    return bits & -bits


def _padded(tensors: list[DeviceTensor | None], versions: Sequence[Sequence[Port]]) -> list[Any]:
    """To one length in all of a rule's versions, so that it can unpack them."""
    count = max(sum(not port.variadic for port in ports) for ports in versions)
    return tensors + [None] * (count - len(tensors))


def _text(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_text, value))
    return value.decode() if isinstance(value, bytes) else value
