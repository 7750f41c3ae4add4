"""The record of an elementwise operator, whatever its number of inputs."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..core.case import Array, Attribute, Case
from ..core.dtypes import DType, bits_of, is_float, is_integer
from ..core.predicates import Traits
from ..references.reference import Reference
from .choices import Choices
from .defects import mixed_dtypes
from .model_node import Inputs, ModelNode, fitting_inputs
from .record import CaseKind, Defect, Operator
from .tensors import Shape, counting, has_nan, has_negative_zero, numbers

Data = Callable[[Choices, DType, Shape], Array]
Edit = Callable[[Choices, Case], Case]
_ROOM_FOR_MANY_INPUTS = 1000


def broadcasting(
    reference: Reference,
    *,
    attributes: Mapping[str, Sequence[Attribute]] | None = None,
    data: Data = numbers,
    ties: bool = False,
    full_inputs: int = 0,
    fit: Edit = lambda choices, case: case,
    spoil: Edit | None = None,
    more_traits: Callable[[Case], Traits] = lambda case: {},
    more_defects: Mapping[str, Defect] | None = None,
    **fields: Any,
) -> Operator:
    """`attributes` lists values to draw for each; the default is drawn too. `fields` are `Operator`'s.

    With `ties`, many elements of the second input equal the first's or lie next to them, as a comparison
    needs. The first `full_inputs` inputs have the output's shape. `fit` makes the drawn inputs suit each
    other, also for a model's node. `spoil` now and then puts in what no model has, such as a zero divisor.
    """
    signatures = reference.signatures
    for name in attributes or ():
        if signatures and not any(name in found.attribute_types for found in signatures):
            raise ValueError(f"{reference.op} has no attribute {name!r}")
    ports = [port for found in signatures for port in found.inputs]
    several = any(len(found.inputs) > 1 or found.inputs[0].variadic for found in signatures)
    has_floats = any(is_float(dtype) for port in ports for dtype in port.dtypes)
    defects: dict[str, Defect] = {"shapes that do not broadcast": _clashing} if several else {}
    if several and any(len(port.dtypes) > 1 for port in ports):
        defects["mixed dtypes"] = mixed_dtypes

    def valid(choices: Choices, kind: CaseKind) -> Case:
        inputs = _inputs(choices, kind, data, full_inputs)
        if ties and inputs[0].size and choices.weighted((False, 1), (True, 2)):
            inputs[1] = _tied(choices, *inputs[:2])
        case = fit(choices, kind.case(*inputs).with_attributes(**_drawn(choices, kind, attributes or {})))
        return spoil(choices, case) if spoil and choices.rarely(6) else case

    def inputs_for(choices: Choices, node: ModelNode) -> Inputs:
        return fit(choices, node.case(fitting_inputs(choices, node, data))).inputs

    usual: dict[str, Any] = {
        "valid": valid,
        "inputs_for": inputs_for,
        "traits": lambda case: {**_traits(several, has_floats, case), **more_traits(case)},
        "defects": {**defects, **(more_defects or {})},
        "simpler": _simpler,
        "rounds": data is numbers,
    }
    return Operator(reference, **usual | fields)


def _inputs(choices: Choices, kind: CaseKind, data: Data, full_inputs: int) -> list[Array]:
    # These operators have fewer cases than most, and need as many bulky ones.
    shape = choices.bulky_shape(choices.rank(1, 4)) if choices.rarely(40) else choices.usual_shape()
    ports, most = kind.signature.inputs, 40 if math.prod(shape) <= _ROOM_FOR_MANY_INPUTS else 4
    count = len(ports) + (choices.length(most) - 1 if ports[-1].variadic else 0)
    stretched = count > 1 and choices.weighted((False, 2), (True, 3))
    shapes = [
        _broadcastable(choices, shape) if stretched and n >= full_inputs else shape for n in range(count)
    ]
    return [data(choices, kind.input_dtype(position), own) for position, own in enumerate(shapes)]


def _tied(choices: Choices, first: Array, second: Array) -> Array:
    """Numbers that differ in their last bit are equal to a kernel that compares in a narrower type."""
    rng, copy = choices.rng(), np.resize(first, second.shape)
    if (is_float(copy.dtype) or is_integer(copy.dtype)) and choices.one_in(2):
        words = bits_of(copy)
        copy = np.asarray(words ^ rng.integers(0, 2, copy.shape).astype(words.dtype)).view(copy.dtype)
    return np.where(rng.random(second.shape) < 0.5, copy, second)


def _drawn(
    choices: Choices, kind: CaseKind, attributes: Mapping[str, Sequence[Attribute]]
) -> dict[str, Attribute]:
    signature = kind.signature
    return {
        name: choices.pick(values)
        for name, values in attributes.items()
        if name in signature.required_attributes or (name in signature.attribute_types and choices.one_in(2))
    }


def _broadcastable(choices: Choices, shape: Shape) -> Shape:
    """Without some leading axes, and with some lengths of 1."""
    kept = shape[choices.between(1, len(shape)) :] if shape and choices.rarely(3) else shape
    return tuple(1 if choices.one_in(4) else length for length in kept)


def _traits(several: bool, has_floats: bool, case: Case) -> Traits:
    inputs = [array for array in case.inputs if array is not None]
    broadcasts = {
        "broadcasts": len({array.shape for array in inputs}) > 1,
        "ranks_differ": len({array.ndim for array in inputs}) > 1,
    }
    contents = {"nan_data": any(map(has_nan, inputs)), "negative_zero": any(map(has_negative_zero, inputs))}
    return {**(broadcasts if several else {}), **(contents if has_floats else {})}


def _simpler(case: Case) -> list[Case]:
    """In one row, with nothing left to broadcast."""
    spread = np.broadcast_arrays(*(array for array in case.inputs if array is not None))
    for position, array in enumerate(spread):
        case = case.with_input(position, array.flatten())
    return [case]


def _clashing(choices: Choices, case: Case) -> Case | None:
    last = len(case.inputs) - 1
    if not last:
        return None
    # The second pair has equal sizes, which a kernel that only counts elements would take.
    first, second = choices.pick([((2,), (3,)), ((2, 3), (3, 2)), ((0,), (2,))])
    for position in range(last + 1):
        case = case.with_input(
            position, counting(case.given(position).dtype, second if position == last else first)
        )
    return case
