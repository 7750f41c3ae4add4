"""All that the generic checks need to know of an operator."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ..core.case import Array, Attribute, Case
from ..core.dtypes import STRING, DType
from ..core.outcomes import CapturePolicy
from ..core.predicates import Traits
from .choices import Choices

Inputs = tuple[Array | None, ...]
Defect = Callable[[Choices, Case], Case | None]
"""Turns a valid case into one that must be refused, or gives None if it does not lend itself."""


@dataclass(frozen=True)
class CaseKind:
    """What is settled before an operator's strategy starts."""

    opset: int
    version: int
    dtype: DType
    """The output's."""
    mode: str
    input_dtypes: Mapping[str, DType]
    """By the role names of `Operator.dtype_roles`."""


@dataclass(frozen=True, eq=False)
class Port:
    """What a model says of one input of a node. None is unknown."""

    dtype: DType | None = None
    shape: tuple[int | None, ...] | None = None
    constant: Array | None = None


@dataclass(frozen=True, eq=False)
class ModelNode:
    """A node of a user's model."""

    op: str
    opset: int
    attributes: dict[str, Attribute]
    ports: tuple[Port | None, ...]
    """None for an optional input that the node leaves out."""
    names: list[str] = field(default_factory=list)

    def port(self, index: int) -> Port | None:
        return self.ports[index] if index < len(self.ports) else None


@dataclass(frozen=True)
class Operator:
    name: str
    weight: int
    """Its share of a profile's cases, in percent."""
    valid: Callable[[Choices, CaseKind], Case]
    inputs_for: Callable[[Choices, ModelNode], Inputs]
    """Inputs for a node of a model. Constants are put in afterwards, and the rest must fit them."""
    defects: Mapping[str, Defect]
    traits: Callable[[Case], Traits]
    """Facts of a valid case that faults are told apart by. A flag is true for the more unusual case."""
    resized: Callable[[Case], Case]
    """The same node with another output shape."""
    shape_inputs: tuple[int, ...] = ()
    """The inputs whose values decide the output's shape."""
    capture: CapturePolicy = "always"
    value_inputs: tuple[int, ...] = ()
    """Other inputs that may be given as host values."""
    modes: Callable[[int], tuple[str, ...]] = lambda version: ("",)
    dtype_roles: Mapping[str, int] = field(default_factory=dict)
    """The inputs whose dtype is free of the output's, by trait name."""
    takes_dtype: Callable[[DType], bool] = lambda dtype: dtype != STRING
    most_axes: int = 32
    """Our own kernels decline other output dtypes and higher output ranks, and nothing else."""
    rounds: bool = False
    """It computes, and does not only move bits, so most of its cases should be of floating-point types."""
    numbered: Callable[[Case], tuple[Case, Array] | None] = lambda case: None
    """The case on int64 element numbers, and the elements, so that onnxruntime can vote on any dtype."""
    simpler: Callable[[Case], Iterable[Case]] = lambda case: ()
    """Smaller cases that take a change to several inputs at once. They need not be valid."""
    long: Callable[[Choices, CaseKind], Case] | None = None
    """Cases with an axis of up to 2^24 and more."""
    long_count: int = 0
    """How many of them the `deep` profile draws."""
