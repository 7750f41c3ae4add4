"""Mode `nearest`: the bits of the pixel at the rounded coordinate."""

from __future__ import annotations

import numpy as np

from ....arrays import Array, Readable, Shape, gather, is_real, strides
from ....expectation import Expectation, bits_differ
from ....rulings import NAN_PAYLOAD, OPSET_16_TIE, REFLECTED_TIE, Readings
from .boxes import LISTABLE, Boxes, Extremes
from .coordinates import Geometry, Span


class Nearest(Expectation):
    """Where a coordinate is too close to a tie to tell, each pixel that it may round to is allowed."""

    def __init__(
        self,
        image: Readable,
        geometry: Geometry,
        plane: Array,
        span: Span,
        graded: Array,
        shape: Shape,
        readings: Readings,
    ) -> None:
        self._any_nan_will_do = NAN_PAYLOAD in readings
        taps = np.rint(span.exact).astype(np.int64)
        value = gather(image, plane + geometry.pixel(taps) @ np.array(strides(image.shape[2:])))
        value[geometry.is_zero(taps).any(axis=1)] = np.zeros((), image.dtype)

        first, last = _roundings(geometry, span, readings)
        unsure = np.flatnonzero((first != last).any(axis=1) & graded)
        self._listed = self._ranged = unsure[:0]
        if unsure.size:
            boxes = Boxes.covering(geometry, plane[unsure], first[unsure], last[unsure])
            listable = boxes.volume <= LISTABLE
            self._listed, self._ranged = unsure[listable], unsure[~listable]
            if self._listed.size:
                self._candidates, self._counts = boxes[listable].contents(image)
            graded = graded.copy()
            if is_real(image.dtype):
                least, greatest = Extremes(image, np.dtype(np.longdouble)).of(boxes)
                low, high = value.copy(), value.copy()
                exactly = np.float64 if image.dtype.kind == "V" else image.dtype
                low[unsure], high[unsure] = least.astype(exactly), greatest.astype(exactly)
                self.low, self.high = low.reshape(shape), high.reshape(shape)
                graded[self._ranged] = ~np.isnan(least[~listable])
            else:
                graded[self._ranged] = False
        super().__init__(value.reshape(shape), graded.reshape(shape))

    def _misses(self, got: Array) -> Array:
        row, missed = got.reshape(-1), self._differ(got, self.value).reshape(-1)
        if self._listed.size:
            differs = self._differ(np.repeat(row[self._listed], self._counts), self._candidates)
            missed[self._listed] = np.logical_and.reduceat(differs, np.cumsum(self._counts) - self._counts)
        if self._ranged.size and self.low is not None and self.high is not None:
            missed[self._ranged] = ~((got >= self.low) & (got <= self.high)).reshape(-1)[self._ranged]
        return missed.reshape(got.shape)

    def _differ(self, got: Array, due: Array) -> Array:
        differs = bits_differ(got, due)
        if self._any_nan_will_do:
            differs &= ~(np.isnan(got) & np.isnan(due))
        return differs


def _roundings(geometry: Geometry, span: Span, readings: Readings) -> tuple[Array, Array]:
    """The first and last position to which each coordinate may round. `rint` sends ties to even."""
    either_way = np.full(span.exact.shape, OPSET_16_TIE in readings)
    if REFLECTED_TIE in readings:
        # Reflecting first differs only in mirrored copies of the image, where even and odd change places.
        either_way |= (span.exact + 0.5) % geometry.period > geometry.lengths
    if not either_way.any():
        return np.rint(span.low), np.rint(span.high)
    return (
        np.where(either_way, np.ceil(span.low - 0.5), np.rint(span.low)),
        np.where(either_way, np.floor(span.high + 0.5), np.rint(span.high)),
    )
