"""The sum of a row's exponentials, in any of the ways that kernels take to keep it in range."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...arrays import Array
from ...inexact import Inexact
from ...ulps import ULPS

RESCALING = 2 * ULPS["exp"] + 1
"""The roundings of a product with an exponential."""


class Exponentials:
    """Of a matrix's rows, each less its maximum. A row whose maximum is not finite gives NaN."""

    def __init__(self, x: Inexact) -> None:
        self.top = top = x.max(1, keepdims=True)
        gap, u = x.value - top.value, x.arithmetic.precision.u
        # A kernel that uses exp2 multiplies by a rounded log2(e), before it subtracts or after.
        error = x.error + top.error + u * (np.abs(x.value) + np.abs(top.value) + 3 * np.abs(gap))
        self.gaps = Inexact(x.arithmetic, gap, 0).widened(np.where(gap == 0, 0, error))

    @cached_property
    def terms(self) -> Inexact:
        """Those that vanish in any kernel are exactly 0, so that a masked row keeps a narrow bound."""
        gaps = self.gaps
        vanishes = gaps.value + gaps.error < np.log(gaps.arithmetic.precision.smallest_subnormal) - 1
        return gaps.exp().where(~vanishes, 0)

    def sum(self) -> Inexact:
        """An online softmax rescales its sum at each new maximum: for a term, once for each greater value."""
        gaps, u = -np.sort(-self.gaps.value.astype(np.float64)), self.gaps.arithmetic.precision.u
        greater: Array = np.cumsum(np.diff(gaps, prepend=0) < 0, 1)
        rescaling = np.exp(gaps + greater * RESCALING * u) * -np.expm1(-greater * RESCALING * u)
        return self.terms.sum(1, keepdims=True).widened(rescaling.sum(1, keepdims=True))

    def log_sum(self) -> Inexact:
        """Of the row itself. With exp2 and log2, each part meets two rounded constants and two products."""
        return self.top.rounded(4) + self.sum().log().rounded(2)
