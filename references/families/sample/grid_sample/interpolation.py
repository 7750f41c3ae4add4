"""Modes `linear` and `cubic`: weighted sums of pixels, with the bound that docs/numerics.md derives."""

from __future__ import annotations

import numpy as np

from ....arrays import Array, Readable, Shape, gather, is_integer, strides
from ....interval import Interval
from ....precision import Precision, precision_of
from ....rulings import SATURATION, SUBNORMALS, Readings
from .boxes import Boxes, Extremes
from .coordinates import Geometry, Span

CUBIC_COEFFICIENT = -0.75
CUBIC_GAIN = 1.375
"""The greatest sum of the magnitudes of one axis's cubic weights."""
_TAPS_AT_ONCE = 2**18


def linear_weight(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - distance, 0))


def cubic_weight(distance: Array) -> Array:
    """Keys' convolution kernel."""
    a, s = CUBIC_COEFFICIENT, np.minimum(distance, 2)
    return np.where(s <= 1, ((a + 2) * s - (a + 3)) * s * s + 1, a * (s - 1) * (s - 2) * (s - 2))


def interpolate(
    image: Readable,
    geometry: Geometry,
    plane: Array,
    span: Span,
    graded: Array,
    shape: Shape,
    precision: Precision,
    readings: Readings,
) -> Interval:
    rank, cubic = geometry.lengths.size, geometry.reach == 2
    gain = CUBIC_GAIN if cubic else 1.0
    step = max(_TAPS_AT_ONCE // (2 * geometry.reach + 2) ** rank, 1)
    parts = [slice(start, start + step) for start in range(0, plane.size, step)]
    rough = np.asarray((span.high - span.low >= 1).any(axis=1))
    near = Span(*(np.where(rough[:, None], span.exact, x) for x in (span.low, span.exact, span.high)))
    exact, low, high, largest = np.concatenate(
        [_sample(image, geometry, plane[part], near[part]) for part in parts], axis=1
    )

    if cubic:
        # A cubic can bulge between the coordinates at which it was sampled.
        gaps = np.maximum(near.high - near.exact, near.exact - near.low)
        bulge = 1.5 * gain ** (rank - 1) * largest * (gaps * gaps).sum(axis=1)
        low, high = low - bulge, high + bulge
    if rough.any():
        least, greatest, largest[rough] = _range(image, geometry, plane[rough], span[rough])
        overshoot = (gain**rank - 1) * (greatest - least) / 2
        low[rough], high[rough] = least - overshoot, greatest + overshoot

    roundings = (48 if cubic else 4) * rank * gain ** (rank - 1)
    underflow = precision.smallest_subnormal
    if SUBNORMALS in readings:
        underflow = precision_of(image.dtype).smallest_normal
    products = rank * (2 * geometry.reach) ** rank
    slack = roundings * precision.u * largest + np.where(largest > 0, products * underflow, 0)
    may_overflow = 2 * gain**rank * largest > precision.largest
    graded = graded & np.isfinite(largest) & ~(may_overflow & is_integer(image.dtype))
    return Interval(
        image.dtype,
        exact.reshape(shape),
        (low - slack).reshape(shape),
        (high + slack).reshape(shape),
        graded=graded.reshape(shape),
        may_overflow=may_overflow.reshape(shape),
        rough=rough.reshape(shape),
        saturate=SATURATION not in readings,
    )


def _range(image: Readable, geometry: Geometry, plane: Array, span: Span) -> tuple[Array, Array, Array]:
    """The least and greatest tap with any weight in a span, and the largest |tap| that may be read."""
    extremes, reach = Extremes(image, span.exact.dtype), geometry.reach
    first, last = np.floor(span.low), np.ceil(span.high)
    beyond = np.where(first == last, 0, reach - 1)
    least, greatest = extremes.of(Boxes.covering(geometry, plane, first - beyond, last + beyond))
    read = extremes.of(Boxes.covering(geometry, plane, first - reach, last + reach))
    return least, greatest, np.abs(read).max(axis=0)


def _sample(image: Readable, geometry: Geometry, plane: Array, span: Span) -> Array:
    """Rows: the exact result, its least and greatest over a span under one pixel, and the largest |tap|."""
    elements, rank = span.exact.shape
    reach = geometry.reach
    centre = np.rint((span.low + span.high) / 2)
    offsets = np.arange(-reach, reach + 1)
    taps = centre.astype(np.int64) + offsets[:, None, None]  # [tap, element, axis]
    pixels = geometry.pixel(taps)

    # A kernel may read a tap whose weight is 0, and no tap further away.
    used = (taps >= span.low - reach) & (taps <= span.high + reach)
    if geometry.padding == "reflection" and reach == 1 and not geometry.align_corners:
        # It may also clamp a reflected coordinate onto the end pixel, and so read the next one.
        used |= (pixels[0] == pixels[1]) | (pixels[1] == pixels[2])
    used &= ~geometry.is_zero(taps)

    flat, counts = plane[None], np.ones((1, elements), bool)
    for axis, stride in enumerate(strides(image.shape[2:])):
        flat = (flat[:, None] + pixels[:, :, axis] * stride).reshape(-1, elements)
        counts = (counts[:, None] & used[:, :, axis]).reshape(-1, elements)
    values = np.where(counts, gather(image, flat).astype(span.exact.dtype), 0)
    largest = np.abs(values).max(axis=0)

    # The result is smooth between integers, so sample at the span's ends and at the integer inside.
    knot = np.minimum(np.maximum(centre, span.low), span.high)
    certain = np.array_equal(span.low, span.high)
    samples = np.stack([span.exact] if certain else [span.exact, span.low, knot, span.high]) - centre
    weights = (cubic_weight if reach == 2 else linear_weight)(np.abs(samples - offsets[:, None, None, None]))
    # x87 arithmetic on NaN is very slow, and these elements are not graded.
    finite = np.isfinite(largest)
    results = np.where(finite, values, 0).T
    for axis in range(rank):
        # [element, other taps and samples, tap] @ [element, tap, sample]
        by_tap = results.reshape(elements, offsets.size, -1).transpose(0, 2, 1)
        results = by_tap @ np.ascontiguousarray(weights[..., axis].transpose(2, 0, 1))
    results = results.reshape(elements, -1)
    return np.stack(
        [np.where(finite, results[:, 0], np.nan), results.min(axis=1), results.max(axis=1), largest]
    )
