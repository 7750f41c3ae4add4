"""Finds by bisection how short each length of a large failure can be."""

from collections.abc import Callable
from functools import partial

from ..core.case import Case
from ..core.sampling import LARGEST_WHOLE
from ..operators.dimensions import dimensions_of, shapes_of
from ..operators.solving import call_of, solve

Fails = Callable[[Case], bool]

_SHORT = 16
"""Up to here, single steps are as quick."""
_LARGEST_WRITTEN_OUT = 1 << 22
_MOST_INPUTS = 8


def shortened(case: Case, fails: Fails) -> Case:
    def still_fails(other: Case) -> bool:
        return bool(shapes_of(other)) and fails(other)

    if not shapes_of(case):
        return case
    for count in case.tile_counts:
        case = _least(case, count, partial(_with_count, case, count), still_fails)
    if case.placement.tiles:
        if call_of(case).elements > _LARGEST_WRITTEN_OUT or not still_fails(whole := _written_out(case)):
            return case
        case = whole
    if (
        max(length for shape in shapes_of(case) for length in (0, *shape)) <= _SHORT
        or len(case.inputs) > _MOST_INPUTS
    ):
        return case
    # The short ones first, which makes each later attempt cheaper.
    for dimension in sorted(dimensions_of(case), key=lambda dimension: dimension.length(case)):
        case = _least(case, dimension.length(case), partial(dimension.resized, case), still_fails)
    return case


def _with_count(case: Case, count: int, other: int) -> Case:
    return case.with_tiles((count, other))


def _written_out(case: Case) -> Case:
    """Plain test data, which any runner can take."""
    whole = case.written_out()
    if not shapes_of(whole):  # The reference may stop short of that size.
        return whole
    return whole.with_placement(sampled=call_of(whole).elements > LARGEST_WHOLE and solve(whole).is_unique)


def _least(case: Case, failing: int, at: Callable[[int], Case], fails: Fails) -> Case:
    passing, length = 0, 1
    while passing < length < failing:
        if fails(other := at(length)):
            case, failing = other, length
        else:
            passing = length
        length = (passing + failing) // 2
    return case
