"""All that generic code knows of an operator."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

from ..core.case import Array, Attribute, Case
from ..core.dtypes import DType
from ..core.outcomes import CapturePolicy
from ..core.predicates import Traits
from ..core.signature import MAIN_ROLE, Signature
from ..core.user_code import authors_line
from ..references.reference import Reference
from .choices import Choices
from .figures import Figure
from .model_node import Inputs, ModelNode, fitting_inputs
from .workloads import Benchmark

Defect = Callable[[Choices, Case], Case | None]
"""Turns a valid case into one that must be refused, or gives None if it does not lend itself."""


@dataclass(frozen=True)
class CaseKind:
    """What is settled before an operator's strategy starts."""

    signature: Signature
    opset: int
    types: Mapping[str, DType]
    """By type variable."""
    mode: str

    @property
    def version(self) -> int:
        return self.signature.version

    @property
    def dtype(self) -> DType:
        """The main one: that of the output or, where the output has only one, of the data."""
        return self.types[self.signature.roles[MAIN_ROLE].variable]

    def input_dtype(self, position: int) -> DType:
        port = self.signature.input(position)
        assert port is not None
        return self.types.get(port.variable, port.dtypes[0])

    def case(
        self, *inputs: Array | None, outputs: Sequence[bool] | None = None, **attributes: Attribute
    ) -> Case:
        """None leaves an optional input out. Unless `outputs` says otherwise, each output is asked for."""
        signature = self.signature
        wanted = (True,) * len(signature.outputs) if outputs is None else tuple(outputs)
        return Case(signature.op, self.opset, attributes, inputs, outputs=wanted, domain=signature.domain)


Strategy = Callable[[Choices, CaseKind], Case]


@dataclass(frozen=True, eq=False)
class Operator:
    reference: Reference
    valid: Strategy
    name: str = ""
    """As `--op` takes it, if not the reference's own: two domains may each have an operator of one name."""

    # What is drawn.
    effort: float = 1
    """A profile's numbers of cases are multiplied by it."""
    modes: Callable[[int, DType], Sequence[str]] = lambda version, dtype: ("",)
    """Each gets a case with every version and dtype. The trait `mode` has to give it back."""
    rounds: bool = False
    """It computes, and does not only move bits, so most of its cases should be of floating-point types."""
    defects: Mapping[str, Defect | None] = field(default_factory=dict)
    """Besides those that its signature implies. None switches one of those off."""
    inputs_for: Callable[[Choices, ModelNode], Inputs] = fitting_inputs
    """Inputs for a node of a model. Constants are put in afterwards, and the rest must fit them."""
    passes_on: bool = False
    """Its output is its first input, so that a model's constant is followed through it."""
    long: Strategy | None = None
    """Cases for `deep` with an axis of 2^24 and more, where the general large cases are not enough."""
    long_count: int = 0
    """How many of them."""

    # How a kernel on one of our devices has to behave.
    repeats: bool = True
    """Whether a right kernel gives the same bits on every run. If not, each run is judged by itself."""
    shape_inputs: tuple[int, ...] = ()
    """The small inputs whose values decide an output's shape. They may be given as host values."""
    capture: CapturePolicy = "never"
    """Whether a call captures when those lie on the device."""
    value_inputs: tuple[int, ...] = ()
    """Other inputs that may be given as host values."""
    shape_from_data: bool = False
    """Whether an output's shape is known only once a kernel has run, which rules capture out."""
    may_decline: Callable[[Case], bool] = lambda case: False
    """The valid cases, besides those with strings, that our own kernels need not run."""

    # How faults are told apart, shrunk and shown.
    traits: Callable[[Case], Traits] = lambda case: {}
    """Facts of a valid case that faults are told apart by. A flag is true for the more unusual case."""
    simpler: Callable[[Case], Iterable[Case]] = lambda case: ()
    """Smaller cases that take a change to several inputs at once. They need not be valid."""
    numbered: Callable[[Case], tuple[Case, Array] | None] = lambda case: None
    """The case on int64 element numbers, and the elements, so that onnxruntime can vote on any dtype."""
    figure: Callable[[Case], Figure] | None = None
    benchmark: Benchmark | None = None

    defined_at: str = field(
        init=False, default_factory=lambda: authors_line(traceback.walk_stack(inspect.currentframe()))
    )

    def given_shape_inputs(self, case: Case) -> tuple[int, ...]:
        return tuple(position for position in self.shape_inputs if case.input(position) is not None)

    def __post_init__(self) -> None:
        for name, kind in _KINDS.items():
            if not isinstance(getattr(self, name), kind):
                raise TypeError(
                    f"an Operator's {name} should be a {kind.__name__}, not {getattr(self, name)!r:.80}"
                )
        if not (
            self.effort > 0 and all(isinstance(n, int) for n in (*self.shape_inputs, *self.value_inputs))
        ):
            raise ValueError("an Operator's effort should be above 0, and its inputs be named by position")
        object.__setattr__(self, "name", self.name or self.reference.op)


_KINDS: dict[str, type] = {
    "reference": Reference,
    "name": str,
    "effort": Real,
    "defects": Mapping,
    "shape_inputs": tuple,
    "value_inputs": tuple,
}
"""What is called is checked when it is, and the error then names its case."""
