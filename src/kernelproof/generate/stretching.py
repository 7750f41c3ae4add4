"""Makes a small valid case large along some of its dimensions, whatever its operator."""

import contextlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product

from ..core.case import Case
from ..core.errors import OperatorError
from ..operators.blame import blamed
from ..operators.choices import Choices
from ..operators.dimensions import Dimension, shapes_of
from ..operators.model_node import KnownInput, ModelNode, fitting_inputs
from ..operators.registry import operator_of
from ..operators.solving import objection_to
from ..operators.tensors import Shape
from ..references import Undefined

Lengths = Mapping[Dimension, int]

TILE = 7
"""It divides no power of two, nor 255, 1,023 or 65,535. So an index that wraps there reads other data."""
_NEARBY = 12
"""How many lengths are tried for a dimension that has to be a multiple of something."""


def predicted(case: Case, lengths: Lengths) -> list[Shape]:
    """`shapes_of` the case at those lengths, without making it."""
    shapes = [list(shape) for shape in shapes_of(case)]
    for dimension, length in lengths.items():
        for (tensor, axis), slope in dimension.slopes.items():
            shapes[tensor][axis] += int(slope * (length - dimension.length(case)))
    return list(map(tuple, shapes))


def largest(shapes: Iterable[Shape]) -> int:
    return max(map(math.prod, shapes))


def resized(case: Case, dimension: Dimension, lengths: Iterable[int]) -> Case | None:
    """At the first of the lengths that leaves it valid, and with outputs of the same ranks."""
    ranks = list(map(len, shapes_of(case)[len(case.inputs) :]))
    for length in lengths:
        other = dimension.resized(case, length)
        outputs = shapes_of(other)[len(case.inputs) :]
        if list(map(len, outputs)) == ranks and largest(outputs) and dimension.length(other) == length:
            return other
        if not outputs and _is_beyond_the_reference(other):
            break
    return None


def _is_beyond_the_reference(case: Case) -> bool:
    with contextlib.suppress(OperatorError):
        return isinstance(objection_to(case), Undefined)
    return False


def narrowed(case: Case, lengths: Lengths, others: Iterable[Dimension], room: int) -> Case:
    """With the other dimensions cut down, first to 2 and then further, until each tensor fits."""
    for length, dimension in product((2, 1, 0), others):
        too_large = {n for n, shape in enumerate(predicted(case, lengths)) if math.prod(shape) > room}
        if not too_large:
            break
        if too_large & dimension.tensors and dimension.length(case) > length >= bool(dimension.axes):
            case = resized(case, dimension, [length]) or case
    return case


def can_tile(case: Case, dimension: Dimension, choices: Choices) -> bool:
    outputs = {place: slope for place, slope in dimension.slopes.items() if place[0] >= len(case.inputs)}
    shapes, length = shapes_of(case), dimension.length(case)
    if (
        dimension.values
        or not outputs
        or any(shapes[n][axis] != slope * length for (n, axis), slope in outputs.items())
    ):
        return False
    return stretched(case, {dimension: 2 * TILE}, [dimension], choices) is not None


def stretched(case: Case, lengths: Lengths, tiled: Iterable[Dimension], choices: Choices) -> Case | None:
    """At those lengths or just above, with fresh data. None if that is not valid."""
    copies = {dimension: math.ceil(lengths[dimension] / TILE) for dimension in tiled}
    for dimension, length in sorted(lengths.items(), key=lambda item: item[1]):
        other = resized(case, dimension, [TILE] if dimension in copies else range(length, length + _NEARBY))
        if other is None:
            return None
        case = other
    case, tiles = _refilled(case, choices), [[1] * len(shape) for shape in case.input_shapes]
    for dimension, count in copies.items():
        for position, axis in dimension.axes:
            tiles[position][axis] = count
    case = case.with_placement(tiles=tuple(map(tuple, tiles))).with_tiles()
    return case if shapes_of(case) else None


def _refilled(case: Case, choices: Choices) -> Case:
    """Copies of a few slices would hide much, such as a maximum that misses the end of its row."""
    operator = operator_of(case)
    if operator.inputs_for is fitting_inputs:
        return case  # Only its strategy knows what data it takes.
    known = tuple(
        None
        if array is None
        else KnownInput(array.dtype, array.shape, array if position in operator.shape_inputs else None)
        for position, array in enumerate(case.inputs)
    )
    node = ModelNode(case.op, case.opset, case.attributes, known, case.outputs, case.domain)
    with blamed(operator, "inputs_for", case):
        drawn = operator.inputs_for(choices.plainly(), node)
    inputs = tuple(
        own if own is None or position in operator.shape_inputs else new
        for position, (own, new) in enumerate(zip(case.inputs, drawn, strict=False))
    )
    other = replace(case, inputs=inputs)
    before, after, count = shapes_of(case), shapes_of(other), len(case.inputs)
    if operator.shape_from_data and after[:count] == before[:count]:
        return other if largest(after[count:]) >= largest(before[count:]) else case
    return other if after == before else case
