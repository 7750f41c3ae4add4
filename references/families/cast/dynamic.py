"""DynamicQuantizeLinear. Each output is judged given those that it is computed from."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...arrays import Array, DType
from ...expectation import Expectation
from ...interval import around
from ...node import CheckedNode
from ...precision import FLOAT32, spacing
from ...result import OneOfSeveral, Result, Whole
from ...rulings import EMPTY_OUTPUT, touched
from ...ulps import ULPS
from .formats import SINGLE, real_values
from .quantization import Spanned, quotients, to_levels

_UINT8: DType = np.dtype(np.uint8)
_STEPS = 255


def dynamic_quantize(node: CheckedNode) -> OneOfSeveral:
    x = node.array(0)

    @cache
    def extent() -> tuple[Array, Array]:
        """The least value and the range, both with 0 taken in."""
        least = np.asarray(x.min(initial=0), np.float64)
        return least, x.max(initial=0) - least

    def is_graded() -> bool:
        width = extent()[1]
        return bool(x.size and (width == 0 or 2 * _STEPS * FLOAT32.smallest_normal < width < FLOAT32.largest))

    def due_scale() -> Expectation:
        width = extent()[1]
        scale = np.where(width == 0, 1, width / _STEPS)
        error = np.where(width == 0, 0, FLOAT32.u * scale + ULPS["divide"] * spacing(scale, SINGLE))
        return around(scale, error, SINGLE, is_graded())

    def quantized(values: Array, scale: Array, zero: Array | float) -> Expectation:
        results, _ = quotients(values, scale, SINGLE)
        return Spanned([to_levels(one, zero, _UINT8) for one in results], _UINT8, is_graded())

    def answer(got: Sequence[Array | None]) -> list[Result]:
        def scale() -> Array:
            return _taken(due_scale(), got[1])

        def due_zero() -> Expectation:
            return quantized(-extent()[0], scale(), 0)

        def due_y() -> Expectation:
            return quantized(real_values(x), scale(), _taken(due_zero(), got[2]))

        return [
            Whole(x.shape, _UINT8, lambda _: due_y(), touched({EMPTY_OUTPUT: not x.size})),
            Whole((), SINGLE, lambda _: due_scale()),
            Whole((), _UINT8, lambda _: due_zero()),
        ]

    return OneOfSeveral(answer([None] * 3), answer)


def _taken(due: Expectation, got: Array | None) -> Array:
    """The target's own value, if it is a right one."""
    return real_values(due.value if got is None or due.wrong(got) else got)
