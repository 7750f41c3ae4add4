"""What differs between the kernels of two operators. `Kernel` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.typing import NDArray

from kernelproof.devices.base import Device, Program
from kernelproof.devices.plan import KernelLaunch
from kernelproof.devices.tensor import dense_strides

from ..schema import InputSpec, InputSpecs, Node
from ..tuning import Tuning

Shape = tuple[int, ...]
Values = Sequence[NDArray[Any] | None]
"""The contents of the shape inputs and of any others that were given on the host, by position."""


@dataclass(frozen=True)
class ValidCall:
    """A valid call whose output is not empty."""

    operands: InputSpecs
    values: Values
    shape: Shape
    """Of the output."""
    device: Device
    tuning: Tuning
    strides: Mapping[int, Shape] = field(default_factory=dict)
    """In elements, by position, of the inputs that are not contiguous."""
    channels_last: bool = False
    """Whether the output has axis 1 innermost, and is not row-major as well."""
    scratch_bytes: int = 0
    """The most that the launches may ask for as `Scratch`."""

    def strides_of(self, position: int) -> Shape:
        shape, _ = known(self.operands[position])
        if position not in self.strides:
            return dense_strides(shape)
        # That of an axis of one element may be anything, such as too large for an index.
        return tuple(
            stride if length > 1 else 1 for length, stride in zip(shape, self.strides[position], strict=True)
        )


class Launcher(ABC):
    """The constructor checks the attributes."""

    versions: ClassVar[tuple[int, ...]]
    programs: ClassVar[tuple[Program, ...]]
    representative_entries: ClassVar[tuple[str, ...]]
    """A few entries that between them cover every template and fast path."""

    shape_inputs: ClassVar[tuple[int, ...]] = ()
    """Positions of the inputs whose values decide the output's shape."""
    data_inputs: ClassVar[tuple[int, ...]] = ()
    """Positions of the inputs that the kernel reads itself. One given on the host has address 0."""
    strided_inputs: ClassVar[tuple[int, ...]] = ()
    """The data inputs that may have any strides."""
    literal_input: ClassVar[int | None] = None
    """The data input that may be given on the host."""
    literal_like_data: ClassVar[bool] = False
    """Whether Python numbers given for it take the first input's dtype. Otherwise they take that of `out`."""
    captures_when_warm: ClassVar[bool] = False
    """Whether shape inputs on the device are taken, during capture, to be those of the latest eager call."""

    def __init__(self, node: Node) -> None:
        self.node = node

    @abstractmethod
    def check(self, operands: InputSpecs) -> None:
        """Raise `InvalidInput` for what ranks and lengths rule out, as far as they are known."""

    def unsupported(self, operands: InputSpecs) -> str | None:
        """Why valid inputs are not implemented."""
        return None

    @abstractmethod
    def output(self, operands: InputSpecs, values: Values) -> tuple[Shape, int]:
        """The output's shape and dtype. Raises `InvalidInput` for wrong values."""

    @abstractmethod
    def launches(self, call: ValidCall) -> list[KernelLaunch]:
        """What writes the output."""

    def expect_shape(self, operands: InputSpecs, position: int, *allowed: tuple[int | None, ...]) -> None:
        """None stands for any length."""
        shape = shape_of(operands[position])
        if shape is not None and not any(may_equal(shape, pattern) for pattern in allowed):
            expected = " or ".join(map(describe_shape, allowed))
            name = self.node.input_names[position]
            raise self.node.invalid(f"{name} must have shape {expected}, not {describe_shape(shape)}")


def shape_of(operand: InputSpec | None) -> tuple[Any, ...] | None:
    return operand.shape if operand else None


def known(operand: InputSpec | None) -> tuple[Shape, int]:
    """The shape and dtype of a required input of a real call."""
    assert operand is not None
    assert operand.shape is not None
    return operand.shape, operand.dtype


def contents(values: Values, position: int) -> Any:
    """A required shape input, as Python numbers."""
    array = values[position]
    assert array is not None
    return array.tolist()


def may_equal(first: Sequence[int | None], second: Sequence[int | None]) -> bool:
    return len(first) == len(second) and all(
        a is None or b is None or a == b for a, b in zip(first, second, strict=True)
    )


def describe_shape(shape: Sequence[int | None]) -> str:
    return f"[{', '.join('any' if length is None else str(length) for length in shape)}]"
