"""Attention: its shapes, its caches, and which keys a query sees."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kernelproof.core.dtypes import BY_NAME

from ...arrays import Array, DType
from ...computed import computed_together
from ...errors import Undefined
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...result import Result
from ...rulings import EMPTY_OUTPUT, Ruling, touched
from .attention_mask import MASK, MASK_TYPE, UNPADDED, bias_of, check_mask
from .attention_weights import biased, capped, scaled_products, softmax, stored
from .shared import (
    MOST_VALUES,
    carried_over,
    check_shape,
    check_work,
    head_count,
    lost_unless,
    packed,
    shape_of,
    share,
    unpacked,
)

HALF_A_CACHE = Ruling(
    "half a cache",
    refusable=True,
    has_other_reading=False,
    ours="Attention may give a present without a past, or take a past without giving all of the present",
)
SOFTMAX_TYPES = {1: "float32", 10: "float16", 11: "float64", 16: "bfloat16"}
_KEY, _VALUE = 1, 2
_PAST_OF = {_KEY: 4, _VALUE: 5}


class _Sizes(NamedTuple):
    batch: int
    q_heads: int
    kv_heads: int
    queries: int
    past: int
    keys: int
    """With those of the past."""
    head: int
    v_head: int


def attention(node: CheckedNode) -> list[Result]:
    sizes, dtype, is_packed = _sizes(node), node.output_dtype(), len(node.required(0).shape) == 3
    batch, q_heads, kv_heads, queries, past, keys, head, v_head = sizes
    check_mask(node, matrix := (batch, q_heads, queries, keys))
    shown, softmax_dtype, scale, cap = _settings(node, head)
    check_work(node, math.prod(matrix), "scores", MOST_VALUES // 2)
    check_work(node, batch * max(q_heads * queries, kv_heads * keys) * max(head, v_head), "head elements")
    check_work(node, math.prod(matrix) * max(head, v_head), "products", 128 * MOST_VALUES)

    def pieces(position: int) -> list[Array]:
        given = [one for one in (_PAST_OF[position], position) if node.optional(one) is not None]
        return [unpacked(node.array(one), kv_heads) for one in given]

    def present(position: int) -> Array:
        return np.concatenate(pieces(position), 2)

    def grouped(array: Array) -> Array:
        """Neighbouring query heads share their keys and values."""
        return array.reshape(batch, kv_heads, q_heads // kv_heads * queries, array.shape[3])

    def ungrouped(array: Array) -> Array:
        return array.reshape(batch, q_heads, queries, array.shape[3])

    def formula(arithmetic: Arithmetic) -> Sequence[Inexact]:
        q, k = arithmetic.of(grouped(unpacked(node.array(0), q_heads))), arithmetic.of(present(_KEY))
        products = scaled_products(q, k, scale).moved(ungrouped)
        scores = capped(products, cap) if cap else products
        logits = biased(scores, bias_of(node, arithmetic, matrix, past))
        weights = softmax(logits, softmax_dtype)
        # Where the types differ, a kernel may convert either factor to the other's.
        mixed = {dtype, node.output_dtype(2)} if dtype != node.output_dtype(2) else set()
        v = stored(arithmetic.of(present(_VALUE)), mixed)
        # A kernel may add up the values before it divides.
        v = lost_unless(abs(v.value) * keys < arithmetic.precision.largest, v)
        y = stored(stored(weights, mixed).moved(grouped) @ v, mixed).moved(ungrouped)
        return [y.moved(packed) if is_packed else y, (products, scores, logits, weights)[shown]]

    y_shape = (batch, queries, q_heads * v_head) if is_packed else (batch, q_heads, queries, v_head)
    mask, cache = node.optional(MASK), {node.optional(_PAST_OF[_KEY]) is not None, *_presents(node)}
    rulings = touched(
        {
            EMPTY_OUTPUT: 0 in y_shape,
            MASK_TYPE: mask is not None and mask.dtype not in (np.dtype(bool), dtype),
            HALF_A_CACHE: len(cache) > 1,
        }
    )
    y, scores = computed_together([(y_shape, dtype), (matrix, dtype)], formula, rulings)
    caches = [
        carried_over((batch, kv_heads, keys, size), pieces(position), partial(present, position))
        for position, size in ((_KEY, head), (_VALUE, v_head))
    ]
    return [y, *caches, scores]


def _presents(node: CheckedNode) -> list[bool]:
    return [*node.outputs, False, False][1:3]


def _sizes(node: CheckedNode) -> _Sizes:
    q = shape_of(node, 0, 3, 4)
    k, v = (shape_of(node, position, len(q)) for position in (_KEY, _VALUE))
    if len(q) == 3:
        batch, queries, new = q[0], q[1], k[1]
        q_heads, kv_heads = head_count(node, "q_num_heads"), head_count(node, "kv_num_heads")
        head = share(node, q[2], q_heads, "the last axis of Q")
        v_head = share(node, v[2], kv_heads, "the last axis of V")
    else:
        (batch, q_heads, queries, head), (_, kv_heads, new, _), v_head = q, k, v[3]
        for name, count in (("q_num_heads", q_heads), ("kv_num_heads", kv_heads)):
            if node.attribute(name) not in (None, count):
                raise node.invalid(f"{name} must be the inputs' {count}, if it is given", house=True)
    share(node, q_heads, kv_heads, "the number of query heads")
    has_past = any(node.optional(position) is not None for position in _PAST_OF.values())
    past = min(shape_of(node, position, 4)[2] for position in _PAST_OF.values()) if has_past else 0
    for position, size in ((_KEY, head), (_VALUE, v_head)):
        check_shape(
            node, position, (batch, new, kv_heads * size) if len(q) == 3 else (batch, kv_heads, new, size)
        )
        check_shape(node, _PAST_OF[position], (batch, kv_heads, past, size))
    if node.optional(UNPADDED) is not None and (has_past or any(_presents(node))):
        raise node.invalid("nonpad_kv_seqlen does not go with a past or a present", house=True)
    return _Sizes(batch, q_heads, kv_heads, queries, past, past + new, head, v_head)


def _settings(node: CheckedNode, head: int) -> tuple[int, DType, float | None, float]:
    shown, code = node.attribute("qk_matmul_output_mode"), node.attribute("softmax_precision")
    if shown not in range(4):
        raise node.invalid(f"qk_matmul_output_mode must lie in [0, 3], not {shown}")
    if code is not None and code not in SOFTMAX_TYPES:
        raise node.invalid(f"softmax_precision must name a float type, not {code}")
    scale, cap = node.attribute("scale"), node.attribute("softcap")
    if not ((head if scale is None else 0 <= scale < np.inf) and np.isfinite(cap)):
        raise Undefined("Attention: the scale must have a finite root, and softcap must be finite")
    return shown, node.output_dtype() if code is None else BY_NAME[SOFTMAX_TYPES[code]], scale, cap
