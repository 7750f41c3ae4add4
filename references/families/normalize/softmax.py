"""Softmax and LogSoftmax."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...computed import computed
from ...inexact import Arithmetic, Inexact
from ...node import CheckedNode
from ...result import Result
from ...rulings import Ruling
from ..reduce.axes import early, softmax_rows
from ..reduce.exponentials import RESCALING, Exponentials

MASKED_SOFTMAX = Ruling(
    "softmax of a masked row",
    refusable=False,
    ours="Softmax and LogSoftmax give NaN, from 0/0, in a row that is all -inf",
    other="Anything in that row, such as zeros",
)


def softmax(node: CheckedNode) -> Result:
    # A kernel that works in blocks rescales each block's terms once it knows the row's maximum.
    return _by_rows(node, lambda row: row.terms.rounded(RESCALING) / row.sum())


def log_softmax(node: CheckedNode) -> Result:
    def formula(row: Exponentials) -> Inexact:
        # As x - (max + log(sum)), it rounds at the size of the maximum.
        return (row.gaps - row.sum().log().rounded(2)).widened(row.top.rounded(4).error)

    return _by_rows(node, formula)


def _by_rows(node: CheckedNode, of_row: Callable[[Exponentials], Inexact]) -> Result:
    rows = softmax_rows(node)

    def formula(arithmetic: Arithmetic) -> Inexact:
        row = Exponentials(arithmetic.of(rows.matrix(node.array(0))))
        result, masked = of_row(row), row.top.value == -np.inf
        # Beside an infinity, the text's formula gives 0 and the function body NaN.
        free = (row.top.value == np.inf) | (masked & (masked.any() and arithmetic.takes(MASKED_SOFTMAX)))
        return Inexact(arithmetic, result.value, np.where(free, np.nan, result.error)).moved(rows.tensor)

    return computed(rows.whole, node.output_dtype(), formula, early(node))
