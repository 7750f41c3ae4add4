"""The record of Attention."""

import numpy as np

from ....core.case import Attribute, Case
from ....core.dtypes import is_float
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ....references.families.sequence.attention import SOFTMAX_TYPES
from ....references.families.sequence.attention_mask import MASK, UNPADDED
from ...choices import Choices
from ...defects import with_attribute
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, INT64, Shape
from . import shared
from .attention_data import PAST_KEY, PAST_VALUE, attention_inputs
from .shared import integer

_WINDOW = ("left_window_size", "right_window_size")


def _with_types(choices: Choices, kind: CaseKind) -> tuple[CaseKind, bool]:
    """And whether there is a mask. Models give V the type of Q, and the mask that or bool."""
    if choices.plain:
        # The mask's type is int64 by default. Only float32 keeps that, as the cell of int64 masks has it.
        return kind, kind.types["U"] != INT64 or kind.dtype == FLOAT32
    if not choices.rarely(4):
        kind = shared.with_type(kind, "T2", kind.dtype)
    if not choices.rarely(12):
        kind = shared.with_type(kind, "U", choices.pick([np.dtype(bool), kind.dtype]))
    # Few large cases get one: as their keys grow, a mask that stays short hides nearly all of them.
    return kind, choices.rarely(2) or choices.one_in(6)


def _mask_shape(choices: Choices, kind: CaseKind, matrix: Shape) -> Shape:
    *outer, keys = matrix
    if choices.rarely(12):
        keys = 1
    elif kind.version >= 24 and keys > 2 and choices.rarely(4):
        keys = choices.between(2, keys - 1)
    shape = (*(1 if choices.one_in(3) else length for length in outer), keys)
    return shape[3 if choices.rarely(12) else choices.pick([0, 2, 0, 1]) :]


def _settings(choices: Choices, kind: CaseKind, keys: int) -> dict[str, Attribute | None]:
    drawn: dict[str, Attribute | None] = {
        "is_causal": choices.pick([None, 1, 1, 0]),
        "scale": 0.0 if choices.rarely(40) else choices.pick([None, None, 0.3, 1.0, 2.5]),
        "softcap": choices.pick([None, None, None, 1.5, 30.0, 0.0]),
        "softmax_precision": choices.pick(list(SOFTMAX_TYPES)) if choices.rarely(5) else None,
    }
    for name in _WINDOW if kind.version >= 25 else ():
        drawn[name] = choices.pick([None, None, choices.between(0, min(keys, 70)), choices.between(-1, 2)])
    return drawn


def _valid(choices: Choices, kind: CaseKind) -> Case:
    batch, kv_heads, queries, keys, head, v_head = shared.drawn_lengths(
        choices,
        2 * choices.room(cheap=False),
        batch=(5, 3),
        heads=(5, 2),
        steps=(257, 87),
        keys=(1025, 67),
        head=(257, 64),
        v_head=(257, 8),
    )
    # Fused kernels often run only where the two lengths or the two head sizes are equal.
    keys = max(1, queries) if queries <= 65 and choices.rarely(4) else keys
    v_head = head if choices.rarely(3) else v_head
    kind, has_mask = _with_types(choices, kind)
    q_heads, is_packed = kv_heads * choices.pick([1, 2, 1, 3]), choices.rank(3, 4) == 3
    cache = choices.pick(["none", "inside", "outside" if kind.version >= 24 else "none"])
    past = (0 if choices.rarely(10) else choices.length(max(2, keys))) if cache == "inside" else 0

    def laid_out(heads: int, steps: int, size: int) -> Shape:
        return (batch, steps, heads * size) if is_packed else (batch, heads, steps, size)

    shapes = [
        laid_out(q_heads, queries, head),
        *(laid_out(kv_heads, keys, size) for size in (head, v_head)),
        _mask_shape(choices, kind, (batch, q_heads, queries, past + keys)) if has_mask else None,
        *((batch, kv_heads, past, size) if cache == "inside" else None for size in (head, v_head)),
        (batch,) if cache == "outside" else None,
    ]
    attributes = _settings(choices, kind, past + keys)
    if is_packed:
        attributes |= {"q_num_heads": q_heads, "kv_num_heads": kv_heads}
    if has_scores := choices.one_in(3):
        attributes["qk_matmul_output_mode"] = choices.pick([None, 1, 2, 3])
    has_present = cache != "outside" and (cache == "inside") != choices.rarely(10)
    outputs = [True, has_present, has_present, has_scores]
    return shared.filled_case(choices, kind, attention_inputs, shapes, outputs, attributes)


