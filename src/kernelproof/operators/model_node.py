"""A node of a user's model, and inputs that fit what the model says of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..core.case import Array, Attribute, Case
from ..core.dtypes import BY_NAME, DType
from ..core.signature import signature_at
from .choices import Choices
from .tensors import Shape, numbers

Inputs = tuple[Array | None, ...]


@dataclass(frozen=True, eq=False)
class KnownInput:
    """What a model says of one input of a node. None is unknown."""

    dtype: DType | None = None
    shape: tuple[int | None, ...] | None = None
    constant: Array | None = None


@dataclass(frozen=True, eq=False)
class ModelNode:
    op: str
    opset: int
    attributes: dict[str, Attribute]
    inputs: tuple[KnownInput | None, ...]
    """None for an optional input that the node leaves out."""
    outputs: tuple[bool, ...] = (True,)
    domain: str = ""
    names: list[str] = field(default_factory=list)
    is_sparse: bool = False
    """It has a sparse attribute too, which no case can hold."""

    def input(self, index: int) -> KnownInput | None:
        return self.inputs[index] if index < len(self.inputs) else None

    def case(self, inputs: Inputs) -> Case:
        return Case(self.op, self.opset, self.attributes, inputs, outputs=self.outputs, domain=self.domain)


def fitting_shape(choices: Choices, known: KnownInput, rank: int, room: int) -> Shape:
    """The known dimensions, and drawn ones for the rest. `rank` serves if the input's own is unknown."""
    lengths = (None,) * rank if known.shape is None else known.shape
    for length in lengths:
        room //= max(1, length or 1)
    drawn = iter(choices.shape(lengths.count(None), max(room, 6)))
    return tuple(next(drawn) if length is None else length for length in lengths)


def fitting_lengths(
    choices: Choices, node: ModelNode, layouts: Mapping[int, Sequence[str]], **fixed: int
) -> dict[str, int]:
    """`layouts` names the axes of some inputs, by position. A name that the model leaves open is drawn."""
    found: dict[str, int | None] = {name: None for names in layouts.values() for name in names}
    for position, names in layouts.items():
        if (known := node.input(position)) and known.shape is not None:
            found |= {name: n for name, n in zip(names, known.shape, strict=True) if n is not None}
    found |= fixed
    lengths = fitting_shape(choices, KnownInput(shape=tuple(found.values())), len(found), choices.room())
    return dict(zip(found, lengths, strict=True))


def dtype_or(known: KnownInput | None, default: DType) -> DType:
    return default if known is None or known.dtype is None else known.dtype


def fitting_inputs(
    choices: Choices, node: ModelNode, data: Callable[[Choices, DType, Shape], Array] = numbers
) -> Inputs:
    """Inputs that broadcast: an unknown length is that of the other inputs, counted from the back."""
    given = [known for known in node.inputs if known is not None]
    shapes = [known.shape for known in given if known.shape is not None]
    rank = max(map(len, shapes), default=0) if len(shapes) == len(given) else max([2, *map(len, shapes)])
    fixed = [
        max(
            (n for shape in shapes if len(shape) >= -axis and (n := shape[axis]) not in (None, 1)),
            default=None,
        )
        for axis in range(-rank, 0)
    ]
    common = fitting_shape(choices, KnownInput(shape=tuple(fixed)), rank, choices.room())

    def fitting(position: int, known: KnownInput) -> Array:
        if known.constant is not None:
            return known.constant
        lengths = common if known.shape is None else known.shape
        pairs = zip(lengths, common[rank - len(lengths) :], strict=True)
        return data(
            choices, fitting_dtype(node, position), tuple(n if own is None else own for own, n in pairs)
        )

    return tuple(fitting(position, known) if known else None for position, known in enumerate(node.inputs))


def fitting_dtype(node: ModelNode, position: int) -> DType:
    """Its own, or that of an input with the same type variable, or else a usual one."""
    signature = signature_at(node.op, node.opset, node.domain)
    assert signature is not None
    port = signature.input(position)
    assert port is not None
    for other in (position, *range(len(node.inputs))):
        known, alike = node.inputs[other], signature.input(other)
        if known and known.dtype is not None and alike and alike.variable == port.variable:
            return known.dtype
    return next(
        dtype for dtype in (BY_NAME["float32"], BY_NAME["int64"], *port.dtypes) if dtype in port.dtypes
    )
