"""The calls that a capture check makes, derived from one case."""

import numpy as np

from ..core.case import Array, Case
from ..core.dtypes import STRING, value_bits
from ..core.outcomes import CaptureScript
from ..operators import OPERATORS
from ..operators.traits import call_of


def _other_data(array: Array) -> Array:
    """Reversed, with low bits changed: other contents, but an index or a coordinate stays plausible."""
    if array.dtype == STRING:
        return array
    mask = 0x15 & (2 ** min(8, value_bits(array.dtype)) - 1)
    raw = np.flip(array).copy().reshape(-1).view(np.uint8).reshape(-1, array.dtype.itemsize)
    raw[:, 0] ^= mask
    flipped = raw.reshape(-1).view(array.dtype).reshape(array.shape)
    if flipped.tobytes() == array.tobytes():
        return np.flip(array).copy()
    return flipped


def capture_script(case: Case) -> CaptureScript:
    operator, earlier = OPERATORS[case.op], case
    shape_inputs = tuple(index for index in operator.shape_inputs if case.input(index) is not None)
    for index, array in enumerate(case.inputs):
        if array is not None and index not in (*shape_inputs, *case.placement.host_inputs):
            earlier = earlier.with_input(index, _other_data(array))
    policy = operator.capture if shape_inputs else "always"
    return CaptureScript(
        call_of(case), call_of(earlier), call_of(operator.resized(case)), shape_inputs, policy
    )
