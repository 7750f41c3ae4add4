"""Det."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...model_node import Inputs, KnownInput, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...sliding import free_lengths
from ...tensors import Shape, cast, counting, numbers, require_room
from .operands import data_traits, known_of, outlined

_BY_FORMULA = 4
"""Up to this order, kernels often have a closed form."""


def _well_conditioned(choices: Choices, shape: Shape) -> Array:
    """Near a diagonal matrix with its rows shuffled, so that elimination has to exchange them."""
    require_room(shape)
    rng, order = choices.rng(), shape[-1]
    kept = choices.pick([1, 0.3, 0])  # Zeros stop an elimination that does not search for its pivots.
    matrices = rng.uniform(-0.5, 0.5, shape) * (rng.random(shape) < kept) / math.sqrt(max(order, 1))
    diagonal = rng.uniform(0.7, 1.4, shape[:-1]) * rng.choice([-1, 1], shape[:-1])
    places = np.argsort(rng.random(shape[:-1]))
    np.put_along_axis(matrices, places[..., None], diagonal[..., None], -1)
    return matrices


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    *batch, rows, columns = known_of(node, 0).shape or (None, None, None)
    order = next((n for n in (rows, columns) if n is not None), None)
    order = choices.length(65) if order is None else order
    drawn = iter(free_lengths(choices, batch.count(None), order**2, empty_one_in=25))
    shape, dtype = (*(next(drawn) if n is None else n for n in batch), order, order), fitting_dtype(node, 0)
    if order <= _BY_FORMULA and choices.rarely(2):
        return (numbers(choices, dtype, shape),)
    matrices = _well_conditioned(choices, shape)
    if order > 1 and choices.rarely(15):
        matrices[..., :, choices.between(0, order - 1)] = 0
    return (cast(matrices, dtype),)


def _det(choices: Choices, kind: CaseKind) -> Case:
    order = 0 if choices.rarely(60) else None
    shape = (*[None] * (0 if choices.rarely(7) else max(1, choices.rank(3, 5) - 2)), order, order)
    return kind.case(*_inputs(choices, outlined(kind.case(), KnownInput(kind.dtype, shape))))


def _traits(case: Case) -> Traits:
    x = case.given(0)
    return {
        "batched": x.ndim > 2,
        "order_0": not x.shape[-1],
        "high_order": x.shape[-1] > _BY_FORMULA,
    } | data_traits(case)


OPERATORS = [
    Operator(
        REFERENCES["Det"],
        _det,
        inputs_for=_inputs,
        traits=_traits,
        rounds=True,
        defects={
            "oblong matrix": lambda _, case: case.with_input(0, counting(case.given(0).dtype, (2, 2, 3))),
            "input of rank 1": lambda _, case: case.with_input(0, counting(case.given(0).dtype, (4,))),
        },
    )
]
