"""NonZero: a column of indices for each element that is not zero, in row-major order."""

from __future__ import annotations

import numpy as np

from ...arrays import Array
from ...node import CheckedNode


def non_zero(node: CheckedNode) -> Array:
    x = node.array(0)
    zero = "" if x.dtype == object else x.dtype.type(0)
    return np.argwhere(np.asarray(x != zero)).T.astype(np.int64, order="C")
