"""Dropout: a copy, unless it is training. Then any likely mask will do, and the output has to follow it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...arrays import Array, is_float
from ...computed import computed
from ...errors import Undefined
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...precision import precision_of
from ...result import OneOfSeveral, Result, exactly
from ...rulings import FLOAT64_ACCURACY
from .moved import picked, scalar, scalar_rulings, viewed

_FALSE_ALARM = 1e-12
"""The chance that a right kernel drops too many or too few."""
_COARSEST_RATIO = 2.0**-8
"""A kernel may spend as little as one random byte on an element."""


def dropout(node: CheckedNode) -> list[Result] | OneOfSeveral:
    data, rulings = node.array(0), scalar_rulings(node, 1, 2)
    is_training = node.optional(2) is not None and bool(scalar(node, 2))
    ratio = _ratio(node) if is_training else 0.0
    if ratio:
        return _at_random(node, data, ratio)
    one = np.array(True)
    mask = picked(one, data.shape, lambda _: one)
    if node.version < 12 and any(node.outputs[1:]):  # The text does not say what it holds.
        mask = exactly(np.broadcast_to(one, data.shape), np.broadcast_to(False, data.shape))
    return [viewed(data, data.shape, rulings=rulings), mask]


def _ratio(node: CheckedNode) -> float:
    if node.optional(1) is None and node.version < 22:
        raise Undefined("Dropout: before version 22, the text calls an absent ratio both 0 and 0.5")
    ratio = 0.5 if node.optional(1) is None else float(scalar(node, 1))
    if not 0 <= ratio < 1:
        raise node.invalid(f"ratio must lie in [0, 1), not {ratio}")
    return ratio


def _at_random(node: CheckedNode, data: Array, ratio: float) -> OneOfSeveral:
    if not is_float(data.dtype) or data.dtype.itemsize == 1:
        raise Undefined("Dropout: the text does not say how a scaled float8 is rounded or saturated")

    def answer(kept: Array) -> list[Result]:
        def formula(arithmetic: Arithmetic) -> Inexact:
            is_coarse = data.dtype == np.float64 and arithmetic.takes(FLOAT64_ACCURACY)
            for_scale = arithmetic.in_type(np.dtype(np.float32)) if is_coarse else arithmetic
            scaled = arithmetic.of(data) * (1 / (1 - for_scale.of(ratio)))
            # Multiplying by the mask makes NaN of an infinity, and choosing by it makes 0.
            doubt = np.where(abs(scaled.value) + scaled.error <= arithmetic.precision.largest, 0, np.nan)
            return scaled.where(kept, Inexact(arithmetic, np.zeros_like(scaled.value), doubt))

        return [computed(data.shape, data.dtype, formula, scalar_rulings(node, 1, 2)), exactly(kept)]

    def nearest(got: Sequence[Array]) -> list[Result]:
        if len(got) > 1:
            return answer(_likely(got[1], np.ones(data.shape, bool), ratio))
        shows = np.isfinite(data) & (abs(data) >= precision_of(data.dtype).smallest_normal)
        return answer(_likely(abs(got[0]) > 0, shows, ratio))

    dropped_so_far = np.floor(np.arange(data.size + 1) * ratio)
    return OneOfSeveral(answer((np.diff(dropped_so_far) == 0).reshape(data.shape)), nearest)


def _likely(kept: Array, counted: Array, ratio: float) -> Array:
    """The mask, with as few of the counted elements changed as make it likely, by Hoeffding's inequality."""
    count, likely = np.count_nonzero(counted), np.array(kept)
    room = math.sqrt(count * math.log(2 / _FALSE_ALARM) / 2) + count * _COARSEST_RATIO
    for fate, share in ((True, 1 - ratio), (False, ratio)):
        too_many = np.flatnonzero(counted & (kept == fate))[math.ceil(count * share + room) :]
        likely.flat[too_many] = not fate
    return likely
