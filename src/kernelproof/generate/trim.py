"""Cuts down a case that Hypothesis has shrunk.

Hypothesis edits the sequence of draws, and so cannot drop an axis whose length, pads and data were drawn
far apart. This edits the case itself.
"""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace

import numpy as np

from ..core.case import Array, Case, Placement
from ..core.sampling import LARGEST_WHOLE
from ..core.trial import Trial
from ..operators.blame import blamed
from ..operators.registry import operator_of
from ..operators.solving import call_of, survives_edit
from ..operators.tensors import counting
from .layouts import settled, simpler_layouts, with_layouts_kept
from .shortening import shortened


def trim(trial: Trial, fails: Callable[[Trial], bool]) -> Trial:
    """A rejection is left alone: cutting it could remove its defect, or add another."""
    if trial.check == "rejection":
        return trial

    def with_case(case: Case) -> Trial:
        then = tuple(case if other.id == trial.case.id else other for other in trial.then)
        return replace(trial, case=case, then=then)

    best = shortened(trial.case, lambda case: fails(with_case(case)))
    tried = {best.id}
    while True:
        current = call_of(best)
        for case in (kept for edited in _simpler(best) for kept in with_layouts_kept(edited, best)):
            if case.id in tried:
                continue
            tried.add(case.id)
            if not survives_edit(case, current):
                continue
            # Settling may undo the edit, as it does for fresh values along a broadcast axis.
            other = settled(case)
            is_new = other.id == case.id or other.id not in tried
            tried.add(other.id)
            if is_new and fails(with_case(other)):
                best = other
                break
        else:
            return with_case(best)


def _simpler(case: Case) -> Iterator[Case]:
    operator = operator_of(case)
    for field in fields(Placement):
        if field.name != "sampled" or call_of(case).elements <= LARGEST_WHOLE:
            yield case.with_placement(**{field.name: field.default})
    yield from simpler_layouts(case)
    with blamed(operator, "simpler", case):
        own = list(operator.simpler(case))
    yield from own
    data = [i for i, array in enumerate(case.inputs) if array is not None and i not in operator.shape_inputs]
    # Inputs that share a batch axis can only lose it together.
    for together in [data, *([index] for index in data)] if data else []:
        for axis in range(min(case.given(index).ndim for index in together)):
            for part in _parts(min(case.given(index).shape[axis] for index in together)):
                cut = {index: case.given(index)[(slice(None),) * axis + (part,)].copy() for index in together}
                yield replace(case, inputs=tuple(cut.get(i, array) for i, array in enumerate(case.inputs)))
    for index in operator.shape_inputs:
        if case.input(index) is not None:
            yield from (case.with_input(index, smaller) for smaller in _nearer_zero(case.given(index)))
    # Cutting leaves 2, 3 where 1, 2 would read better.
    for index in data[:1]:
        if (array := case.given(index)).tobytes().strip(b"\0"):
            yield case.with_input(index, counting(array.dtype, array.shape))


def _parts(length: int) -> list[slice]:
    half = length // 2
    return [slice(half), slice(half, length), slice(length - 1), slice(1, length)] if length > 1 else []


def _nearer_zero(array: Array) -> Iterator[Array]:
    for place, value in enumerate(array.ravel().tolist()):
        for smaller in (0, int(value / 2), int(value) - int(np.sign(value))) if abs(value) >= 1 else ():
            changed = array.copy()
            changed.reshape(-1)[place] = smaller
            yield changed
