"""Large cases for any operator. A sweep takes one length after another past a limit.

Each case is stretched from a small one of its own, so modes, attributes and dtypes vary along the way.
"""

import math
import random
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal

from ..core.case import Case
from ..core.layout import LayoutClaims
from ..core.trial import Trial
from ..operators.choices import Choices
from ..operators.dimensions import Dimension, dimensions_of, shapes_of
from ..operators.registry import operator_of
from ..operators.solving import call_of, solve
from ..operators.tensors import MOST_ELEMENTS
from .layouts import with_twin
from .placements import placed
from .small_cases import SmallCases, ranks_of
from .stretching import TILE, can_tile, largest, narrowed, predicted, resized, stretched

Span = tuple[int, ...]
"""What a case takes past the limit: a tensor, its rank, and one axis or two."""
Goal = Hashable
"""What a sweep wants one case for: each span, and each setting of an attribute that is a switch."""
_WHOLE: Goal = "a whole tensor"

_PATIENCE = 8
"""A sweep over axes leaves a rank after so many small cases in a row that had none left to offer."""
_TRIES = 24
_MOST_GOALS = 120
"""After so many, only spans count: an attribute of free text would never run out of settings."""
_TILED_FROM = 1024
_ROOM = 1 << 19
_MOST_BOUNDED = 1 << 20
"""Bounds for more elements than this take seconds, so a sample of them is judged."""
_MOST_BYTES = 14 << 30


@dataclass(frozen=True)
class Sweep:
    past: int
    of: Literal["axes", "output", "input"]
    """Each axis and each pair of neighbours in turn; or the elements of an output, or of the first input."""
    dtypes: tuple[str, ...]
    """Drawn from these, as far as the operator has them."""
    every_rank: bool = False
    mode: str | None = None
    most_untiled: float = math.inf
    """Of a sweep over axes. The reference has to compute all of such a case, and not one tile."""
    twin_one_in: int = 1
    """How seldom a case is given a second time, with layouts. 0 is never."""

    @property
    def text(self) -> str:
        return f"{'an axis' if self.of == 'axes' else 'an ' + self.of} past {self.past:,} elements"


def planned_trials(
    op: str, sweep: Sweep, seed: int, claims: LayoutClaims
) -> Iterator[tuple[set[Goal], Trial]]:
    """A twin with layouts meets no goal."""
    for goals, case in sweep_cases(op, sweep, seed):
        for number, one in enumerate(with_twin(case, claims, sweep.twin_one_in)):
            yield set() if number else goals, Trial("agreement", one, drawn_id=case.id)


