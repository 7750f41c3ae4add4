"""What the records of operators that move their first input share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.layout.moved import zero
from ...choices import Choices
from ...defects import signature_of
from ...model_node import KnownInput, ModelNode, fitting_dtype, fitting_shape
from ...record import CaseKind, Defect, Operator, Strategy
from ...tensors import Shape, any_bits, counting, has_nan, int64

INT64_MAX = 2**63 - 1


def moving(op: str, valid: Strategy, traits: Callable[[Case], Traits], **fields: Any) -> Operator:
    def all_traits(case: Case) -> Traits:
        data = case.given(0)
        return traits(case) | {"empty_input": not data.size, "nan_data": has_nan(data)}

    return Operator(REFERENCES[op], valid, traits=all_traits, numbered=_numbered, **fields)


def _numbered(case: Case) -> tuple[Case, Array]:
    data = case.given(0)
    numbers = np.arange(1, data.size + 1).reshape(data.shape)
    return case.with_input(0, numbers), np.append(zero(data.dtype), data)


# For strategies.


def drawn_shape(choices: Choices, least_rank: int = 0) -> Shape:
    """Now and then with more axes than the fixed-size arrays of many kernels hold."""
    if choices.rarely(30):
        return choices.shape(choices.between(7, 10), 3000)
    shape = choices.usual_shape(least_rank)
    return (1,) * (least_rank - len(shape)) + shape


def with_data(choices: Choices, kind: CaseKind, shape: Sequence[int]) -> Case:
    return kind.case(any_bits(choices, kind.input_dtype(0), tuple(shape)))


def some_axes(choices: Choices, rank: int, count: int | None = None) -> list[int]:
    """In any order. Unless `count` says how many, at least one."""
    return choices.shuffled(range(rank))[: choices.between(min(1, rank), rank) if count is None else count]


def factors(choices: Choices, number: int, count: int) -> list[int]:
    """So many, with that product."""
    found, divisor = [1] * count, 2
    while count and number != 1:
        if number and number % divisor and divisor * divisor < number:
            divisor += 1
            continue
        prime = divisor if number and number % divisor == 0 else number
        found[choices.between(0, count - 1)] *= prime
        number = number // prime if prime else 1
    return found


def with_list(case: Case, name: str, values: Sequence[int]) -> Case:
    """In an attribute or an input, whichever the version has."""
    signature = signature_of(case)
    if name in signature.attribute_types:
        return case.with_attributes(**{name: list(values)})
    position = [port.name for port in signature.inputs].index(name)
    return case.with_input(position, int64(values))


def listed(node: Case | ModelNode, name: str, position: int = 1) -> list[int] | None:
    """From the attribute or the input. None if it is absent, or a model leaves it open."""
    given = node.input(position)
    values = node.attributes.get(name, given.constant if isinstance(given, KnownInput) else given)
    return None if values is None else list(np.ravel(values).tolist())


def with_shape(*shapes: Shape, position: int = 0) -> Defect:
    return lambda choices, case: case.with_input(
        position, counting(case.given(position).dtype, choices.pick(shapes))
    )


def as_matrix(choices: Choices, case: Case) -> Case | None:
    """For a second input that has to be a list."""
    return None if case.input(1) is None else case.with_input(1, case.given(1).reshape(1, -1))


# For a model's node.


def known_shape(node: ModelNode, position: int = 0) -> tuple[int | None, ...] | None:
    return (node.input(position) or KnownInput()).shape


def known_count(node: ModelNode, *positions: int) -> int | None:
    """Of the elements of inputs that all have as many."""
    shapes = (known_shape(node, position) for position in positions)
    return next(
        (math.prod(n or 0 for n in one) for one in shapes if one is not None and None not in one), None
    )


def rank_for(axes: Sequence[int]) -> int:
    """One at which they all exist, and those counted from the back miss those counted from the front."""
    return max([0, *(axis + 1 for axis in axes)]) - min([0, *axes])


def data_lengths(
    choices: Choices, node: ModelNode, rank: int, growth: int = 1
) -> tuple[list[int], list[int]]:
    """The first input's, and the axes that the model leaves open. It is to grow so many times."""
    known = known_shape(node)
    shape = fitting_shape(choices, KnownInput(shape=known), rank, choices.room() // max(1, growth))
    return list(shape), [axis for axis in range(len(shape)) if known is None or known[axis] is None]


def fitting_data(choices: Choices, node: ModelNode, shape: Sequence[int]) -> Array:
    return any_bits(choices, fitting_dtype(node, 0), tuple(shape))


def data_of_rank(choices: Choices, node: ModelNode, rank: int) -> Array:
    """The rank serves if the model does not give one."""
    return fitting_data(choices, node, data_lengths(choices, node, rank)[0])


def fitting_scalar(node: ModelNode, position: int, value: float) -> Array | None:
    if node.input(position) is None:
        return None
    return np.full([1] * len(known_shape(node, position) or ()), value, fitting_dtype(node, position))
