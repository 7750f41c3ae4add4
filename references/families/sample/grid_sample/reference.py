"""GridSample's validation, working precision and rulings."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ....arrays import Array, DType, Readable, Shape, gather, is_half, is_integer, read
from ....errors import Undefined
from ....expectation import AnyOf, ComplexParts, Expectation
from ....node import CheckedNode
from ....precision import FLOAT32, FLOAT64, Precision, precision_of
from ....result import Result
from ....rulings import (
    CUBIC_BORDER,
    FLOAT64_ACCURACY,
    HALF_ARITHMETIC,
    INFINITE_COORDINATE,
    NAN_PAYLOAD,
    OPSET_16_TIE,
    REFLECTED_TIE,
    SATURATION,
    SUBNORMALS,
    Readings,
    Ruling,
    touched,
)
from .coordinates import Geometry, Span, unnormalise
from .interpolation import interpolate
from .nearest import Nearest

_MODES_16 = ("bilinear", "nearest", "bicubic")
_MODES_20 = ("linear", "nearest", "cubic")


class GridSampleResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self.image, self.grid = node.required(0), node.required(1)
        self.version, self.dtype = node.version, self.image.dtype
        names = _MODES_16 if node.version == 16 else _MODES_20
        self.mode = node.choice("mode", names, _MODES_16 + _MODES_20).removeprefix("bi")
        padding = node.choice("padding_mode", ("zeros", "border", "reflection"))
        self.shape = _output_shape(node, tuple(self.image.shape), tuple(self.grid.shape))
        lengths = np.array(self.image.shape[2:], np.int64)
        self.geometry = Geometry(
            lengths, padding, node.flag("align_corners"), 2 if self.mode == "cubic" else 1
        )
        wide_integers = is_integer(self.dtype) and self.dtype.itemsize >= 4
        self.open_to_others = frozenset(touched({FLOAT64_ACCURACY: wide_integers}))

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        if self.mode != "nearest" and self.dtype.kind in "bO":
            raise Undefined(f"GridSample: {self.mode} interpolation of bool or string X has no meaning")
        if self.geometry.padding == "zeros" and self.dtype == object:
            raise Undefined("GridSample: strings have no zero to pad with")
        shape = self.shape if at is None else at.shape
        plane, grid = self._points(np.arange(math.prod(shape)) if at is None else at)
        precision = self._precision(readings)
        graded = self._graded(grid, readings)
        span = self.geometry.locate(np.where(graded[:, None], grid, 0), precision)
        if self.mode == "nearest":
            return Nearest(self.image, self.geometry, plane, span, graded, shape, readings)

        def interpolated(image: Readable) -> Expectation:
            options = [
                interpolate(image, self.geometry, plane, option, graded, shape, precision, readings)
                for option in (self._clampings(span) if CUBIC_BORDER in readings else [span])
            ]
            return options[0] if len(options) == 1 else AnyOf(options)

        if self.dtype.kind == "c":
            return ComplexParts(
                interpolated(_Part(self.image, np.real)), interpolated(_Part(self.image, np.imag))
            )
        return interpolated(self.image)

    def rulings(self) -> list[Ruling]:
        if 0 in self.shape or self.dtype.kind in "bO":
            return []
        geometry, lengths = self.geometry, self.geometry.lengths
        grid = read(self.grid).astype(np.float64).reshape(-1, lengths.size)[:, ::-1]
        x = unnormalise(grid, lengths, geometry.align_corners)
        outside, reflects = (x < 0) | (x > lengths - 1), geometry.padding == "reflection"
        # A near tie counts, since it is a tie to a kernel of lower precision.
        tie = (np.abs(x - np.floor(x) - 0.5) <= 2.0**-20 * lengths) & (self.mode == "nearest")
        copies_halves = self.mode == "nearest" and is_half(self.dtype)
        return touched(
            {
                INFINITE_COORDINATE: not reflects and np.isinf(grid).any(),
                NAN_PAYLOAD: copies_halves and np.isnan(read(self.image)).any(),
                OPSET_16_TIE: self.version == 16 and tie.any(),
                REFLECTED_TIE: reflects and not geometry.align_corners and (tie & outside).any(),
                CUBIC_BORDER: self.mode == "cubic" and geometry.padding == "border" and outside.any(),
                SATURATION: is_integer(self.dtype) and self.mode != "nearest" and self._may_saturate(),
                SUBNORMALS: not is_integer(self.dtype) and self.mode != "nearest" and self._may_underflow(),
                FLOAT64_ACCURACY: self._precision(frozenset()) == FLOAT64,
                HALF_ARITHMETIC: is_half(self.dtype) or is_half(self.grid.dtype),
            }
        )

    def _points(self, elements: Array) -> tuple[Array, Array]:
        """For each output element, where its channel starts in X, and its grid values in X's axis order."""
        rank, points = self.geometry.lengths.size, math.prod(self.shape[2:])
        channel, point = np.divmod(elements, points)
        point += channel // self.shape[1] * points
        grid = gather(self.grid, point[:, None] * rank + np.arange(rank)[::-1])
        return channel * math.prod(self.image.shape[2:]), grid.astype(np.float64)

    def _precision(self, readings: Readings) -> Precision:
        if HALF_ARITHMETIC in readings:
            halves = [precision_of(dtype) for dtype in (self.dtype, self.grid.dtype) if is_half(dtype)]
            return Precision(
                min(half.digits for half in halves),
                max(half.smallest_subnormal for half in halves),
                max(half.smallest_normal for half in halves),
                precision_of(self.dtype).largest if is_half(self.dtype) else FLOAT32.largest,
            )
        wide_integers = is_integer(self.dtype) and self.dtype.itemsize >= 4 and self.mode != "nearest"
        double = wide_integers or self.dtype in (np.float64, np.complex128)
        return FLOAT64 if double and FLOAT64_ACCURACY not in readings else FLOAT32

    def _graded(self, grid: Array, readings: Readings) -> Array:
        geometry = self.geometry
        # Infinity has no limit where it is reflected, or multiplied by a length of 0.
        no_limit = geometry.padding == "reflection" or INFINITE_COORDINATE in readings
        no_limit = no_limit | ((geometry.lengths == 1) & geometry.align_corners)
        lost = np.isnan(grid) | (np.isinf(grid) & no_limit)
        if HALF_ARITHMETIC in readings and self.grid.dtype == np.float16:
            lost |= (np.abs(grid) + 1) * geometry.lengths > precision_of(self.grid.dtype).largest
        return np.asarray(~lost.any(axis=1))

    def _clampings(self, span: Span) -> list[Span]:
        """Runtimes differ in when they clamp, so each axis may be clamped or not."""
        lengths = self.geometry.lengths
        return [
            span.clamped(np.where(axes, 0, -np.inf), np.where(axes, lengths - 1, np.inf))
            for axes in product((False, True), repeat=lengths.size)
        ]

    def _may_saturate(self) -> bool:
        # Linear results stay between their taps, but a rounded 32- or 64-bit maximum does not fit.
        if self.mode == "cubic" or self.dtype.itemsize < 4:
            return self.mode == "cubic"
        return bool(np.abs(read(self.image).astype(np.float64)).max() > 0.99 * np.iinfo(self.dtype).max)

    def _may_underflow(self) -> bool:
        precision = precision_of(self.dtype)
        pixels = read(self.image)
        sizes = np.abs(pixels.astype(np.float32) if is_half(self.dtype) else pixels)
        return bool(((sizes > 0) & (sizes < precision.smallest_normal / precision.u)).any())


