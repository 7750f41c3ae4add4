"""Which keys a query of Attention sees, as a bias on its scores."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, Shape, is_integer
from ...inexact import Arithmetic
from ...node import CheckedNode
from ...rulings import Ruling
from .shared import check_shape

MASK_TYPE = Ruling(
    "attention mask of another type",
    refusable=True,
    ours="One that is neither bool nor of Q's type is added to the scores, also if it holds integers",
    other="Anything, if it holds integers and some key is hidden: its type has no -inf",
)
ONE_KEY_MASK = Ruling(
    "attention mask for one key",
    refusable=True,
    ours="From version 24, a last axis of length 1 is padded with -inf, like any that is too short",
    other="It is broadcast",
)
MASK, UNPADDED = 3, 6
_WINDOW = ("left_window_size", "right_window_size")


def check_mask(node: CheckedNode, matrix: Shape) -> None:
    node.flag("is_causal")
    for name in _WINDOW:
        if (node.attribute(name) or 0) < -1:
            raise node.invalid(f"{name} must be -1 or more, not {node.attribute(name)}")
    covered = keys = matrix[3]
    if (mask := node.optional(MASK)) is not None:
        shape = mask.shape
        if node.version >= 24 and shape and 1 != shape[-1] < keys:
            covered, shape = shape[-1], (*shape[:-1], keys)
        if len(shape) > 4 or any(
            own not in (1, n) for own, n in zip(shape[::-1], matrix[::-1], strict=False)
        ):
            raise node.invalid(f"attn_mask {list(mask.shape)} does not broadcast to {list(matrix)}")
    check_shape(node, UNPADDED, matrix[:1])
    if node.optional(UNPADDED) is not None:
        counts = node.array(UNPADDED)
        if ((counts < 0) | (counts > covered)).any():
            raise node.invalid(f"nonpad_kv_seqlen must lie in [0, {covered}]", house=True)


def bias_of(node: CheckedNode, arithmetic: Arithmetic, matrix: Shape, past: int) -> Array:
    """It broadcasts to the matrix, and is NaN where anything will do."""
    queries, keys = matrix[2:]
    key, position = np.arange(keys), past + np.arange(queries)[:, None]
    seen = np.array(True)
    if node.optional(UNPADDED) is not None:
        counts = node.array(UNPADDED).reshape(-1, 1, 1, 1)
        seen, position = key < counts, position + counts - queries
    left, right = (node.attribute(name) if node.version >= 25 else -1 for name in _WINDOW)
    if node.flag("is_causal"):
        seen = seen & (key <= position)
    if left >= 0:
        seen = seen & (position - key <= left)
    if right >= 0:
        seen = seen & (key - position <= right)
    bias: Array = np.where(seen, 0, -np.inf) + _mask(node, arithmetic, keys)
    has_integers = (mask := node.optional(MASK)) is not None and is_integer(mask.dtype)
    return bias + np.nan if has_integers and np.isinf(bias).any() and arithmetic.takes(MASK_TYPE) else bias


def _mask(node: CheckedNode, arithmetic: Arithmetic, keys: int) -> Array:
    if node.optional(MASK) is None:
        return np.zeros(())
    mask = node.array(MASK)
    bias = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask.astype(np.float64)
    missing = keys - mask.shape[-1] if node.version >= 24 and mask.ndim else 0
    if missing <= 0 or (mask.shape[-1] == 1 and arithmetic.takes(ONE_KEY_MASK)):
        return bias
    return np.concatenate([bias, np.full((*mask.shape[:-1], missing), -np.inf)], -1)
