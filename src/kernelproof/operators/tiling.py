"""Finds out whether tiling a case's inputs only tiles its outputs, as it does along a batch axis.

If so, the reference of one tile judges an output of any size.
"""

from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from ..core.case import Array, Case, Placement, Tiles, tiled_shape
from ..references import Expectation, Invalid, Undefined
from ..references.expectation import bits_differ
from .blame import blamed
from .registry import operator_of

_TRIED_WITH = 3
"""Copies: enough for both ends and a middle."""


@dataclass(frozen=True)
class _Tiled:
    """Equal for cases that differ only in how else they are placed."""

    id: str
    case: Case = field(compare=False)


def output_tiles(case: Case) -> tuple[Tiles, ...]:
    """Raises `Undefined` unless the reference shows that the outputs are tiled."""
    bare = replace(case, placement=Placement(tiles=case.placement.tiles))
    with blamed(operator_of(case), "reference", case, allowed=(Undefined,)):
        return _output_tiles(_Tiled(bare.id, bare))


@lru_cache(maxsize=4)
def _output_tiles(tiled: _Tiled) -> tuple[Tiles, ...]:
    case = tiled.case
    ranks = [0 if array is None else array.ndim for array in case.inputs]
    if list(map(len, case.placement.tiles)) != ranks:
        raise Undefined("'tiles' should have a number for each axis of each input")
    ones = _expected(case)
    tiles = [[1] * one.value.ndim for one in ones]
    for count in case.tile_counts:
        copies = min(count, _TRIED_WITH)
        few = case.with_tiles(*((other, copies if other == count else 1) for other in case.tile_counts))
        try:
            wholes = _expected(few.written_out())
        except Invalid as error:
            raise Undefined(f"the tiled inputs do not fit together: {error}") from error
        grown = [_tiles_between(*pair, copies) for pair in zip(ones, wholes, strict=True)]
        axes = [(index, axis) for index, own in enumerate(grown) for axis, n in enumerate(own) if n > 1]
        if not axes:
            raise Undefined("tiling these inputs makes no output larger")
        for index, axis in axes:
            tiles[index][axis] *= count
    return tuple(map(tuple, tiles))


def _expected(case: Case) -> list[Expectation]:
    solution = operator_of(case).reference.solve(case.opset, case.attributes, case.inputs, case.outputs)
    return [solution.expect(index, frozenset()) for index in range(len(solution.results))]


def _tiles_between(one: Expectation, whole: Expectation, copies: int) -> Tiles:
    """The bounds have to repeat too: a longer axis may allow a larger error."""
    small, large = one.value.shape, whole.value.shape
    tiles = tuple(1 if a == b else copies for a, b in zip(small, large, strict=False))
    parts = ((getattr(one, name), getattr(whole, name)) for name in ("value", "low", "high", "graded"))
    if (
        len(small) != len(large)
        or tiled_shape(small, tiles) != large
        or not all(_repeats(*pair, tiles) for pair in parts)
    ):
        raise Undefined("tiling these inputs does more than tile the outputs")
    return tiles


def _repeats(one: Array | None, whole: Array | None, tiles: Tiles) -> bool:
    if one is None or whole is None:
        return one is whole
    return not bits_differ(np.tile(one, tiles), whole).any()
