"""More calls of a case's node: those of a capture check, and the later runs of a prepared model.

Each change is tried on the reference, so that an index stays in range and shapes go on fitting.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..core.case import Array, Call, Case
from ..core.dtypes import STRING, value_bits
from ..core.outcomes import CaptureScript
from ..operators.registry import operator_of
from ..operators.solving import call_of, survives_edit
from ..operators.tensors import INT64, cast, counting


def capture_script(case: Case) -> CaptureScript:
    # Both sets of data have to fit one buffer.
    case = case.with_placement(layouts=case.true_layouts) if case.placement.layouts else case
    operator, final = operator_of(case), call_of(case)
    given = [index for index, array in enumerate(case.inputs) if array is not None]
    shape_inputs = operator.given_shape_inputs(case)
    data = [index for index in given if index not in shape_inputs]
    earlier = _with_other_data(final, [index for index in data if index not in case.placement.host_inputs])
    other = final
    # If no output changes, an input still does.
    for other in _usable(_resized(case, data, shape_inputs), final):
        if other.outputs != final.outputs:
            break
    return CaptureScript(final, earlier, other, shape_inputs, operator.capture if shape_inputs else "always")


def later_cases(case: Case) -> tuple[Case, ...]:
    """What a prepared model is run on after `case`: other data, other shapes, and then `case` again."""
    operator, first = operator_of(case), call_of(case)
    shape_inputs = operator.given_shape_inputs(case)
    data = [
        index for index, array in enumerate(case.inputs) if array is not None and index not in shape_inputs
    ]
    fed = tuple(index for index in shape_inputs if index not in case.placement.constant_inputs)
    later = [_with_other_data(first, data).case]
    # Other values in a shape input, and then other lengths.
    for lengths in (False, True)[: 1 + case.placement.symbolic]:
        edits = (
            edit for edit in _resized(case, data, fed) if (edit.input_shapes != case.input_shapes) == lengths
        )
        later += [call.case for call in islice(_usable(edits, first), 1)]
    return (*(other for other in later if other is not case), case)


def _with_other_data(original: Call, positions: list[int]) -> Call:
    changed = original
    for index in positions:
        edits = (changed.case.with_input(index, other) for other in _other_data(original.case.given(index)))
        changed = next(
            (call for call in _usable(edits, original) if call.outputs == original.outputs), changed
        )
    return changed


def _usable(edits: Iterator[Case], original: Call) -> Iterator[Call]:
    return (call_of(case) for case in edits if survives_edit(case, original))


def _other_data(array: Array) -> Iterator[Array]:
    """Arrays of the same form with other contents, from the most changed to the most likely to be valid."""
    if array.dtype == STRING or not array.size:
        return
    raw = np.flip(array).copy().reshape(-1).view(np.uint8).reshape(-1, array.dtype.itemsize)
    raw[:, 0] ^= 0x15 & (2 ** min(8, value_bits(array.dtype)) - 1)
    rows_reversed = np.flip(array.reshape(-1, *array.shape[-1:]), 0)
    for other in (raw.reshape(-1).view(array.dtype), np.flip(array), rows_reversed, np.zeros_like(array)):
        if other.tobytes() != array.tobytes():
            yield np.array(other).reshape(array.shape)


def _resized(case: Case, data: list[int], shape_inputs: tuple[int, ...]) -> Iterator[Case]:
    """With an axis longer, in one input or in all that may share it, or with a shape input changed."""
    axes = [(index, axis) for index in data for axis in range(case.given(index).ndim)]
    from_front = [[one for one in axes if one[1] == axis] for axis in dict.fromkeys(axis for _, axis in axes)]
    from_back = defaultdict(list)
    for index, axis in axes:
        shape = case.given(index).shape
        from_back[axis - len(shape), shape[axis]].append((index, axis))
    for together in (*from_front, *([one] for one in axes), *from_back.values()):
        grown = case
        for index, axis in together:
            grown = grown.with_input(index, _longer(case.given(index), axis))
        yield grown
    for index in shape_inputs:
        array = case.given(index)
        if array.ndim:
            yield from (case.with_input(index, other) for other in (_longer(array, 0), np.roll(array, 1)))
        yield from (case.with_input(index, cast(cast(array, INT64) + step, array.dtype)) for step in (1, -1))
        if array.size > 1:  # The other entries may be tied to an input's shape.
            last = np.arange(array.size).reshape(array.shape) == array.size - 1
            yield case.with_input(index, cast(cast(array, INT64) + last, array.dtype))


def _longer(array: Array, axis: int) -> Array:
    length = array.shape[axis]
    if not length:
        return counting(array.dtype, (*array.shape[:axis], 1, *array.shape[axis + 1 :]))
    return array.take(np.arange(length + 1), axis, mode="wrap")
