"""The error of one plane, as a small raster."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from .comparison import Comparison, Party
from .tables import plane_shape
from .values import Index

MAX_ROWS, MAX_COLUMNS = 24, 48
_MATCHES, _FAR_OFF, _UNWRITTEN = 0, 5, 6
_LEGEND = (
    "matches",
    "within half the bound",
    "within the bound",
    "up to 10 times the bound",
    "up to 1,000 times the bound",
    "wrong",
    "unwritten",
)


@dataclass
class HeatMap:
    rows: int
    columns: int
    block: tuple[int, int]
    """Elements to a square, down and across."""
    paths: dict[int, str]
    legend: dict[int, str]


def heat_map(comparison: Comparison, party: Party, plane: Index) -> HeatMap:
    levels = _levels(comparison, party, plane).reshape(plane_shape(comparison.shape))
    block = (-(-levels.shape[0] // MAX_ROWS), -(-levels.shape[1] // MAX_COLUMNS))
    # The worst of each block, never a mean or a sample: one wrong element in millions must show.
    for axis in (1, 0):
        levels = np.maximum.reduceat(levels, np.arange(0, levels.shape[axis], block[axis]), axis=axis)
    paths = raster_paths(levels)
    legend = {level: _LEGEND[level] for level in paths}
    if comparison.bounds and _FAR_OFF in legend:
        legend[_FAR_OFF] = "far outside the bound"
    return HeatMap(levels.shape[0], levels.shape[1], block, paths, legend)


def raster_paths(levels: NDArray[np.uint8]) -> dict[int, str]:
    """For each level an SVG path, whose strokes of width 1 cover its squares when moved down by a half."""
    strokes: dict[int, list[str]] = {}
    for y, row in enumerate(levels.tolist()):
        x = 0
        for level, run in groupby(row):
            length = len(list(run))
            strokes.setdefault(level, []).append(f"M{x} {y}h{length}")
            x += length
    return {level: "".join(strokes[level]) for level in sorted(strokes)}


def _levels(comparison: Comparison, party: Party, plane: Index) -> NDArray[np.uint8]:
    inside: NDArray[np.uint8] = np.full(comparison.shape[-2:], _MATCHES, np.uint8)
    outside: NDArray[np.uint8] = np.full_like(inside, _FAR_OFF)
    if (shares := comparison.shares(party, plane)) is not None:
        inside = inside + (shares > 0) + (shares > 0.5)
        outside = outside - (shares <= 1000) - (shares <= 10)
    levels = inside if party.wrong is None else np.where(party.wrong[plane], outside, inside)
    return levels if party.unwritten is None else np.where(party.unwritten[plane], _UNWRITTEN, levels)
