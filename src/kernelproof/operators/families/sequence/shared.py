"""The family's strategies draw a node with its shapes, and fill it as they would a model's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ....core.case import Array, Attribute, Case
from ....core.dtypes import DType, is_float
from ...choices import Choices
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Defect
from ...tensors import Shape, cast, require_room, special_values, sprinkle

_FEW_TERMS = 32


def filled_case(
    choices: Choices,
    kind: CaseKind,
    inputs_for: Callable[[Choices, ModelNode], Inputs],
    shapes: Sequence[Shape | None],
    outputs: Sequence[bool],
    attributes: Mapping[str, Attribute | None],
) -> Case:
    """None leaves an input or an attribute out."""
    known = [
        None if shape is None else KnownInput(kind.input_dtype(n), shape) for n, shape in enumerate(shapes)
    ]
    while known[-1] is None:
        known.pop()
    wanted = tuple(outputs[: max(n for n, is_wanted in enumerate(outputs) if is_wanted) + 1])
    given = {name: value for name, value in attributes.items() if value is not None}
    node = ModelNode(kind.signature.op, kind.opset, given, tuple(known), wanted)
    return node.case(inputs_for(choices, node))


def drawn_lengths(choices: Choices, room: int, **limits: tuple[int, int]) -> list[int]:
    """Each name has its greatest length, and its length in the occasional bulky case.

    Those that are drawn first may use up the room. Now and then the batch or the steps are empty.
    """
    if choices.rarely(35):
        return [bulky for _, bulky in limits.values()]
    lengths = dict.fromkeys(limits, 1)
    for name in choices.shuffled(list(limits)):
        lengths[name] = choices.length(min(limits[name][0], max(room, 3)))
        room //= lengths[name]
    if choices.rarely(30):
        lengths[choices.pick(["batch", "steps"])] = 0
    return list(lengths.values())


def known_rank(node: ModelNode, *positions: int) -> int | None:
    inputs = map(node.input, positions)
    return next((len(known.shape) for known in inputs if known and known.shape is not None), None)


def known_length(node: ModelNode, position: int, axis: int, parts: int = 1) -> int | None:
    """Of one of so many equal parts of the axis."""
    shape = (node.input(position) or KnownInput()).shape or ()
    length = shape[axis] if -len(shape) <= axis < len(shape) else None
    return None if length is None else length // max(1, parts)


def first_known(choices: Choices, most: int, *lengths: int | None, least: int = 0) -> int:
    """Or else a drawn one."""
    known = [length for length in lengths if length is not None]
    return known[0] if known else max(least, choices.length(most))


def greatest_constant(node: ModelNode, position: int) -> int:
    constant = (node.input(position) or KnownInput()).constant
    return 0 if constant is None else int(constant.max(initial=0))


def integer(node: Case | ModelNode, name: str, default: int = 0) -> int:
    return int(np.asarray(node.attributes.get(name, default)))


def uniform(rng: np.random.Generator, shape: Shape, low: float = -1, high: float = 1) -> Array:
    require_room(shape)
    return rng.uniform(low, high, shape)


def thinned(rng: np.random.Generator, factors: Array) -> Array:
    """With mostly zeros along a long last axis, as they do not widen the bound of a sum. Its end is kept."""
    if (length := factors.shape[-1]) <= 4 * _FEW_TERMS:
        return factors
    kept = rng.random(factors.shape) < _FEW_TERMS / length
    kept[..., -1] = True
    return np.asarray(factors * kept)


def of_length_one(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))


def as_inputs(
    choices: Choices, node: ModelNode, arrays: Sequence[Array | None], odd: Sequence[int]
) -> Inputs:
    """In the node's dtypes. Rarely, one of the `odd` inputs gets values that are tiny, huge or not finite."""
    inputs = tuple(
        None if known is None or array is None else np.array(cast(array, fitting_dtype(node, n)), order="C")
        for n, (known, array) in enumerate(zip(node.inputs, arrays, strict=False))
    )
    if odd and choices.rarely(12) and (array := inputs[choices.pick(odd)]) is not None:
        sprinkle(choices, array, special_values(array.dtype))
    return inputs


def has_non_finite(*arrays: Array | None) -> bool:
    with np.errstate(invalid="ignore"):
        return any(one is not None and is_float(one.dtype) and not np.isfinite(one).all() for one in arrays)


def longer(*places: tuple[int, int]) -> Defect:
    """One of these inputs gets one more slice along its axis."""

    def spoil(choices: Choices, case: Case) -> Case | None:
        given = [(n, axis) for n, axis in places if case.input(n) is not None]
        if not given:
            return None
        position, axis = choices.pick(given)
        shape = list(case.given(position).shape)
        shape[axis] += 1
        return case.with_input(position, np.resize(case.given(position), shape))

    return spoil


def flattened(choices: Choices, case: Case) -> Case:
    return case.with_input(0, case.given(0).reshape(-1))


def without_attribute(case: Case, name: str) -> Case:
    return replace(case, attributes={key: value for key, value in case.attributes.items() if key != name})


def with_last_element(case: Case, position: int, value: int) -> Case | None:
    if (array := case.input(position)) is None or not array.size:
        return None
    array = array.copy()
    array.flat[-1] = value
    return case.with_input(position, array)


def with_type(kind: CaseKind, variable: str, dtype: DType) -> CaseKind:
    return replace(kind, types={**kind.types, variable: dtype})
