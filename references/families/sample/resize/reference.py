"""Resize's modes, bound and rulings."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

import numpy as np

from ....arrays import Array, is_float, is_integer, positions
from ....errors import Undefined
from ....expectation import AnyNaN, AnyOf, ComplexParts, Either, Expectation
from ....node import CheckedNode
from ....precision import FLOAT32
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
from ..rounding import arithmetic_rulings, is_wide, precision_for
from .filters import Filter
from .geometry import CROP, Coordinates, resized_axes
from .interpolation import INTEGER_PASSES, Interpolation
from .nearest import ROUNDINGS, nearest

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


class ResizeResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._image, self._mode = node.array(0), node.choice("mode", ("nearest", "linear", "cubic"))
        self._rounding, self._fill = node.attribute("nearest_mode"), node.attribute("extrapolation_value")
        if self._rounding not in ROUNDINGS:
            raise node.invalid(f"there is no nearest_mode {self._rounding!r}", house=self._mode != "nearest")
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
            of = Interpolation(
                self._filter, axes, coordinates, None if at is None else index, precision, readings
            ).of
            image = self._image
            inside = ComplexParts(of(image.real), of(image.imag)) if image.dtype.kind == "c" else of(image)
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
        of_integers: dict[Ruling, object] = {SATURATION: may_saturate, INTEGER_PASSES: is_integer(self.dtype)}
        return placing + arithmetic_rulings(self._image) + touched(of_integers)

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
        return AnyOf([Either(~surely, inside, fill), Either(~maybe, inside, fill)])
