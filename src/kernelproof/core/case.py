"""One call of one operator, as plain data."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

Array = NDArray[Any]
Attribute = int | float | str | list[int] | list[float] | list[str] | Array
Flaw = Literal["strided_input", "strided_out", "out_shape", "out_dtype", "out_overlap"]
_ALWAYS_IN_ID = ("input_offset", "out_offset", "host_inputs", "max_blocks", "wide_indices", "path", "flaw")
"""Any other field of a placement or a case enters the id only where it is set, so stored ids hold."""


@dataclass(frozen=True)
class Placement:
    """How a kernel on one of our devices is to be called. Other targets ignore it."""

    input_offset: int = 0
    """Elements (bytes, for packed types) between an aligned address and each input."""
    out_offset: int = 0
    host_inputs: tuple[int, ...] = ()
    """Positions of the inputs that are passed as host values."""
    max_blocks: int | None = None
    wide_indices: bool = False
    path: int = 0
    flaw: Flaw | None = None
    """A breach of the launch contract. `strided_input` and `out_overlap` concern the first input, and
    the others the first output."""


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
    outputs: tuple[bool, ...] = (True,)
    """One for each of the node's outputs. False stands for an optional one that is left out."""
    domain: str = ""
    """`opset` counts in this domain. ONNX's own is the empty one."""

    @cached_property
    def id(self) -> str:
        """A hash of the content, the same on every machine."""
        parts = [self.op, self.opset, tuple(getattr(self.placement, name) for name in _ALWAYS_IN_ID)]
        parts += [(name, _fingerprint(value)) for name, value in sorted(self.attributes.items())]
        parts += [_fingerprint(array) for array in self.inputs]
        parts += [item for item in changed_fields(self.placement).items() if item[0] not in _ALWAYS_IN_ID]
        parts += changed_fields(self, "outputs", "domain").items()
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

    @property
    def input_names(self) -> list[str]:
        return ["" if array is None else f"input_{index}" for index, array in enumerate(self.inputs)]

    @property
    def output_names(self) -> list[str]:
        return [f"output_{index}" if wanted else "" for index, wanted in enumerate(self.outputs)]

    @property
    def output_positions(self) -> list[int]:
        """Of the outputs that are not left out. Every list of outputs holds just these, in this order."""
        return [index for index, wanted in enumerate(self.outputs) if wanted]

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
        node = helper.make_node(self.op, self.input_names, self.output_names, domain=self.domain or None)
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
    """A case, with what has to be known in order to run it on a target."""

    case: Case
    outputs: tuple[OutputSpec, ...]
    """For an invalid case, those of the valid case that it was derived from."""
    repeats: bool = True
    """Whether a right kernel gives the same bits on every run."""
    shape_from_data: bool = False
    """Whether a kernel has to run before it can know the outputs' shapes."""

    @property
    def elements(self) -> int:
        """Of the inputs and the outputs together."""
        return sum(math.prod(item.shape) for item in (*self.outputs, *self.case.inputs) if item is not None)


def changed_fields(record: Placement | Case, *names: str) -> dict[str, Any]:
    """Those of the fields named, or of all, that differ from their defaults."""
    chosen = (item for item in fields(record) if item.name in names or not names)
    return {item.name: value for item in chosen if (value := getattr(record, item.name)) != item.default}


def _fingerprint(value: Attribute | None) -> object:
    if not isinstance(value, np.ndarray):
        return value
    content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
    return value.dtype.name, value.shape, hashlib.sha256(content).hexdigest()