def _traits(case: Case) -> Traits:
    q, k, mask, past = case.given(0), case.given(1), case.input(MASK), case.input(PAST_KEY)
    q_heads, kv_heads = integer(case, "q_num_heads", q.shape[1]), integer(case, "kv_num_heads", k.shape[1])
    keys = k.shape[-2] + (0 if past is None else past.shape[2])
    is_additive = mask is not None and is_float(mask.dtype)
    limits = {
        "causal": integer(case, "is_causal") == 1,
        "window": any(integer(case, name, -1) >= 0 for name in _WINDOW),
        "short_mask": mask is not None and mask.shape[-1:] != (keys,),
        "unpadded_lengths": case.input(UNPADDED) is not None,
    }
    return {
        **limits,
        "hides_keys": any(limits.values()) or (mask is not None and mask.dtype == bool),
        "packed_heads": q.ndim == 3,
        "grouped_queries": q_heads > kv_heads,
        "mask": "none" if mask is None else "additive" if mask.dtype != bool else "bool",
        "infinite_mask": is_additive and shared.has_non_finite(mask),
        "past": past is not None,
        "present": any(case.outputs[1:3]),
        "softcap": bool(case.attributes.get("softcap")),
        "zero_scale": case.attributes.get("scale") == 0,
        "softmax_precision": "softmax_precision" in case.attributes,
        "scores_output": integer(case, "qk_matmul_output_mode") if any(case.outputs[3:]) else -1,
        "several_queries": q.shape[-2] > 1,
        "more_new_keys_than_queries": k.shape[-2] > q.shape[-2],
        "non_finite_data": shared.has_non_finite(*case.inputs[:3]),
    }


def _too_long_a_mask(choices: Choices, case: Case) -> Case:
    past = case.input(PAST_KEY)
    shape = [case.given(0).shape[-2], case.given(1).shape[-2] + (0 if past is None else past.shape[2])]
    shape[choices.between(0, 1)] += 2
    return case.with_input(MASK, np.ones(shape, bool))


def _heads_that_do_not_divide(choices: Choices, case: Case) -> Case:
    q, k = (np.ones((1, heads, 2, 2), case.given(0).dtype) for heads in choices.pick([(3, 2), (1, 2)]))
    return Case(case.op, case.opset, {}, (q, k, k))


ATTENTION = Operator(
    REFERENCES["Attention"],
    valid=_valid,
    inputs_for=attention_inputs,
    traits=_traits,
    rounds=True,
    defects={
        "input of rank 1": shared.flattened,
        "other batch": shared.longer((1, 0), (2, 0), (PAST_KEY, 0), (UNPADDED, 0)),
        "keys of another size": shared.longer((1, -1), (PAST_KEY, -1), (PAST_VALUE, -1)),
        "more values than keys": shared.longer((2, -2), (PAST_VALUE, -2)),
        "heads that do not divide": _heads_that_do_not_divide,
        "packed heads without their number": lambda choices, case: (
            shared.without_attribute(case, choices.pick(["q_num_heads", "kv_num_heads"]))
            if case.given(0).ndim == 3
            else None
        ),
        "mask that does not broadcast": _too_long_a_mask,
        "past keys without values": lambda _, case: (
            None if case.input(PAST_KEY) is None else case.with_input(PAST_VALUE, None)
        ),
        "unpadded length out of range": lambda choices, case: shared.with_last_element(
            case, UNPADDED, choices.pick([case.given(1).shape[-2] + 1, -1])
        ),
        "unknown scores output": with_attribute("qk_matmul_output_mode", 4, -1),
        "flag other than 0 or 1": with_attribute("is_causal", 2, -1),
        "window below -1": lambda choices, case: (
            case.with_attributes(**{choices.pick(_WINDOW): -2}) if case.opset >= 25 else None
        ),
    },
)
