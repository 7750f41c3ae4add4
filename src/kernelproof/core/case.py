"""One call of one operator, as plain data."""

from __future__ import annotations

import hashlib
import math
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

Array = NDArray[Any]
Attribute = int | float | str | list[int] | list[float] | Array
Flaw = Literal["strided_input", "strided_out", "out_shape", "out_dtype", "out_overlap"]


@dataclass(frozen=True)
class Placement:
    """How a target whose buffers we own is to be called. Other targets ignore it."""

    input_offset: int = 0
    """Elements (bytes, for packed types) between an aligned address and each input."""
    out_offset: int = 0
    host_inputs: tuple[int, ...] = ()
    """Positions of the inputs that are passed as host values."""
    max_blocks: int | None = None
    wide_indices: bool = False
    path: int = 0
    flaw: Flaw | None = None
    """A breach of the launch contract. `strided_input` and `out_overlap` concern the first input."""


@dataclass(frozen=True)
class OutputSpec:
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True, eq=False)
class Case:
    op: str
    opset: int
    attributes: dict[str, Attribute]
    inputs: tuple[Array | None, ...]
    """None stands for an optional input that is left out."""
    placement: Placement = field(default_factory=Placement)

    @cached_property
    def id(self) -> str:
        """A hash of the content, the same on every machine."""
        parts = [self.op, self.opset, astuple(self.placement)]
        parts += [(name, _fingerprint(value)) for name, value in sorted(self.attributes.items())]
        parts += [_fingerprint(array) for array in self.inputs]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

    @property
    def input_names(self) -> list[str]:
        return ["" if array is None else f"input_{index}" for index, array in enumerate(self.inputs)]

    def input(self, index: int) -> Array | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def given(self, index: int) -> Array:
        """An input that a valid case has."""
        array = self.inputs[index]
        assert array is not None
        return array

    def with_input(self, index: int, array: Array | None) -> Case:
        inputs = [*self.inputs, *[None] * (index + 1 - len(self.inputs))]
        inputs[index] = array
        return replace(self, inputs=tuple(inputs))

    def with_attributes(self, **attributes: Attribute) -> Case:
        return replace(self, attributes=self.attributes | attributes)

    def with_placement(self, **changes: Any) -> Case:
        return replace(self, placement=replace(self.placement, **changes))

    def node(self) -> NodeProto:
        node = helper.make_node(self.op, self.input_names, ["output_0"])
        for name, value in sorted(self.attributes.items()):
            if isinstance(value, np.ndarray):
                node.attribute.append(helper.make_attribute(name, numpy_helper.from_array(value)))
            elif value == []:
                node.attribute.add(name=name, type="INTS")
            else:
                node.attribute.append(helper.make_attribute(name, value))
        return node


@dataclass(frozen=True)
class Call:
    case: Case
    output: OutputSpec
    """For an invalid case, the output of the valid case that it was derived from."""

    @property
    def elements(self) -> int:
        """Of the inputs and the output together."""
        return math.prod(self.output.shape) + sum(item.size for item in self.case.inputs if item is not None)


def _fingerprint(value: Attribute | None) -> object:
    if not isinstance(value, np.ndarray):
        return value
    content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
    return value.dtype.name, value.shape, hashlib.sha256(content).hexdigest()
