"""The shapes and contents of tensors that are multiplied and summed."""

import math
from collections.abc import Container, Sequence

import numpy as np

from ....core.case import Array, Case
from ....core.dtypes import DType
from ....core.predicates import Traits
from ...choices import Choices
from ...model_node import KnownInput, ModelNode
from ...sliding import free_lengths
from ...tensors import Shape, cast, numbers, require_room

_FEW_TERMS = 128
_LONG = 1024
"""More than one block takes with a thread for each element."""
_CHEAP = 1 << 15
_TILE_EDGES = (8, 7, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129)
Layout = Sequence[str]
"""A label for each axis. Axes with one label have one length."""


def outlined(case: Case, *inputs: KnownInput | None) -> ModelNode:
    """A strategy draws attributes and ranks, and then finds inputs as for a model's node."""
    return ModelNode(case.op, case.opset, case.attributes, inputs)


def known_of(node: ModelNode, position: int) -> KnownInput:
    return node.input(position) or KnownInput()


def rank_of(known: KnownInput, default: int) -> int:
    return default if known.shape is None else len(known.shape)


def batch_labels(count: int) -> list[str]:
    """Counted from the back, as axes broadcast."""
    return [f"batch {place}" for place in range(-count, 0)]


def tile_edge(choices: Choices, most: int) -> int:
    return choices.pick([edge for edge in _TILE_EDGES if edge <= most])


def fitting_shapes(
    choices: Choices, inputs: Sequence[KnownInput], layouts: Sequence[Layout], broadcast: Container[str] = ()
) -> tuple[list[Shape], dict[str, int]]:
    """Also gives each label's length. A known length of 1 does not settle a label that is `broadcast`."""
    given = [
        list(zip(layout, (None,) * len(layout) if known.shape is None else known.shape, strict=True))
        for known, layout in zip(inputs, layouts, strict=True)
    ]
    axes = [axis for own in given for axis in own]
    lengths = {label: n for label, n in axes if n is not None and not (n == 1 and label in broadcast)}
    free = list(dict.fromkeys(label for label, n in axes if n is None and label not in lengths))
    if not lengths and len(free) >= 3 and choices.rarely(6):
        # Several tiles along every axis of a product at once.
        drawn = [
            *(choices.between(1, 2) for _ in free[3:]),
            *(tile_edge(choices, 129 if len(free) < 5 else 33) for _ in range(3)),
        ]
        free.sort(key=lambda label: label not in broadcast)
    else:
        drawn = list(free_lengths(choices, len(free), max(lengths.values(), default=1), empty_one_in=20))
        free = choices.shuffled(free)
    lengths = dict.fromkeys((label for label, _ in axes), 1) | lengths | dict(zip(free, drawn, strict=True))
    return [tuple(lengths[label] if n is None else n for label, n in own) for own in given], lengths


def factors(
    choices: Choices, inputs: Sequence[KnownInput], dtype: DType, shapes: Sequence[Shape], terms: int
) -> list[Array]:
    """Long sums are mostly of small whole numbers, which are exact in any order and so show a lost term."""
    is_cheap = terms <= _FEW_TERMS and max(map(math.prod, shapes)) <= _CHEAP
    is_whole = choices.one_in(3) if is_cheap else not choices.rarely(4)
    odd_one = choices.between(0, len(shapes) - 1) if not is_whole and choices.rarely(2) else None
    most = 3 if terms * 3 ** len(shapes) < 2**24 else 1

    def filled(position: int, shape: Shape) -> Array:
        require_room(shape)
        if (constant := inputs[position].constant) is not None:
            return constant
        if not is_whole:
            return numbers(choices, dtype, shape, extremes=position == odd_one)
        return cast(
            choices.rng().integers(0 if dtype.kind == "u" else -most, most + 1, shape, np.int8), dtype
        )

    return [filled(position, shape) for position, shape in enumerate(shapes)]


def quantized(choices: Choices, dtype: DType, shape: Shape, zero_point: Array, is_near: bool) -> Array:
    """8-bit integers, either near their zero point or from end to end of the type."""
    require_room(shape)
    limits, rng = np.iinfo(dtype), choices.rng()
    if is_near:
        values = zero_point + rng.integers(-3, 4, shape, np.int16)
    elif choices.rarely(5):
        values = rng.choice([limits.min, limits.max, limits.max], shape)
    else:
        values = rng.integers(limits.min, limits.max + 1, shape, np.int16)
    return cast(np.clip(values, limits.min, limits.max), dtype)


def near_zero_points(choices: Choices, terms: int) -> bool:
    """Whether a case's integers are. Over the whole range, a very long sum could overflow."""
    return terms * 255**2 >= 2**31 or choices.one_in(3)


def zero_point(choices: Choices, known: KnownInput | None, dtype: DType, shape: Shape) -> Array:
    if known is None:
        return np.zeros(shape, dtype)
    if known.constant is not None:
        return known.constant
    return quantized(choices, dtype, shape, np.zeros(()), is_near=False)


def sum_traits(terms: int) -> Traits:
    return {"empty_sum": terms == 0, "long_reduction": terms > _LONG}


def data_traits(case: Case) -> Traits:
    with np.errstate(invalid="ignore"):
        return {"non_finite_data": not all(np.isfinite(one).all() for one in case.inputs if one is not None)}


def pairs_pass_16_bits(a: Array, b: Array) -> bool:
    """Whether two products of 8-bit integers can add up to more than an int16 holds."""
    greatest = (np.abs(cast(one, np.dtype(np.int16))).max(initial=0) for one in (a, b))
    return a.dtype.kind in "iu" and b.dtype.kind in "iu" and 2 * math.prod(map(int, greatest)) >= 2**15
