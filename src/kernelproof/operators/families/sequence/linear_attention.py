"""The record of LinearAttention."""

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.sequence.linear_attention import RULES
from ....references.families.sequence.shared import MOST_VALUES
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, ModelNode
from ...record import CaseKind, Operator
from . import shared
from .shared import first_known, integer, known_length, uniform

_PAST, _DECAY, _BETA = 3, 4, 5
_SHORT = 6
"""Over so few steps, the bound stays narrow even where each of them doubles it."""


def _valid(choices: Choices, kind: CaseKind) -> Case:
    most_steps = 70 if choices.rarely(6) else _SHORT
    batch, steps, k_heads, k_size, v_size = shared.drawn_lengths(
        choices,
        choices.room(cheap=False),
        batch=(9, 173),
        steps=(most_steps, 2),
        heads=(5, 3),
        k_size=(129, 32),
        v_size=(129, 2),
    )
    group, has_value_heads = choices.pick([1, 2, 1, 3]), kind.version >= 29 and choices.one_in(3)
    q_heads, v_heads = (k_heads, k_heads * group) if has_value_heads else (k_heads * group, k_heads)
    rule = choices.pick(RULES)
    has_past = choices.plain or kind.types["S"] != kind.dtype or choices.one_in(2)
    shapes = [
        *((batch, steps, width) for width in (q_heads * k_size, k_heads * k_size, v_heads * v_size)),
        (batch, v_heads, k_size, v_size) if has_past else None,
        (batch, steps, v_heads * choices.pick([1, k_size])) if "gated" in rule else None,
        (batch, steps, choices.pick([v_heads, 1])) if "delta" in rule else None,
    ]
    attributes = {
        "q_num_heads": q_heads,
        "kv_num_heads": k_heads,
        "v_num_heads": v_heads if has_value_heads else None,
        "update_rule": None if rule == RULES[0] and choices.one_in(2) else rule,
        "scale": choices.pick([None, None, 0.0, 0.3, -2.0]),
        "chunk_size": choices.pick([None, None, 2, 3, 16]),
    }
    outputs = [True, True, kind.version >= 29 and choices.one_in(2)]
    return shared.filled_case(choices, kind, _inputs, shapes, outputs, attributes)


def _inputs(choices: Choices, node: ModelNode) -> Inputs:
    q_heads, k_heads = integer(node, "q_num_heads"), integer(node, "kv_num_heads")
    v_heads, by_token = integer(node, "v_num_heads") or k_heads, (0, 1, 2, _DECAY, _BETA)
    k_sizes = (
        known_length(node, 0, 2, q_heads),
        known_length(node, 1, 2, k_heads),
        known_length(node, _PAST, 2),
    )
    k_size = first_known(choices, 16, *k_sizes)
    v_size = first_known(choices, 16, known_length(node, 2, 2, v_heads), known_length(node, _PAST, 3))
    room = max(1, MOST_VALUES // max(1, max(q_heads, v_heads) * k_size * v_size))
    steps = first_known(choices, min(_SHORT, room), *(known_length(node, n, 1) for n in by_token))
    batches = (known_length(node, n, 0) for n in (*by_token, _PAST))
    batch = first_known(choices, 4 if 4 * steps <= room else 1, *batches)
    rng = choices.rng()

    def directions(heads: int) -> Array:
        vectors = shared.of_length_one(shared.thinned(rng, uniform(rng, (batch, steps, heads, k_size))))
        return vectors.reshape(batch, steps, heads * k_size)

    # A step multiplies the bound by up to 1 + beta, and a decay must leave early tokens some weight.
    gentleness = min(1, _SHORT / max(steps, 1))
    arrays = [
        2 * directions(q_heads),
        # Keys that are not all of length 1 show a kernel that normalizes them.
        directions(k_heads) * uniform(rng, (batch, steps, 1), 0.5, 1),
        uniform(rng, (batch, steps, v_heads * v_size), -2, 2),
        uniform(rng, (batch, v_heads, k_size, v_size)),
        uniform(rng, (batch, steps, known_length(node, _DECAY, 2) or v_heads), -gentleness, 0),
        uniform(rng, (batch, steps, known_length(node, _BETA, 2) or v_heads), 0, gentleness),
    ]
    if choices.rarely(8):
        arrays[_DECAY] = np.where(rng.random(arrays[_DECAY].shape) < 0.2, -100, arrays[_DECAY])
    return shared.as_inputs(choices, node, arrays, odd=(0, 2))


def _traits(case: Case) -> Traits:
    q_heads, k_heads = integer(case, "q_num_heads"), integer(case, "kv_num_heads")
    v_heads, (_, steps, _) = integer(case, "v_num_heads") or k_heads, case.given(0).shape
    decay, beta = case.input(_DECAY), case.input(_BETA)
    return {
        "update_rule": str(case.attributes.get("update_rule", RULES[0])),
        "grouped_queries": q_heads > k_heads,
        "grouped_values": v_heads > k_heads,
        "past": case.input(_PAST) is not None,
        "decay_per_element": decay is not None and decay.shape[2] > v_heads,
        "shared_beta": beta is not None and beta.shape[2] < v_heads,
        "several_steps": steps > 1,
        "several_chunks": steps > integer(case, "chunk_size", 64),
        "all_states": any(case.outputs[2:]),
    }


LINEAR_ATTENTION = Operator(
    REFERENCES["LinearAttention"],
    valid=_valid,
    inputs_for=_inputs,
    traits=_traits,
    rounds=True,
    defects={
        "input of rank 1": shared.flattened,
        "other steps": shared.longer((1, 1), (2, 1), (_DECAY, 1), (_BETA, 1)),
        "other batch": shared.longer((1, 0), (2, 0), (_PAST, 0)),
        "keys of another size": shared.longer((1, 2), (_PAST, 2)),
        "heads that do not divide": lambda _, case: case.with_attributes(
            kv_num_heads=integer(case, "q_num_heads") + 1
        ),
        "no heads": with_attribute("q_num_heads", 0, -1),
        "unknown rule": with_attribute("update_rule", "softmax", ""),
        "rule without its inputs": lambda _, case: (
            case.with_attributes(update_rule="gated_delta") if case.input(_BETA) is None else None
        ),
        "input that the rule does not take": lambda _, case: (
            case.with_attributes(update_rule="linear") if len(case.inputs) > _DECAY else None
        ),
    },
)
