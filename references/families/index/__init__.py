"""Operators that choose elements by index or by condition."""

import numpy as np

from ...elementwise import elementwise
from ...reference import Reference
from .gather import compress, gather_elements, gather_nd, gather_slices
from .non_zero import non_zero
from .one_hot import OneHotResult
from .scatter import scatter_elements, scatter_nd
from .tensor_scatter import tensor_scatter
from .unique import unique

REFERENCES = [
    Reference("OneHot", (9, 11, 28), OneHotResult),
    elementwise("Where", (9, 16), np.where),
    Reference("ScatterND", (11, 13, 16, 18, 29), scatter_nd),
    Reference("NonZero", (9, 13), non_zero),
    Reference("Compress", (9, 11, 28), compress),
    Reference("Gather", (1, 11, 13), gather_slices),
    Reference("GatherElements", (11, 13), gather_elements),
    Reference("GatherND", (11, 12, 13, 29), gather_nd),
    Reference("ScatterElements", (11, 13, 16, 18, 29), scatter_elements),
    Reference("TensorScatter", (24,), tensor_scatter),
    Reference("Unique", (11, 28), unique),
]
