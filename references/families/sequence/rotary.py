"""RotaryEmbedding turns pairs of elements of each head by an angle that depends on the position."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, Shape
from ...computed import computed
from ...inexact import Arithmetic, Inexact, joined
from ...node import CheckedNode
from ...result import Result
from .shared import check_shape, head_count, packed, shape_of, share, unpacked


def rotary_embedding(node: CheckedNode) -> Result:
    shape = shape_of(node, 0, 3, 4)
    if len(shape) == 4:
        batch, heads, steps, size = shape
    else:
        batch, steps, heads = *shape[:2], head_count(node, "num_heads")
        size = share(node, shape[2], heads, "the last axis of X")
    turned, interleaved = node.attribute("rotary_embedding_dim") or size, node.flag("interleaved")
    if size % 2 or turned % 2 or not 0 <= turned <= size:
        raise node.invalid(f"{turned} of a head's {size} elements cannot be turned: both must be even")
    half = turned // 2
    _check_caches(node, (batch, steps), half)
    first, second = (np.s_[0:turned:2], np.s_[1:turned:2]) if interleaved else np.s_[:half, half:turned]

    def in_place(parts: list[Array]) -> Array:
        y = parts[0].copy()
        y[..., first], y[..., second] = parts[1:]
        return y if len(shape) == 4 else packed(y)

    def formula(arithmetic: Arithmetic) -> Inexact:
        x, rows = arithmetic.of(unpacked(node.array(0), heads)), node.optional(3) is not None
        cos, sin = (arithmetic.of(node.array(n)[node.array(3) if rows else ...][:, None]) for n in (1, 2))
        a, b = x[..., first], x[..., second]
        return joined(in_place, [x, cos * a - sin * b, sin * a + cos * b])

    return computed(shape, node.output_dtype(), formula)


def _check_caches(node: CheckedNode, tokens: Shape, half: int) -> None:
    has_ids = node.optional(3) is not None
    cache = shape_of(node, 1, 2 if has_ids else 3)
    check_shape(node, 2, cache, house=has_ids and node.required(2).shape[1:] == cache[1:])
    if cache[-1] != half:
        raise node.invalid(f"the caches must end in {half}, half of what is turned, not in {cache[-1]}")
    # The operator's sample code would broadcast these, and count a negative position from the back.
    given = shape_of(node, 3, 2) if has_ids else cache[:2]
    if given != tokens:
        broadcasts = all(own in (1, n) for own, n in zip(given, tokens, strict=True))
        raise node.invalid(
            f"positions must be given for {list(tokens)} tokens, not {list(given)}", broadcasts
        )
    if has_ids and (ids := node.array(3)).size and not 0 <= ids.min() <= ids.max() < cache[0]:
        wraps = bool(-cache[0] <= ids.min() <= ids.max() < cache[0])
        raise node.invalid(f"position_ids must lie in [0, {cache[0] - 1}]", house=wraps)
