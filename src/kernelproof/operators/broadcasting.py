"""The record of an elementwise operator, whatever its number of inputs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core.case import Array, Attribute, Case
from ..core.dtypes import DType
from ..core.predicates import Traits
from ..references.reference import Reference
from .choices import Choices
from .defects import mixed_dtypes
from .model_node import fitting_inputs
from .record import CaseKind, Defect, Operator
from .tensors import Shape, counting, has_nan, has_negative_zero, numbers

Data = Callable[[Choices, DType, Shape], Array]


def broadcasting(
    reference: Reference,
    *,
    attributes: Mapping[str, Sequence[Attribute]] | None = None,
    data: Data = numbers,
    ties: bool = False,
    **fields: Any,
) -> Operator:
    """`attributes` lists values to draw for each; the default is drawn too. `fields` are `Operator`'s.

    With `ties`, many elements of the second input equal the first's, as a comparison needs.
    """
    for name in attributes or ():
        if reference.signatures and not any(name in found.attribute_types for found in reference.signatures):
            raise ValueError(f"{reference.op} has no attribute {name!r}")
    several = any(len(found.inputs) > 1 or found.inputs[0].variadic for found in reference.signatures)
    defects: dict[str, Defect] = {"shapes that do not broadcast": _clashing, "mixed dtypes": mixed_dtypes}
    usual: dict[str, Any] = {
        "valid": partial(_valid, attributes or {}, data, ties),
        "inputs_for": partial(fitting_inputs, data=data),
        "traits": partial(_traits, several),
        "defects": defects if several else {},
        "simpler": _simpler,
        "rounds": data is numbers,
    }
    return Operator(reference, **usual | fields)


def _valid(
    attributes: Mapping[str, Sequence[Attribute]], data: Data, ties: bool, choices: Choices, kind: CaseKind
) -> Case:
    signature, shape = kind.signature, choices.usual_shape()
    count = len(signature.inputs) + (choices.length(40) - 1 if signature.inputs[-1].variadic else 0)
    stretched = count > 1 and choices.weighted((False, 2), (True, 3))
    shapes = [_broadcastable(choices, shape) if stretched else shape for _ in range(count)]
    inputs = [data(choices, kind.input_dtype(position), own) for position, own in enumerate(shapes)]
    if ties and inputs[0].size and choices.weighted((False, 1), (True, 2)):
        first, second = inputs[:2]
        copied = choices.rng().random(second.shape) < 0.5
        inputs[1] = np.where(copied, np.resize(first, second.shape), second)
    drawn = {
        name: choices.pick(values)
        for name, values in attributes.items()
        if name in signature.required_attributes or (name in signature.attribute_types and choices.one_in(2))
    }
    return kind.case(*inputs).with_attributes(**drawn)


def _broadcastable(choices: Choices, shape: Shape) -> Shape:
    """Without some leading axes, and with some lengths of 1."""
    kept = shape[choices.between(1, len(shape)) :] if shape and choices.rarely(3) else shape
    return tuple(1 if choices.one_in(4) else length for length in kept)


def _traits(several: bool, case: Case) -> Traits:
    inputs = [array for array in case.inputs if array is not None]
    broadcasts = {
        "broadcasts": len({array.shape for array in inputs}) > 1,
        "ranks_differ": len({array.ndim for array in inputs}) > 1,
    }
    contents = {"nan_data": any(map(has_nan, inputs)), "negative_zero": any(map(has_negative_zero, inputs))}
    return {**(broadcasts if several else {}), **contents}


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
