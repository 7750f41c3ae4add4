"""Inputs for a node of Attention."""

import math

import ml_dtypes
import numpy as np

from ....core.case import Array
from ....core.dtypes import DType, is_float
from ....references.families.sequence.attention_mask import MASK, UNPADDED
from ....references.families.sequence.shared import packed
from ...choices import Choices
from ...model_node import Inputs, ModelNode, dtype_or, fitting_dtype
from ...tensors import Shape
from . import shared
from .shared import first_known, integer, known_length, uniform

PAST_KEY, PAST_VALUE = 4, 5
_MANY_KEYS = 300


def attention_inputs(choices: Choices, node: ModelNode) -> Inputs:
    is_packed = (shared.known_rank(node, 0, 1, 2) or (3 if "q_num_heads" in node.attributes else 4)) == 3
    matrix, kv_heads, past = _matrix(choices, node, is_packed)
    batch, q_heads, queries, keys = matrix
    q_parts, kv_parts = (q_heads, kv_heads) if is_packed else (1, 1)
    heads = known_length(node, 0, -1, q_parts), known_length(node, 1, -1, kv_parts)
    head = first_known(choices, 33, *heads, known_length(node, PAST_KEY, 3))
    v_head = first_known(choices, 33, known_length(node, 2, -1, kv_parts), known_length(node, PAST_VALUE, 3))

    rng = choices.rng()
    q, k = _queries_and_keys(choices, node, (batch, q_heads, queries, head), (batch, kv_heads, keys, head))
    v = uniform(rng, (batch, kv_heads, keys, v_head), -2, 4)
    new = [packed(one) if is_packed else one for one in (q, k[:, :, past:], v[:, :, past:])]
    mask = _mask(choices, node, matrix) if node.input(MASK) else None
    covered = keys if mask is None or mask.shape[-1:] in ((), (1,)) else mask.shape[-1]
    counts = rng.integers(0 if choices.rarely(4) else (covered + 1) // 2, covered, batch, endpoint=True)
    inputs = shared.as_inputs(choices, node, [*new, None, k[:, :, :past], v[:, :, :past], counts], (0, 1, 2))
    return tuple(mask if position == MASK else array for position, array in enumerate(inputs))


def _matrix(choices: Choices, node: ModelNode, is_packed: bool) -> tuple[Shape, int, int]:
    """The shape of the scores, the number of key heads, and that of past keys."""

    def of_mask(axis: int) -> int | None:
        return None if (length := known_length(node, MASK, axis)) == 1 else length

    def heads(name: str, *positions: int) -> list[int | None]:
        return [integer(node, name) or None, *(known_length(node, n, 1) for n in positions if not is_packed)]

    batches = (known_length(node, n, 0) for n in (0, 1, 2, PAST_KEY, PAST_VALUE, UNPADDED))
    batch = first_known(choices, 3, *batches, of_mask(-4))
    q_counts, kv_counts = (
        [*heads("q_num_heads", 0), of_mask(-3)],
        heads("kv_num_heads", 1, 2, PAST_KEY, PAST_VALUE),
    )
    kv_heads = first_known(choices, 3, *kv_counts, *q_counts)
    q_heads = first_known(choices, 3, *q_counts, kv_heads)
    queries = first_known(choices, 70, known_length(node, 0, -2), of_mask(-2))
    new = known_length(node, 1, -2) if known_length(node, 2, -2) is None else known_length(node, 2, -2)
    rest = None if (total := of_mask(-1)) is None else max(0, total - (new or 1))
    pasts = (known_length(node, n, 2) for n in (PAST_KEY, PAST_VALUE))
    past = first_known(choices, 70, *pasts, rest) if node.input(PAST_KEY) else 0
    least = shared.greatest_constant(node, UNPADDED)
    new = first_known(choices, 70, new, None if total is None else total - past, least=least)
    return (batch, q_heads, queries, past + new), kv_heads, past


def _queries_and_keys(choices: Choices, node: ModelNode, q_shape: Shape, k_shape: Shape) -> list[Array]:
    """Their scores are mostly near 1, so that every key matters and the bound is narrow."""
    rng, (keys, head) = choices.rng(), k_shape[2:]
    scale = float(np.asarray(node.attributes.get("scale", max(1, head) ** -0.5))) or 1
    q, k = shared.of_length_one(shared.thinned(rng, uniform(rng, q_shape))), uniform(rng, k_shape, -2, 2)
    if keys > _MANY_KEYS:
        # A few keys outweigh the rest, or the bound of so long a sum would hide any one of them.
        k[:, :, [-1, *rng.integers(0, keys, 7)]] *= math.log(keys)
    if fitting_dtype(node, 0).itemsize > 2 and choices.rarely(3):
        if choices.one_in(2):
            q *= 30
        else:  # Every score of a row is far above or far below 0, where exp alone overflows or gives 0.
            q[..., 0], k[..., 0] = rng.choice([-10, 10], q_shape[:3]), 12
    return [q / scale, k]


def _mask(choices: Choices, node: ModelNode, matrix: Shape) -> Array:
    rank = shared.known_rank(node, MASK)
    known = [known_length(node, MASK, axis) for axis in range(-(4 if rank is None else rank), 0)]
    shape = tuple(matrix[axis] if known[axis] is None else known[axis] or 0 for axis in range(-len(known), 0))
    rng, dtype = choices.rng(), dtype_or(node.input(MASK), fitting_dtype(node, 0))
    hidden = np.asarray(uniform(rng, shape, 0, 1) < 0.25)
    if len(shape) > 1 and choices.rarely(3):
        hidden[..., :1, :] = True
    elif shape and choices.rarely(4):  # As padding on the left, which leaves a first block nothing.
        hidden[..., : 2 * shape[-1] // 3] = True
    if dtype.kind == "b":
        return np.asarray(~hidden)
    if not is_float(dtype):
        return np.asarray(rng.integers(0, 4, shape), dtype)
    return np.where(hidden, _hiding_value(choices, dtype), uniform(rng, shape, -2, 2)).astype(dtype)


def _hiding_value(choices: Choices, dtype: DType) -> float:
    return choices.pick([-np.inf, float(ml_dtypes.finfo(dtype).min), -np.inf, -3.0])
