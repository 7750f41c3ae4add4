"""Sample points over the image that they read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...core.case import Array
from ...operators.figures import SamplePoints
from .comparison import Party
from .heat import raster_paths
from .values import Index, around, as_floats, index_text, is_real, spaced, spread, unravel

_MAX_ROWS, _MAX_COLUMNS = 16, 24
_WRONG_POINTS, _OTHER_POINTS = 24, 48
_SHADES = 8
_LONGER_SIDE = 300
_MARGIN = 40
"""Room round the image for points outside it, in screen pixels."""


@dataclass
class Point:
    label: str
    x: float
    y: float
    wrong: bool
    beyond: bool
    """It lies outside the picture, and is drawn on its edge."""


@dataclass
class SamplingPicture:
    label: str
    rows: range
    columns: range
    cropped: bool
    projected: bool
    side: int
    shades: dict[int, str]
    darkest: float
    lightest: float
    points: list[Point]
    total: int
    margin: int = _MARGIN


def sampling(figure: SamplePoints, suspect: Party | None) -> SamplingPicture | None:
    """For the batch and channel of the first wrong element."""
    x, grid = figure.image, figure.points
    if not x.size or not grid.size:
        return None
    plane = unravel(suspect.wrong_positions[0], suspect.values.shape)[:2] if suspect else (0, 0)
    vectors = grid[plane[0]].reshape(-1, grid.shape[-1])
    wrong = np.flatnonzero(suspect.faulty[plane]) if suspect else np.empty(0, np.intp)
    chosen = spread(wrong, _WRONG_POINTS)
    chosen = np.concatenate([chosen, np.setdiff1d(spaced(len(vectors), _OTHER_POINTS), wrong)])
    coordinates = figure.to_pixels(vectors[chosen])

    nearest = np.clip(np.nan_to_num(coordinates[0, ::-1]).round(), 0, np.array(x.shape[2:]) - 1)
    *depths, row, column = (0,) * (x.ndim == 3) + tuple(map(int, nearest))
    image = np.atleast_2d(x[(*plane, *depths)])
    rows, columns = around(row, image.shape[0], _MAX_ROWS), around(column, image.shape[1], _MAX_COLUMNS)
    crop = image[rows.start : rows.stop, columns.start : columns.stop]
    side = min(60, _LONGER_SIDE // max(crop.shape))

    places = np.pad(coordinates, ((0, 0), (0, 1)))[:, :2] - (columns.start, rows.start)
    places = (places + 0.5) * side
    drawn = np.clip(np.nan_to_num(places, nan=-np.inf), -_MARGIN, np.array(crop.shape[::-1]) * side + _MARGIN)
    points = [
        Point(
            _label(unravel(position, grid.shape[1:-1]), coordinates[number]),
            x=round(float(drawn[number, 0]), 1),
            y=round(float(drawn[number, 1]), 1),
            wrong=number < min(len(wrong), _WRONG_POINTS),
            beyond=bool((drawn[number] != places[number]).any()),
        )
        for number, position in enumerate(chosen)
    ]
    spans = [f"{span.start}:{span.stop}" for span in (rows, columns)][x.ndim == 3 :]
    label = index_text([*plane, *depths, *spans])
    cropped = crop.shape != image.shape
    return SamplingPicture(
        label, rows, columns, cropped, bool(depths), side, *_shades(crop), points, len(vectors)
    )


def _label(index: Index, coordinates: Array) -> str:
    return f"point {index_text(index)} at ({', '.join(f'{value:.9g}' for value in coordinates)})"


def _shades(crop: Array) -> tuple[dict[int, str], float, float]:
    values = as_floats(
        crop if is_real(crop) else np.abs(crop) if crop.dtype.kind == "c" else np.zeros(crop.shape)
    )
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (np.nan, np.nan)
    scaled = (values / 2 - low / 2) / (high / 2 - low / 2 or 1) * (_SHADES - 1)
    levels: NDArray[np.uint8] = np.where(np.isfinite(values), scaled.round(), _SHADES).astype(np.uint8)
    return raster_paths(levels), low, high
