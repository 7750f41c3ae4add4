"""Runs a tiled or sampled call at its full size, beside the target, and keeps what has to be judged."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..core.case import Array, Call, Tiles
from ..core.dtypes import dtype_name
from ..core.outcomes import Misbehaviour, Outcome, Output, Rerun
from ..core.sampling import judged_positions
from ..references.expectation import bits_differ

_MOST_ODD_TILES = 32
"""Of one output. More than these differ from the first only where results need not repeat."""
_AT_ONCE = 1 << 20


def run_at_full_size(run: Callable[[Call], Outcome], call: Call) -> Outcome:
    if not (call.tiles or call.case.placement.sampled):
        return run(call)
    outcome = run(
        replace(call, case=call.case.written_out(), outputs=call.full_outputs, tiles=(), is_costly=True)
    )
    if isinstance(outcome, Misbehaviour):
        return replace(outcome, array=None, unwritten=None)
    if not isinstance(outcome, Output):
        return outcome
    if misfit := _misfit(call, outcome.arrays):
        return misfit
    runs = [(outcome.arrays, ""), *((rerun.arrays, f"{rerun.occasion}, ") for rerun in outcome.reruns)]
    first, *others = (part for arrays, occasion in runs for part in _parts(call, arrays, occasion))
    return Output(first.arrays, outcome.launched, tuple(others))


def _misfit(call: Call, arrays: Sequence[Array]) -> Misbehaviour | None:
    for got, due in zip(arrays, call.full_outputs, strict=True):
        if got.dtype != due.dtype:
            return Misbehaviour(
                "wrong dtype", f"got {dtype_name(got.dtype)}, expected {dtype_name(due.dtype)}"
            )
        if got.shape != due.shape:
            return Misbehaviour("wrong shape", f"got {list(got.shape)}, expected {list(due.shape)}")
    return None


def _parts(call: Call, arrays: Sequence[Array], occasion: str) -> list[Rerun]:
    """The sample; or the first tile, and then those whose bits differ from it."""
    if not call.tiles:
        positions = (judged_positions(call.case, array.shape) for array in arrays)
        samples = (a if at is None else a.take(at) for a, at in zip(arrays, positions, strict=True))
        return [Rerun(call.case, tuple(samples), f"{occasion}in the sample")]
    shapes = [spec.shape for spec in call.outputs]

    def tile(place: Sequence[int], of: int) -> Rerun:
        # Outputs that are tiled alike belong together, as values and their indices do.
        starts = [
            np.multiply(place, shape) if tiles == call.tiles[of] else [0] * len(shape)
            for shape, tiles in zip(shapes, call.tiles, strict=True)
        ]
        cut = tuple(map(_cut, arrays, starts, shapes))
        return Rerun(call.case, cut, f"{occasion}in the tile that starts at {list(map(int, starts[of]))}")

    parts = [tile([0] * len(shapes[0]), 0)]
    for index, (array, first) in enumerate(zip(arrays, parts[0].arrays, strict=True)):
        parts += [tile(place, index) for place in _odd_tiles(array, first, call.tiles[index])]
    return parts


def _cut(array: Array, start: Sequence[int] | Array, shape: Sequence[int]) -> Array:
    return np.array(array[tuple(slice(at, at + n) for at, n in zip(start, shape, strict=True))])


def _odd_tiles(whole: Array, first: Array, tiles: Tiles) -> list[list[int]]:
    """The places of the tiles that differ from the first, or of an even spread of them."""
    if math.prod(tiles) == 1 or not whole.size:
        return []
    axis = next(axis for axis, count in enumerate(tiles) if count > 1)
    step = min(tiles[axis], max(1, _AT_ONCE * tiles[axis] // whole.size))
    due = np.tile(first, (*tiles[:axis], step, *tiles[axis + 1 :]))
    odd, before, length = np.zeros(tiles, bool), (slice(None),) * axis, first.shape[axis]
    for start in range(0, tiles[axis], step):
        got = whole[(*before, slice(start * length, (start + step) * length))]
        differs = bits_differ(got, due[(*before, slice(got.shape[axis]))])
        if differs.any():
            by_tile = differs.reshape(
                [
                    n
                    for pair in zip(got.shape, first.shape, strict=True)
                    for n in (pair[0] // pair[1], pair[1])
                ]
            )
            odd[(*before, slice(start, start + step))] = by_tile.any(tuple(range(1, by_tile.ndim, 2)))
    places = np.flatnonzero(odd)
    chosen = places[np.linspace(0, places.size - 1, min(places.size, _MOST_ODD_TILES)).astype(int)]
    return list(np.transpose(np.unravel_index(chosen, tiles)).tolist())