def sweep_cases(
    op: str, sweep: Sweep, seed: int, done: Collection[Goal] = (), runs: Callable[[Case], bool] | None = None
) -> Iterator[tuple[set[Goal], Case]]:
    """With `runs`, stand-ins for the goals that are not `done`: of any dtype whose small case it accepts."""
    choices = Choices(random.Random(seed + bool(runs)).randrange)
    small, met, ranks = SmallCases(op, sweep.mode, sweep.dtypes, choices, runs), set(done), ranks_of(op)
    if not sweep.every_rank:
        ranks = ranks[:1]
    elif sweep.of != "axes":
        ranks = tuple(choices.shuffled(ranks))
    untiled = 0
    for rank in ranks:
        barren = 0
        while _WHOLE not in met and barren < (_PATIENCE if met else _TRIES):
            # A rank that has given nothing for long yields to the others.
            if (case := small.draw(rank if barren < _TRIES // 2 else choices.pick(ranks_of(op)))) is None:
                return
            barren += 1
            if sweep.of == "axes":
                goals, large = _along_axes(case, sweep.past, met, untiled < sweep.most_untiled, choices)
            else:
                goals, large = {_WHOLE}, _as_a_whole(case, sweep, barren > _TRIES // 2, choices)
            if large is None or (barren < _PATIENCE // 2 and _keeps_size(large) and not _keeps_size(case)):
                continue
            met |= goals
            barren, untiled = 0, untiled + (not large.placement.tiles)
            yield goals, placed(choices, large).with_placement(max_blocks=None, path=0, wide_indices=False)


def _keeps_size(case: Case) -> bool:
    """If narrowing has made it so, the case has probably become a copy."""
    shapes = shapes_of(case)
    return math.prod(shapes[0]) == math.prod(shapes[len(case.inputs)])


def _goals(case: Case, span: Span, dimensions: tuple[Dimension, ...], with_switches: bool) -> set[Goal]:
    """An axis that the operator works along, such as one that it sums, is a goal apart from the others."""
    reaches_output = all(max(one.tensors) >= len(case.inputs) for one in dimensions)
    switches = [
        (name, value)
        for name, value in case.attributes.items()
        if isinstance(value, str) or (isinstance(value, int) and value in (0, 1))
    ]
    return {(goal, reaches_output) for goal in (span, *switches * with_switches)}


def _spans(case: Case, dimensions: list[Dimension]) -> dict[Span, tuple[Dimension, ...]]:
    shapes, inputs, spans = shapes_of(case), len(case.inputs), dict[Span, tuple[Dimension, ...]]()

    def name(tensor: int, *axes: int) -> Span:
        # The outputs count from -1 down, so that a span keeps its name whatever inputs a case has.
        return tensor if tensor < inputs else inputs - tensor - 1, len(shapes[tensor]), *axes

    for dimension in dimensions:
        spans.setdefault(name(*min(dimension.slopes)), (dimension,))
    # An axis that both an input and a shape input can lengthen is paired only once.
    chief = {place: dimension for dimension in reversed(dimensions) for place in dimension.slopes}
    for first, second in permutations(dimensions, 2):
        for tensor, axis in sorted(first.slopes):
            if (chief[tensor, axis], chief.get((tensor, axis + 1))) == (first, second):
                spans.setdefault(name(tensor, axis, axis + 1), (first, second))
                break
    return spans


def _along_axes(
    case: Case, past: int, met: set[Goal], untiled_will_do: bool, choices: Choices
) -> tuple[set[Goal], Case | None]:
    dimensions = choices.shuffled(dimensions_of(case))
    if operator_of(case).shape_from_data:
        dimensions = [_without_outputs(case, dimension) for dimension in dimensions if dimension.axes]
    spans = _spans(case, sorted(dimensions, key=lambda dimension: not dimension.axes))
    goals = {span: _goals(case, span, own, len(met) < _MOST_GOALS) for span, own in spans.items()}
    if not (left := [span for span in spans if goals[span] - met]):
        return set(), None
    # The rarest kind first, as a later case may not offer it.
    span = max(
        choices.shuffled(left), key=lambda span: (len(goals[span] - met), (span, False) in goals[span])
    )
    # Well past, since an operator that samples its input may never read the last few elements.
    total = past + past // 8 + choices.between(1, min(past, 40_000))
    first = math.isqrt(total) * choices.between(50, 200) // 100
    wanted = (total,) if len(spans[span]) == 1 else (first, total // first + 1)
    lengths = {
        dimension: _length_for(case, dimension, n) for dimension, n in zip(spans[span], wanted, strict=True)
    }
    room, others = max(3 * past, min(64 * past, _ROOM)), [one for one in dimensions if one not in lengths]
    case = narrowed(case, lengths, others, room)
    if largest(predicted(case, lengths)) > min(4 * room, MOST_ELEMENTS):
        return set(), None
    tiled = [one for one in lengths if past >= _TILED_FROM and can_tile(case, one, choices)]
    if not (tiled or untiled_will_do):
        return set(), None
    if not tiled and room > _ROOM:  # Every element of it costs time and memory.
        case = narrowed(case, lengths, others, room // 2)
        if largest(predicted(case, lengths)) > 2 * room:
            return set(), None
    # What is small anyway grows a little, so that a long image is read at more than a few points.
    for other in others if not tiled else ():
        if all(other.tensors.isdisjoint(one.tensors) for one in lengths):
            case = resized(case, other, [choices.between(5, 9)]) or case
    large = stretched(case, lengths, tiled, choices)
    if large and operator_of(large).rounds and largest(shapes_of(large)[len(large.inputs) :]) > _MOST_BOUNDED:
        large = large.with_placement(sampled=not tiled and solve(large).is_unique)
    return goals[span], large


def _without_outputs(case: Case, dimension: Dimension) -> Dimension:
    return replace(
        dimension, slopes={at: slope for at, slope in dimension.slopes.items() if at[0] < len(case.inputs)}
    )


def _length_for(case: Case, dimension: Dimension, wanted: int) -> int:
    """At which the axes that it lengthens are that long, as far as they keep up with it."""
    shapes, slopes = shapes_of(case), dimension.slopes
    steps = [(wanted - shapes[n][axis]) / slope for (n, axis), slope in slopes.items() if slope >= 0.5]
    return max(1, dimension.length(case) + math.ceil(max(steps, default=wanted)))


def _as_a_whole(case: Case, sweep: Sweep, untiled_will_do: bool, choices: Choices) -> Case | None:
    """Grown along all the dimensions that can be tiled, so that its shape is like a model's."""
    shapes, inputs, dimensions = shapes_of(case), len(case.inputs), dimensions_of(case)
    tensor = 0 if sweep.of == "input" else shapes.index(max(shapes[inputs:], key=math.prod), inputs)
    growing = [one for one in dimensions if tensor in one.tensors]
    tiled = [one for one in growing if can_tile(case, one, choices)]
    if not (tiled or untiled_will_do or not any(one.axes for one in dimensions)):
        return None
    by_axis = {min(place for place in one.slopes if place[0] == tensor): one for one in growing}
    chosen = tiled or list(by_axis.values())
    # An axis that can grow both alone and with others has to keep in step with those.
    taken = {axis for one in chosen for axis in one.axes}
    others = [one for one in dimensions if one.axes and taken.isdisjoint(one.axes)]
    for dimension in others if tiled else ():
        case = resized(case, dimension, [choices.between(8, 24)]) or case
    # Room for another tensor of twice the size, as a sum has, unless memory is short.
    room = (3 if 16 * sweep.past < _MOST_BYTES else 2) * sweep.past
    for _ in range(2):  # Narrowing the tensor itself calls for greater lengths.
        case = narrowed(case, _balanced(case, tensor, chosen, sweep.past), others, room)
    lengths = _balanced(case, tensor, chosen, sweep.past)
    shapes = predicted(case, lengths)
    if largest(shapes) > 5 * sweep.past or (not tiled and largest([(), *shapes[:inputs]]) > MOST_ELEMENTS):
        return None
    large = stretched(case, lengths, tiled, choices)
    if large is None or (call := call_of(large)).nbytes > _MOST_BYTES:
        return None
    if math.prod([*large.input_shapes, *(spec.shape for spec in call.full_outputs)][tensor]) <= sweep.past:
        return None
    return large.with_placement(sampled=not tiled and solve(large).is_unique)


def _balanced(case: Case, tensor: int, dimensions: list[Dimension], past: int) -> dict[Dimension, int]:
    """Lengths of about one size, which take the tensor a little past the limit."""
    lengths: dict[Dimension, int] = {}
    for done, dimension in enumerate(dimensions):
        short = 1.01 * past / max(1, math.prod(predicted(case, lengths)[tensor]))
        length = max(1, dimension.length(case)) * short ** (1 / (len(dimensions) - done))
        lengths[dimension] = TILE * math.ceil(length / TILE)
    return lengths
