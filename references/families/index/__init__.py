"""Operators that choose elements by index or by condition."""

import numpy as np

from ...elementwise import elementwise
from ...reference import Reference
from .non_zero import non_zero
from .one_hot import OneHotResult
from .scatter import scatter_nd

REFERENCES = [
    Reference("OneHot", (9, 11, 28), OneHotResult),
    elementwise("Where", (9, 16), np.where),
    Reference("ScatterND", (11, 13, 16, 18, 29), scatter_nd),
    Reference("NonZero", (9, 13), non_zero),
]
