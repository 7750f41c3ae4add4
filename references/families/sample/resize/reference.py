"""Resize's modes, bound and rulings."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from ....arrays import Array, is_float, is_integer, positions
from ....errors import Undefined
from ....expectation import AnyNaN, ComplexParts, Either, Expectation
from ....interval import Interval, around
from ....node import CheckedNode
from ....precision import FLOAT32, Precision
from ....result import Result, has_half_nan
from ....rulings import (
    EMPTY_OUTPUT,
    FLOAT64_ACCURACY,
    NAN_PAYLOAD,
    SATURATION,
    Readings,
    Ruling,
    touched,
)
from ..rounding import arithmetic_rulings, is_wide, precision_for, underflow
from .filters import Filter, Taps, filtered, filtered_at
from .geometry import CROP, ResizedAxis, resized_axes
from .nearest import ROUNDINGS, FirstOrOthers, nearest

RESIZE_SCALE = Ruling(
    "scale of a rounded length",
    refusable=False,
    ours="Where Resize rounds an output's length, coordinates still use the scale that it came from",
    other="The ratio of the two lengths",
)
UNSCALED_AXIS = Ruling(
    "axis of scale 1",
    refusable=False,
    ours="`tf_half_pixel_for_nn` shifts it by half a pixel like any other, even a batch axis",
    other="It is copied",
)
Coordinates = Sequence[tuple[Array, Array]]
"""For each axis, where the output's pixels lie, and how far off a kernel may be."""


class ResizeResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._image, self._mode = node.array(0), node.choice("mode", ("nearest", "linear", "cubic"))
        self._rounding, self._fill = (
            node.choice("nearest_mode", list(ROUNDINGS)),
            node.attribute("extrapolation_value"),
        )
        a = node.attribute("cubic_coeff_a") if self._mode == "cubic" else None
        self._filter = Filter(a, node.version >= 18 and node.flag("antialias"), node.flag("exclude_outside"))
        self._axes = resized_axes(node)
        self.shape, self.dtype = tuple(axis.resized for axis in self._axes), self._image.dtype
        self._is_wide_integer = is_integer(self.dtype) and is_wide(self.dtype)
        self.open_to_others = frozenset(touched({FLOAT64_ACCURACY: self._is_wide_integer}))
        if self._mode != "nearest" and self.dtype.kind in "bO":
            raise Undefined(f"Resize: {self._mode} interpolation of bool or string X has no meaning")

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        axes, (shape, index) = self._axes, positions(self.shape, at)
        if RESIZE_SCALE in readings:
            axes = [replace(axis, scale=Fraction(axis.resized, axis.length)) for axis in axes]
        if UNSCALED_AXIS in readings:
            axes = [replace(axis, transformation="asymmetric") if axis.scale == 1 else axis for axis in axes]
        precision = FLOAT32 if self._mode == "nearest" else precision_for(self.dtype, readings)
        coordinates = [axis.line.at(own, precision) for axis, own in zip(axes, index, strict=True)]
        if self._mode == "nearest":
            inside = nearest(self._image, coordinates, self._rounding, readings)
        else:
            total = filtered if at is None else partial(filtered_at, index=index)
            of = partial(self._interpolated, axes, coordinates, total, precision, readings)
            is_complex = self.dtype.kind == "c"
            inside = (
                ComplexParts(of(self._image.real), of(self._image.imag)) if is_complex else of(self._image)
            )
        return self._extrapolated(inside, coordinates, shape)

    def rulings(self) -> list[Ruling]:
        if 0 in self.shape:
            return [EMPTY_OUTPUT]
        shifts = any(one.scale == 1 and one.transformation == "tf_half_pixel_for_nn" for one in self._axes)
        is_rounded = any(one.scale * one.length != one.resized for one in self._axes)
        placing = touched({RESIZE_SCALE: is_rounded, UNSCALED_AXIS: shifts})
        if self._mode == "nearest":
            return placing + touched({NAN_PAYLOAD: has_half_nan(self._image)})
        may_saturate = is_integer(self.dtype) and (self._mode == "cubic" or self._is_wide_integer)
        return placing + arithmetic_rulings(self._image) + touched({SATURATION: may_saturate})

    def _interpolated(
        self,
        axes: Sequence[ResizedAxis],
        coordinates: Coordinates,
        total: Callable[..., Array],
        precision: Precision,
        readings: Readings,
        image: Array,
    ) -> Expectation:
        wide, sizes = np.promote_types(precision.wide, np.float64), np.abs(image.astype(np.float64))
        # Such a pixel spoils each sum that reads it, even with a weight of 0 along an axis that is kept.
        is_wild = ~(sizes < precision.largest / 16)
        any_wild = bool(is_wild.any())
        taps: dict[int, Taps] = {
            number: self._filter.taps(*pair, axis.length, wide.type(axis.scale), precision.u)
            for number, (axis, pair) in enumerate(zip(axes, coordinates, strict=True))
            if any_wild or not axis.is_kept
        }

        def summed(pixels: Array, weights: Callable[[Taps], Array]) -> Array:
            return total(pixels, {axis: (own.pixels, weights(own)) for axis, own in taps.items()}, wide)

        if any_wild:
            image, sizes = np.where(is_wild, np.zeros((), image.dtype), image), np.where(is_wild, 0, sizes)
        value = summed(image, lambda own: own.weights)
        most = summed(sizes, lambda own: np.abs(own.weights) + own.errors)
        counts = [own.pixels.shape[-1] for number, own in taps.items() if not axes[number].is_kept]
        roundings = math.prod(counts) + len(taps)
        error = np.maximum(most - summed(sizes, lambda own: np.abs(own.weights)), 0)
        error += roundings * (
            precision.u * most + 2 * underflow(image.dtype, precision, readings) * (most > 0)
        )
        graded = np.isfinite(error) & (most < precision.largest)
        if any_wild:
            graded &= summed(is_wild, lambda own: own.errors > 0) == 0
        value, error = np.where(graded, value, 0), np.where(graded, error, 0)
        if not is_integer(image.dtype):
            return around(value, error, image.dtype, graded)
        # ONNX does not say how a result becomes an integer: down, toward zero, or to the nearest.
        low, high = (
            np.floor(value - error),
            np.maximum(np.trunc(value + error), np.floor(value + error + 0.5)),
        )
        saturate = SATURATION not in readings
        return Interval(image.dtype, value, low, high, graded=graded, rough=True, saturate=saturate)

    def _extrapolated(
        self, inside: Expectation, coordinates: Coordinates, shape: tuple[int, ...]
    ) -> Expectation:
        surely, maybe = np.zeros(shape, bool), np.zeros(shape, bool)
        for axis, (x, error) in zip(self._axes, coordinates, strict=True):
            if axis.transformation == CROP:
                beyond = np.maximum(-x, x - (axis.length - 1))
                surely, maybe = surely | (beyond > error), maybe | (beyond > -error)
        if not maybe.any():
            return inside
        if self.dtype == object:
            fill = Expectation(np.full(shape, "", object), np.zeros(shape, bool))
        elif is_float(self.dtype) or self.dtype.kind == "c":
            fill = AnyNaN(np.full(shape, np.float32(self._fill).astype(self.dtype)))
        else:
            value = np.float64(self._fill).astype(self.dtype)
            fill = Expectation(np.full(shape, value), np.full(shape, float(value) == self._fill))
        return FirstOrOthers(Either(~surely, inside, fill), [Either(~maybe, inside, fill)])
