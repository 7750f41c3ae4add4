"""The record of RotaryEmbedding."""

import numpy as np

from ....core.case import Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode, fitting_dtype
from ...record import CaseKind, Operator
from ...tensors import numbers
from . import shared
from .shared import first_known, integer, known_length

_IDS = 3


def _valid(choices: Choices, kind: CaseKind) -> Case:
    batch, heads, steps, half = shared.drawn_lengths(
        choices, choices.room(cheap=False), batch=(9, 3), heads=(33, 5), steps=(1025, 67), half=(257, 17)
    )
    is_packed, has_ids = choices.rank(3, 4) == 3, not choices.one_in(3)
    turned = choices.pick([None, 2 * choices.between(1, half), 2 * choices.between(1, half), 0])
    rows = choices.length(70) + (0 if choices.rarely(8) else steps)
    cache = (rows,) if has_ids else (batch, steps)
    shapes = [
        (batch, steps, heads * 2 * half) if is_packed else (batch, heads, steps, 2 * half),
        *[(*cache, turned // 2 if turned else half)] * 2,
        (batch, steps) if has_ids else None,
    ]
    attributes = {
        "num_heads": heads if is_packed or choices.one_in(4) else None,
        "rotary_embedding_dim": turned,
        "interleaved": choices.pick([None, 1, 1, 0]),
    }
    return shared.filled_case(choices, kind, _inputs, shapes, [True], attributes)


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    heads, turned, has_ids = (
        integer(node, "num_heads"),
        integer(node, "rotary_embedding_dim"),
        node.input(_IDS),
    )
    is_packed = (shared.known_rank(node, 0) or (3 if heads else 4)) == 3
    by_token = (_IDS,) if has_ids else (1, 2)
    batch = first_known(choices, 4, *(known_length(node, n, 0) for n in (0, *by_token)))
    steps = first_known(choices, 70, known_length(node, 0, -2), *(known_length(node, n, 1) for n in by_token))
    size = known_length(node, 0, -1, heads if is_packed else 1)
    half = turned // 2 or first_known(
        choices, 32, size and size // 2, *(known_length(node, n, -1) for n in (1, 2))
    )
    size = 2 * half if size is None else size
    heads = heads if is_packed else first_known(choices, 4, known_length(node, 0, 1), heads or None)
    least = max(steps, shared.greatest_constant(node, _IDS) + 1)
    rows = first_known(choices, 70, *(known_length(node, n, 0) for n in (1, 2)), least=least)
    rng = choices.rng()
    angles = shared.uniform(rng, (rows, half) if has_ids else (batch, steps, half), -np.pi, np.pi)
    ids = rng.integers(0, rows, (batch, steps))
    ids.flat[-1:] = rows - 1
    shape = (batch, steps, heads * size) if is_packed else (batch, heads, steps, size)
    x = numbers(choices, fitting_dtype(node, 0), shape)
    return shared.as_inputs(choices, node, [x, np.cos(angles), np.sin(angles), ids], odd=())


def _traits(case: Case) -> Traits:
    x = case.given(0)
    size = x.shape[-1] // (integer(case, "num_heads") if x.ndim == 3 else 1)
    return {
        "packed_heads": x.ndim == 3,
        "interleaved": integer(case, "interleaved") == 1,
        "partial": 0 < integer(case, "rotary_embedding_dim") < size,
        "no_position_ids": case.input(_IDS) is None,
        "more_steps_than_rows": case.input(_IDS) is not None and x.shape[-2] > case.given(1).shape[0],
        "non_finite_data": shared.has_non_finite(x),
    }


ROTARY_EMBEDDING = Operator(
    REFERENCES["RotaryEmbedding"],
    valid=_valid,
    inputs_for=_inputs,
    traits=_traits,
    rounds=True,
    defects={
        "input of rank 1": shared.flattened,
        "packed heads without their number": lambda _, case: (
            shared.without_attribute(case, "num_heads") if case.given(0).ndim == 3 else None
        ),
        "odd part to turn": lambda _, case: case.with_attributes(
            rotary_embedding_dim=2 * case.given(1).shape[-1] + 1
        ),
        "part to turn beyond the head": lambda _, case: case.with_attributes(
            rotary_embedding_dim=case.given(0).shape[-1] + 2
        ),
        "cache of another width": shared.longer((1, -1), (2, -1)),
        "positions for other tokens": shared.longer((_IDS, 0), (_IDS, 1)),
        "position beyond the cache": lambda choices, case: shared.with_last_element(
            case, _IDS, choices.pick([len(case.given(1)), 2**32])
        ),
        "flag other than 0 or 1": with_attribute("interleaved", 2, -1),
    },
)
