"""A few cases of the sizes that models have, for any operator. They are what the benchmark times."""

import math
import random
from collections.abc import Callable, Iterator
from itertools import cycle, islice

from ..core.case import Case
from ..core.sampling import judged_positions
from ..core.signature import MAIN_ROLE
from ..operators.blame import blamed
from ..operators.choices import Choices
from ..operators.dimensions import Dimension, dimensions_of, shapes_of
from ..operators.registry import operator_of
from ..operators.solving import solve
from ..references import Undefined
from .cells import cells
from .small_cases import SmallCases, ranks_of
from .stretching import TILE, can_tile, largest, predicted, stretched

ELEMENTS = 1 << 24
"""Of the largest tensor."""
_DEPTHS = (1024, 128, 32_768)
"""What the axes that an operator works along hold together, as a hidden size, a head and a vocabulary do."""
_USUAL_DTYPES = ("float32", "float16", "bfloat16")
_DTYPES_TIMED = 2
_DRAWS = 40
_PROBES = 3
_PROBE_ELEMENTS = 1 << 14
_RANKS = (2, 3, 4)
_LEAST_TILES = 32
"""The reference computes one tile, which should be a small part of the whole."""

Takes = Callable[[Case], bool]


def model_sized(op: str, seed: int, takes: Takes, elements: int) -> Iterator[tuple[str, Case]]:
    """Each with a name. `takes` says whether the kernels run a case, and is shown only small ones."""
    dtypes = dict.fromkeys(cell.dtype for cell in cells(op) if cell.role == MAIN_ROLE)
    ordered = dict.fromkeys([*(dtype for dtype in _USUAL_DTYPES if dtype in dtypes), *dtypes])
    ordered.pop("string", None)
    each = (list(_of_dtype(op, dtype, seed, takes, elements)) for dtype in ordered)
    for found in islice(filter(None, each), _DTYPES_TIMED):
        yield from found


def _of_dtype(op: str, dtype: str, seed: int, takes: Takes, elements: int) -> Iterator[tuple[str, Case]]:
    choices = Choices(random.Random(f"{seed} {op} {dtype}").randrange)
    small, ranks = SmallCases(op, None, (dtype,), choices, None), ranks_of(op)
    drawn = [small.draw(rank) for rank in islice(cycle([r for r in ranks if r in _RANKS] or ranks), _DRAWS)]
    # The newest version with its defaults is what most models use.
    cases = sorted(filter(None, drawn), key=lambda case: (-case.opset, len(case.attributes)))
    # Kernels that want rows of whole warps or vectors take no small case.
    taken = list(filter(takes, cases)) or [
        case
        for case in cases[:_PROBES]
        if (probe := _grown(case, _DEPTHS[0], _PROBE_ELEMENTS, choices)) and takes(probe)
    ]
    sizes: list[object] = []
    for number, depth in enumerate(_DEPTHS if taken else ()):
        start = len(taken) * number // len(_DEPTHS)
        attempts = (_grown(case, depth, elements, choices) for case in (taken * 2)[start : start + _PROBES])
        if (large := next(filter(None, attempts), None)) and large.input_shapes not in sizes:
            sizes.append(large.input_shapes)
            yield f"{op.lower()}-{dtype}-{len(sizes)}", large


def _grown(case: Case, depth: int, elements: int, choices: Choices) -> Case | None:
    dimensions = _independent(case)
    batches = [one for one in dimensions if can_tile(case, one, choices)]
    along = [one for one in dimensions if one not in batches]
    # A reference may refuse to compute so much, or allow too much.
    for room in (elements, elements >> 3, elements >> 6) if dimensions else ():
        lengths = dict.fromkeys(batches, 1) | {one: max(2, one.length(case) // 2 * 2) for one in along}
        _double(case, lengths, along, room, depth)
        tiled: list[Dimension] = []
        for one in batches:
            if not tiled or largest(predicted(case, lengths | {one: TILE})) <= room // _LEAST_TILES:
                lengths[one] = TILE
                tiled.append(one)
        _double(case, lengths, tiled or along, room)
        if large := stretched(case, lengths, tiled, choices):
            large = large.with_placement(sampled=not large.placement.tiles and solve(large).is_unique)
            if _can_be_judged(large):
                return large
    return None


def _can_be_judged(case: Case) -> bool:
    """The bound of a very long sum in a narrow type would let any kernel pass."""
    solution = solve(case)
    try:
        with blamed(operator_of(case), "reference", case, allowed=(Undefined,)):
            first = solution.expect(0, frozenset(), judged_positions(case, solution.results[0].shape))
    except Undefined:
        return False
    return 2 * first.loose() < first.value.size


def _independent(case: Case) -> list[Dimension]:
    """The innermost first. Lengths that only a shape input gives are left, unless nothing else can grow."""
    every, chosen = dimensions_of(case), list[Dimension]()
    inputs = len(case.inputs)
    for one in sorted(every, key=lambda one: -len(one.axes)):
        if one.axes and all({*one.axes}.isdisjoint(other.axes) for other in chosen):
            chosen.append(one)
    if operator_of(case).shape_from_data:
        chosen = [
            Dimension(one.axes, one.values, {at: n for at, n in one.slopes.items() if at[0] < inputs})
            for one in chosen
        ]
    shapes = shapes_of(case)
    return sorted(chosen or every, key=lambda one: min(len(shapes[n]) - axis for n, axis in one.slopes))


def _double(
    case: Case, lengths: dict[Dimension, int], growing: list[Dimension], room: int, most: float = math.inf
) -> None:
    """Each in turn, while every tensor has room and together they hold no more than `most`."""
    left = list(growing)
    while left and 2 * math.prod(lengths[one] for one in growing) <= most:
        one = left.pop(0)
        if largest(predicted(case, lengths | {one: 2 * lengths[one]})) <= room:
            lengths[one] *= 2
            left.append(one)
