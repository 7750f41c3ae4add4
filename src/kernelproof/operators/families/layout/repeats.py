"""Expand and Tile."""

import math
from collections.abc import Sequence

from ....core.case import Case
from ....core.predicates import Traits
from ...choices import Choices
from ...model_node import Inputs, ModelNode
from ...record import CaseKind, Defect
from ...tensors import counting, int64
from .moving import as_matrix, data_lengths, drawn_shape, fitting_data, known_count, listed, moving, with_data


def _counts(choices: Choices, shape: Sequence[int], rank: int) -> list[int]:
    """So many numbers of copies, for which there is room beside the data."""
    room = max(2 ** min(rank, 3), choices.room() // max(1, math.prod(shape)))
    return list(choices.shape(rank, room, empty_one_in=30))


def _expand(choices: Choices, kind: CaseKind) -> Case:
    """Each length of the output comes from the data, from the shape input, or from both."""
    if choices.rarely(50):
        return with_data(choices, kind, (*choices.bulky_shape(2), 1)).with_input(1, int64([2]))
    whole = drawn_shape(choices)
    sources = [choices.weighted(("shape", 3), ("both", 2), ("data", 2)) for _ in whole]
    own, asked = (
        [n if source in (side, "both") else 1 for n, source in zip(whole, sources, strict=True)]
        for side in ("data", "shape")
    )
    shorter = own if choices.one_in(2) else asked
    while shorter[:1] == [1] and not choices.one_in(3):
        del shorter[0]
    return with_data(choices, kind, own).with_input(1, int64(asked))


def _expand_inputs(choices: Choices, node: ModelNode) -> Inputs:
    asked, count = listed(node, "shape"), known_count(node, 1)
    count = choices.rank(1, 4) if count is None else count
    shape, unknown = data_lengths(choices, node, choices.between(0, count), math.prod(asked or []))
    for axis in unknown:
        from_back = axis - len(shape)
        if choices.one_in(2):
            shape[axis] = 1
        elif asked is not None and -from_back <= count and asked[from_back] != 1:
            shape[axis] = asked[from_back]
    aligned = ([1] * count + shape)[len(shape) :]
    copies = iter(_counts(choices, shape, aligned.count(1)))
    drawn = [next(copies) if length == 1 else choices.pick([length, 1]) for length in aligned]
    return fitting_data(choices, node, shape), int64(drawn)


def _expand_traits(case: Case) -> Traits:
    own, asked = case.given(0).shape, listed(case, "shape") or []
    pairs = list(zip(own[::-1], asked[::-1], strict=False))
    return {
        "adds_axes": len(asked) > len(own),
        "shorter_shape": len(asked) < len(own),
        "one_for_a_length": any(new == 1 != old for old, new in pairs),
        "repeats_last_axis": any(old == 1 != new for old, new in pairs[:1]),
    }


def _tile(choices: Choices, kind: CaseKind) -> Case:
    shape = drawn_shape(choices)
    # An axis that is left alone, as a batch is, lets a kernel copy whole blocks.
    repeats = [1 if choices.one_in(3) else count for count in _counts(choices, shape, len(shape))]
    return with_data(choices, kind, shape).with_input(1, int64(repeats))


def _tile_inputs(choices: Choices, node: ModelNode) -> Inputs:
    count, growth = known_count(node, 1), math.prod(listed(node, "repeats") or [])
    shape, _ = data_lengths(choices, node, choices.rank(1, 4) if count is None else count, growth)
    return fitting_data(choices, node, shape), int64(_counts(choices, shape, len(shape)))


def _tile_traits(case: Case) -> Traits:
    repeats = case.given(1)
    return {"several_axes": (repeats > 1).sum() > 1, "repeats_last_axis": (repeats[-1:] > 1).any()}


def _on_a_row(*options: list[int]) -> Defect:
    return lambda choices, case: case.with_input(0, counting(case.given(0).dtype, (1, 4))).with_input(
        1, int64(choices.pick(options))
    )


OPERATORS = [
    moving(
        "Expand",
        _expand,
        _expand_traits,
        effort=1.5,
        inputs_for=_expand_inputs,
        shape_inputs=(1,),
        defects={
            "shapes that do not broadcast": _on_a_row([2], [1, 8], [0], [4, 3]),
            "negative length": _on_a_row([-1, 4], [1, -1], [-2, -2, 4]),
            "overflowing shape": _on_a_row([2**62, 4], [2**32, 2**32, 1]),
            "shape of the wrong rank": as_matrix,
        },
    ),
    moving(
        "Tile",
        _tile,
        _tile_traits,
        inputs_for=_tile_inputs,
        shape_inputs=(1,),
        defects={
            "repeats of another length": _on_a_row([2], [1, 2, 2], []),
            "negative repeats": _on_a_row([1, -1], [-2, -2], [0, -1]),
            "overflowing shape": _on_a_row([1, 2**62], [2**32, 2**32]),
            "repeats of the wrong rank": as_matrix,
        },
    ),
]
