"""Arrays laid out in memory of their own, as a case's placement asks."""

import numpy as np
from numpy.typing import NDArray

from ..core.case import Array
from ..devices.tensor import reach, view_of

Bytes = NDArray[np.uint8]
GAP_POISON = 0xFF
"""Where there is only one run. It makes NaNs, which survive a zero weight."""


def spread(array: Array, strides: tuple[int, ...], poison: int) -> Bytes:
    """The bytes of its whole span, with poison between the elements."""
    raw = np.full(reach(array.shape, strides)[1] * array.itemsize, poison, np.uint8)
    view_of(raw, array.shape, array.dtype, strides)[...] = array
    return raw


def strided_copy(array: Array, strides: tuple[int, ...]) -> Array:
    return view_of(spread(array, strides, GAP_POISON), array.shape, array.dtype, strides)
