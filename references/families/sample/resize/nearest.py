"""Mode `nearest`: the bits of the pixel at the rounded coordinate."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from ....arrays import Array, gather, strides
from ....expectation import AnyOf, Expectation
from ....result import copied
from ....rulings import Readings

ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}
_MOST_CANDIDATES = 4
"""Along one axis. A coordinate that may round to more pixels is not graded."""


def nearest(
    image: Array, coordinates: Sequence[tuple[Array, Array]], rounding: str, readings: Readings
) -> Expectation:
    """Each pixel is right that a coordinate within its error rounds to."""
    candidates, graded = [], np.ones((), bool)
    for (x, error), length, stride in zip(coordinates, image.shape, strides(image.shape), strict=True):
        best, first, last = (
            np.clip(ROUNDINGS[rounding](one), 0, length - 1).astype(np.int64)
            for one in (x, x - error, x + error)
        )
        count, graded = int((last - first).max()) + 1, graded & (last - first < _MOST_CANDIDATES)
        # From the best pixel round to the one before it.
        turns = range(min(count, _MOST_CANDIDATES))
        candidates.append([(first + (best - first + n) % (last - first + 1)) * stride for n in turns])
    values = [gather(image, np.asarray(sum(places))) for places in product(*candidates)]
    value, *others = (copied(one, readings, np.broadcast_to(graded, one.shape)) for one in values)
    return AnyOf([value, *others]) if others else value
