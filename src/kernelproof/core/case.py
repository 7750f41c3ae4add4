"""One call of one operator, as plain data."""

from __future__ import annotations

import hashlib
import math
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper

from .layout import Layout, has_channels_to_move, has_strides

Array = NDArray[Any]
Attribute = int | float | str | list[int] | list[float] | list[str] | Array
Tiles = tuple[int, ...]
"""How many copies of a tensor lie side by side along each axis, as `np.tile` takes it."""
Flaw = Literal["strided_input", "strided_out", "out_shape", "out_dtype", "out_overlap"]
_ALWAYS_IN_ID = ("input_offset", "out_offset", "host_inputs", "max_blocks", "wide_indices", "path", "flaw")
"""Any other field of a placement or a case enters the id only where it is set, so stored ids hold."""


@dataclass(frozen=True)
class Placement:
    """How a case is put to a target. Each kind of target ignores the fields of the others."""

    # For a kernel on one of our devices.
    input_offset: int = 0
    """Elements (bytes, for packed types) between an aligned address and each input."""
    out_offset: int = 0
    host_inputs: tuple[int, ...] = ()
    """Positions of the inputs that are passed as host values."""
    max_blocks: int | None = None
    wide_indices: bool = False
    path: int = 0
    flaw: Flaw | None = None
    """A breach of the launch contract. `strided_input` and `out_overlap` need a first input, and the
    others concern the first output."""

    # For a target that says that it takes them.
    layouts: tuple[Layout, ...] = ()
    """Of the inputs that are not row-major."""
    channels_last_out: bool = False
    workspace: bool = False
    """The call is lent as much scratch memory as it asks for."""

    # For a runtime that prepares a model.
    constant_inputs: tuple[int, ...] = ()
    """Positions of the inputs that are initializers."""
    symbolic: bool = False
    """The model leaves the lengths of its inputs open."""
    run_again: bool = False
    """The prepared model is then run on other inputs."""

    # For any target.
    constants: bool = False
    """As under `--constants`, so that a failure that was found there replays without the option."""

    # For any target, to make a large case cheap.
    tiles: tuple[Tiles, ...] = ()
    """For each input. The target gets the inputs tiled so, and has to give the outputs tiled likewise."""
    sampled: bool = False
    """Only some elements of a large output are judged."""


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

    def with_tiles(self, *copies: tuple[int, int]) -> Case:
        """Each pair is a number in `placement.tiles`, and the one to put in its place."""
        other = dict(copies)
        tiles = tuple(tuple(other.get(count, count) for count in own) for own in self.placement.tiles)
        return self.with_placement(tiles=tiles if any(count > 1 for own in tiles for count in own) else ())

    @property
    def tile_counts(self) -> list[int]:
        """The distinct ones above 1. Axes with the same count are tiled together."""
        return sorted({count for own in self.placement.tiles for count in own} - {1})

    @property
    def input_shapes(self) -> list[tuple[int, ...]]:
        """As the target gets them. An absent input has no axes."""
        shapes = [() if array is None else array.shape for array in self.inputs]
        return list(map(tiled_shape, shapes, self.placement.tiles)) or shapes

    @cached_property
    def true_layouts(self) -> tuple[Layout, ...]:
        """After an edit, a layout may fit its input no longer, or broadcast values that differ."""
        found = []
        for layout in self.placement.layouts:
            array = self.input(layout.input)
            if array is not None and array.ndim == len(layout.order) and has_strides(array.dtype):
                steps = (step or int(not _repeats(array, axis)) for axis, step in enumerate(layout.steps))
                found.append(replace(layout, steps=tuple(steps)))
        return tuple(layout for layout in found if layout.moves(self.input_shapes[layout.input]))

    @property
    def strides(self) -> dict[int, tuple[int, ...]]:
        """In elements, by position, of the inputs that are not row-major."""
        return {one.input: one.strides(self.input_shapes[one.input]) for one in self.true_layouts}

    def written_out(self) -> Case:
        """With the tiles laid out in its inputs."""
        pairs = zip(self.inputs, self.placement.tiles, strict=False)
        inputs = tuple(None if array is None else np.tile(array, own) for array, own in pairs)
        return replace(self.with_placement(tiles=()), inputs=inputs or self.inputs)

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

    tiles: tuple[Tiles, ...] = ()
    """For each output of a tiled case. `outputs` are those of one tile."""
    is_costly: bool = False
    """It is run once where other calls are run twice."""
    later: tuple[Case, ...] = ()
    """What the same prepared model is run on afterwards."""
    has_reference: bool = True
    """If not, `outputs` are stand-ins."""

    @property
    def full_outputs(self) -> tuple[OutputSpec, ...]:
        pairs = zip(self.outputs, self.tiles, strict=False)
        return (
            tuple(OutputSpec(tiled_shape(spec.shape, own), spec.dtype) for spec, own in pairs) or self.outputs
        )

    @property
    def channels_last_outputs(self) -> list[bool]:
        """For each output, whether it is so and not row-major as well."""
        is_asked = self.case.placement.channels_last_out and not self.shape_from_data
        return [
            is_asked and has_strides(spec.dtype) and has_channels_to_move(spec.shape)
            for spec in self.full_outputs
        ]

    @property
    def tensors(self) -> list[OutputSpec]:
        """The inputs and the outputs, as the target sees them."""
        inputs = zip(self.case.inputs, self.case.input_shapes, strict=True)
        return [*(OutputSpec(shape, a.dtype) for a, shape in inputs if a is not None), *self.full_outputs]

    @cached_property
    def elements(self) -> int:
        return sum(math.prod(tensor.shape) for tensor in self.tensors)

    @property
    def nbytes(self) -> int:
        return sum(math.prod(tensor.shape) * tensor.dtype.itemsize for tensor in self.tensors)


def tiled_shape(shape: tuple[int, ...], tiles: Tiles) -> tuple[int, ...]:
    return tuple(length * count for length, count in zip(shape, tiles, strict=False))


def changed_fields(record: Placement | Case, *names: str) -> dict[str, Any]:
    """Those of the fields named, or of all, that differ from their defaults."""
    chosen = (item for item in fields(record) if item.name in names or not names)
    return {item.name: value for item in chosen if (value := getattr(record, item.name)) != item.default}


def _repeats(array: Array, axis: int) -> bool:
    """Whether all slices along the axis have the same bits."""
    return not array.size or np.broadcast_to(array.take([0], axis), array.shape).tobytes() == array.tobytes()


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works it out anew each time."""
    return dtype.name


def _fingerprint(value: Attribute | None) -> object:
    if isinstance(value, list):
        return list(map(_fingerprint, value))
    if isinstance(value, float):
        with np.errstate(over="ignore"):
            return float(np.float32(value))  # As a model holds it, so that a saved case keeps its id.
    if not isinstance(value, np.ndarray):
        return value
    content = repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
    return _name_of(value.dtype), value.shape, hashlib.sha256(content).hexdigest()
