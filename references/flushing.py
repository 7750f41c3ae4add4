"""The reading that a subnormal input or result of an elementwise operator counts as zero."""

from dataclasses import replace

import numpy as np

from .arrays import Array
from .elements import Elements, Rule
from .expectation import Expectation
from .precision import is_subnormal
from .rulings import SUBNORMALS


def flushable(rule: Rule) -> Rule:
    def with_reading(elements: Elements) -> Expectation:
        kept = rule(elements)

        def meets_one() -> Array:
            return np.asarray(np.any([_may_be_subnormal(kept), *map(is_subnormal, elements.arrays)], axis=0))

        if not (where := elements.takes(SUBNORMALS, meets_one)).any():
            return kept
        flushed = [np.where(is_subnormal(one), one * one.dtype.type(0), one) for one in elements.arrays]
        return _Flushed(kept, rule(replace(elements, arrays=flushed)), where)

    return with_reading


def _may_be_subnormal(expectation: Expectation) -> Array:
    """The ends of the room around an exact zero do not count."""
    ends = [is_subnormal(end) for end in (expectation.low, expectation.high) if end is not None]
    return np.asarray(np.any([is_subnormal(expectation.value), *ends], axis=0) & (expectation.value != 0))


class _Flushed(Expectation):
    """What the inputs give as they are or flushed, or else either zero for a tiny result."""

    def __init__(self, kept: Expectation, flushed: Expectation, where: Array) -> None:
        super().__init__(flushed.value, flushed.graded)
        self.low, self.high, self._options = flushed.low, flushed.high, (kept, flushed)
        self._tiny = where & np.any([_may_be_subnormal(o) | (o.value == 0) for o in self._options], axis=0)

    def _misses(self, got: Array) -> Array:
        kept, flushed = self._options
        return np.asarray(kept.wrong(got) & flushed.wrong(got) & ~((got == 0) & self._tiny))
