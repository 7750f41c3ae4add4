"""NonMaxSuppression."""

import math

import numpy as np

from ....core.case import Array, Case
from ....core.predicates import Traits
from ....references.families import REFERENCES
from ...attributes import attribute_of
from ...choices import Choices
from ...defects import with_attribute
from ...model_node import Inputs, KnownInput, ModelNode, fitting_lengths
from ...record import CaseKind, Operator
from ...tensors import FLOAT32, Shape, cast, counting, int64, require_room
from .asking import has_answer

_PAIRS = 1 << 16
"""About how many pairs of boxes a case compares, if it has few enough boxes."""


def _boxes(choices: Choices, batch: int, count: int, is_centred: bool, on_grid: bool) -> Array:
    """Crowded enough to overlap. On a grid, areas are exact, and many overlaps equal the threshold."""
    rng, shape, field = (
        choices.rng(),
        (batch, count, 2),
        min(200, choices.pick([1, 3]) * math.isqrt(count) + 1),
    )
    start: Array
    sides: Array
    halves: tuple[Array, Array]
    if on_grid:
        start, sides = rng.integers(0, field, shape), rng.integers(1 - choices.rarely(6), 5, shape)
    else:
        start, sides = rng.uniform(0, field, shape), rng.uniform(1, 5, shape)
    start = start - choices.pick([0, field])
    if is_centred:
        halves = start + sides / 2, sides
    else:
        flipped = rng.random(shape) < choices.pick([0, 0, 0.5])
        halves = start + sides * flipped, start + sides * ~flipped
    return cast(np.concatenate(halves, axis=2) * choices.pick([1, 1 / 256, 16]), FLOAT32)


def _filled(choices: Choices, shape: Shape, is_centred: bool, on_grid: bool) -> list[Array]:
    """All five inputs, for scores of that shape."""
    require_room(shape)
    batch, _, count = shape
    scores = choices.rng().uniform(choices.pick([0, 0, -1]), 1, shape)
    least = choices.pick([0.25, 0, -0.5, 0.75])
    if choices.rarely(4):
        scores = np.round(scores * 8) / 8
    affordable = min(40, max(3, _PAIRS // max(1, scores.size)))
    most = choices.between(2, min(12, affordable))
    if choices.rarely(3):
        most = choices.pick([1, 0, *([count, 2**31, 2**63 - 1] if count <= 4 * affordable else [])])
    threshold = choices.pick([0.5, 0.25, 0, 0.125, 1] if on_grid else [0.45, 0.3, 0.1, 0.7])
    boxes = _boxes(choices, batch, count, is_centred, on_grid)
    return [boxes, cast(scores, FLOAT32), int64(most), cast(threshold, FLOAT32), cast(least, FLOAT32)]


def _valid(choices: Choices, kind: CaseKind) -> Case:
    shape = choices.bulky_shape(3) if choices.rarely(50) else choices.shape(3, choices.room(cheap=False))
    shape = (*shape[:2], shape[2] * (3 if shape[2] < 8 and math.prod(shape) < 400 else 1))
    centre, as_vectors = choices.pick([None, 0, 1, 1]), choices.one_in(2)
    given = [True, True, not choices.rarely(20), not choices.rarely(6), not choices.one_in(3)]

    def drawn(on_grid: bool) -> Case:
        arrays = _filled(choices, shape, centre == 1, on_grid)
        inputs = [
            (array.reshape(1) if as_vectors and not array.ndim else array) if is_given else None
            for array, is_given in zip(arrays, given, strict=True)
        ]
        while inputs[-1] is None:
            inputs.pop()
        return kind.case(*inputs) if centre is None else kind.case(*inputs, center_point_box=centre)

    # Off the grid, an overlap may be too near the threshold to tell.
    if choices.rarely(3) and has_answer(case := drawn(on_grid=False)):
        return case
    return drawn(on_grid=True)


def _inputs_for(choices: Choices, node: ModelNode) -> Inputs:
    lengths = fitting_lengths(
        choices, node, {1: ("batch", "classes", "boxes"), 0: ("batch", "boxes", "4")}, **{"4": 4}
    )
    shape, threshold = (lengths["batch"], lengths["classes"], lengths["boxes"]), node.input(3) or KnownInput()
    # On the grid an overlap can be 7/10, which float32 cannot tell from a threshold of 0.7.
    on_grid = threshold.constant is None or not (threshold.constant * 64 % 1).any()
    boxes, scores, *scalars = _filled(choices, shape, attribute_of(node, "center_point_box") == 1, on_grid)
    ranks = [len((node.input(position) or KnownInput()).shape or ()) for position in (2, 3, 4)]
    return boxes, scores, *(one.reshape((1,) * rank) for one, rank in zip(scalars, ranks, strict=True))


def _traits(case: Case) -> Traits:
    boxes, scores, least = case.given(0), case.given(1), case.input(4)
    is_centred = attribute_of(case, "center_point_box") == 1
    sides = boxes[..., 2:] - (0 if is_centred else boxes[..., :2])
    return {
        "centred": is_centred,
        "flipped_corners": bool((sides < 0).any()),
        "zero_area": bool((sides == 0).any()),
        "tied_scores": bool((np.diff(np.sort(scores)) == 0).any()),
        "score_at_threshold": least is not None and bool((scores == least.item()).any()),
        "no_score_threshold": least is None,
        "batched": len(scores) > 1,
        "several_classes": scores.shape[1] > 1,
        "many_boxes": scores.shape[2] > 64,
    }


def _longer(case: Case, position: int, axis: int) -> Case | None:
    shape = list(case.given(position).shape)
    shape[axis] += 1
    return case.with_input(position, counting(FLOAT32, tuple(shape)))


def _with_scalars(case: Case, most: Array, threshold: float) -> Case:
    return case.with_input(2, most).with_input(3, cast(threshold, FLOAT32))


NON_MAX_SUPPRESSION = Operator(
    REFERENCES["NonMaxSuppression"],
    valid=_valid,
    inputs_for=_inputs_for,
    traits=_traits,
    shape_from_data=True,
    value_inputs=(2, 3, 4),
    defects={
        "flag other than 0 or 1": with_attribute("center_point_box", 2, -1),
        "boxes of 5 numbers": lambda _, case: _longer(case, 0, 2),
        "scores of another batch": lambda _, case: _longer(case, 1, 0),
        "more scores than boxes": lambda _, case: _longer(case, 1, 2),
        "iou_threshold out of range": lambda choices, case: _with_scalars(
            case, int64(2), choices.pick([1.5, -0.5])
        ),
        "negative number of boxes": lambda _, case: _with_scalars(case, int64(-1), 0.5),
        "several numbers of boxes": lambda _, case: _with_scalars(case, int64([2, 2]), 0.5),
    },
)