@dataclass(frozen=True)
class _Part:
    """The real or imaginary part of a complex tensor."""

    whole: Readable
    select: Callable[[Array], Array]

    @property
    def shape(self) -> Shape:
        return self.whole.shape

    @property
    def dtype(self) -> DType:
        return np.zeros(0, self.whole.dtype).real.dtype

    def take(self, indices: Array, /) -> Array:
        return self.select(self.whole.take(indices))


def _output_shape(node: CheckedNode, image: Shape, grid: Shape) -> Shape:
    if len(image) < 3:
        raise node.invalid(f"X must have a batch, a channel and a spatial axis, not rank {len(image)}")
    if len(grid) != len(image):
        raise node.invalid(f"grid must have X's rank {len(image)}, not {len(grid)}")
    if grid[0] != image[0]:
        raise node.invalid(f"grid must have X's batch size {image[0]}, not {grid[0]}")
    if grid[-1] != len(image) - 2:
        raise node.invalid(f"grid must hold {len(image) - 2} coordinates per point, not {grid[-1]}")
    if node.version == 16 and len(image) != 4:
        raise node.invalid(f"X must have rank 4, not {len(image)}", house=True)
    if 0 in image[2:]:
        raise node.invalid(f"X has an empty spatial axis: {list(image)}", house=True)
    return (*image[:2], *grid[1:-1])
