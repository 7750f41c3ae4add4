"""BitShift."""

import numpy as np

from ...elements import Elements
from ...expectation import Expectation
from ...rulings import Ruling

WIDE_SHIFT = Ruling(
    "wide shift",
    refusable=True,
    ours="BitShift by the type's width or more gives 0 in version 11, as it must from version 28",
    other="Anything, as from a processor that takes the amount modulo the width",
)


def shifted(elements: Elements) -> Expectation:
    x, amount = elements.arrays
    too_far = (amount < 0) | (amount >= 8 * x.itemsize)
    within = np.where(too_far, 0, amount).astype(x.dtype)
    if elements.attributes["direction"] == "LEFT":
        value = np.where(too_far, 0, x << within)
    else:
        value = np.where(too_far, -(x < 0).astype(x.dtype), x >> within)
    is_open = elements.takes(WIDE_SHIFT, lambda: too_far & (elements.node.version < 28))
    return Expectation(value.astype(x.dtype), np.broadcast_to(~is_open, x.shape))
