"""Pools: the greatest, the mean or a norm of each window."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Array, is_half, is_integer
from ..errors import Undefined
from ..expectation import Expectation
from ..inexact import Arithmetic
from ..interval import around
from ..node import CheckedNode
from ..precision import is_subnormal
from ..reference import Reference
from ..result import Result, Whole
from ..rulings import HALF_ARITHMETIC, SUBNORMALS, Readings, Ruling, touched
from ..sliding import Index, SlidingAxis, SlidingWindow, per_axis, spatial_shape, window_of
from ..ulps import ULPS

COLUMN_MAJOR = Ruling(
    "column-major indices",
    refusable=False,
    ours="MaxPool's `storage_order=1` reverses the spatial axes, and images and channels keep their order",
    other="It reverses all axes",
)
OVERHANG = Ruling(
    "overhang in a mean",
    refusable=False,
    ours="With `count_include_pad`, AveragePool divides by the kernel's size, as an official test does",
    other="What `ceil_mode` adds beyond the pads is not counted, as in PyTorch",
)


def drops_late_windows(op: str, version: int) -> bool:
    """Whether the text says that a window which starts after the last pixel is left out."""
    return op != "LpPool" and version >= 22


def pool_window(node: CheckedNode) -> SlidingWindow:
    lengths = spatial_shape(node)
    if "kernel_shape" not in node.signature.attribute_types:
        if 0 in lengths:
            raise node.invalid("the image is empty", house=True)
        return SlidingWindow(tuple(SlidingAxis(length, length) for length in lengths))
    ceil = node.attribute("ceil_mode") is not None and node.flag("ceil_mode")
    axes = window_of(node, per_axis(node, "kernel_shape", len(lengths), 1), ceil).axes
    if ceil and drops_late_windows(node.signature.op, node.version):
        axes = tuple(replace(a, count=a.count - (a.starts_in_padding and a.overhang > 0)) for a in axes)
    if any(axis.starts_in_padding for axis in axes):
        raise Undefined(f"{node.signature.op}: a window that starts after the last pixel may be left out")
    return SlidingWindow(axes)


def _pooled(
    node: CheckedNode,
    pool: Callable[[SlidingWindow, Array, Arithmetic], Expectation],
    with_padding: bool = False,
) -> Result:
    x, window = node.array(0), pool_window(node)
    counts_overhang = with_padding and any(axis.overhang > 0 for axis in window.axes)
    rulings = touched({HALF_ARITHMETIC: is_half(x.dtype), SUBNORMALS: True, OVERHANG: counts_overhang})
    shape = (*x.shape[:2], *window.counts)
    return window.ruled(
        Whole(shape, x.dtype, lambda read: pool(window, x, Arithmetic(x.dtype, read)), rulings)
    )


def _mean(with_padding: bool, window: SlidingWindow, x: Array, arithmetic: Arithmetic) -> Expectation:
    precision, terms, divisor = arithmetic.precision, window.sizes(), window.sizes(with_padding)
    if with_padding and not arithmetic.takes(OVERHANG):
        divisor = np.full_like(divisor, math.prod(axis.kernel for axis in window.axes))
    wide = x.astype(precision.wide)
    sizes = np.abs(np.where(np.isfinite(wide), wide, 0))
    size = window.reduced(np.add, sizes)
    is_exact = (sizes == np.rint(sizes)).all() & (size <= 2.0**precision.digits)
    error = np.where(is_exact, 0, np.maximum(terms - 1, 0) * precision.u * size)
    may_overflow = size + error > precision.largest
    # Each term may be scaled before it is added, and by an approximate reciprocal.
    error = (error + (1 + 2 * ULPS["divide"]) * precision.u * (size + error)) / divisor
    error += (size > 0) * (terms + 1) * arithmetic.underflow
    mean = window.reduced(np.add, wide) / divisor
    return around(mean, error, x.dtype, divisor > 0, may_overflow)


def _norm(p: int, window: SlidingWindow, x: Array, arithmetic: Arithmetic) -> Expectation:
    precision, of_power = arithmetic.precision, 2 * ULPS["pow"]
    wide = np.abs(x.astype(precision.wide))
    total, terms = window.reduced(np.add, wide**p), window.reduced(np.add, (wide != 0).astype(np.float64))
    slack = (terms + of_power + p) * precision.u * total + terms * arithmetic.underflow
    root = 1 / precision.wide.type(p)
    low, norm, high = (part**root for part in (np.maximum(total - slack, 0), total, total + slack))
    # The exponent 1/p is rounded too.
    roundings = of_power + np.abs(np.log(np.where(high > 0, high, 1)))
    error = np.maximum(norm - low, high - norm) + roundings * precision.u * high
    # A power that overflows even here has a finite norm, which a kernel that scales its terms finds.
    graded = ~np.isinf(total) | np.isinf(window.reduced(np.maximum, wide)) if np.isinf(total).any() else True
    return around(norm, error, x.dtype, graded, total + slack > precision.largest)


def average_pool(node: CheckedNode) -> Result:
    with_padding = node.attribute("count_include_pad") is not None and node.flag("count_include_pad")
    return _pooled(node, partial(_mean, with_padding), with_padding)


def lp_pool(node: CheckedNode) -> Result:
    if (p := node.attribute("p")) < 1:
        raise node.invalid(f"p must be 1 or more, not {p}", house=True)
    return _pooled(node, partial(_norm, p))


class _SameNumber(Expectation):
    """Either zero is the greater."""

    def _misses(self, got: Array) -> Array:
        return np.asarray(got != self.value)


def _maxima(window: SlidingWindow, x: Array, readings: Readings) -> Expectation:
    lowest = np.iinfo(x.dtype).min if is_integer(x.dtype) else -np.inf
    greatest = window.reduced(np.maximum, x.astype(np.float32) if is_half(x.dtype) else x, lowest)
    graded, greatest = ~np.isnan(greatest) & (window.sizes() > 0), greatest.astype(x.dtype)
    if SUBNORMALS in readings:
        graded &= ~is_subnormal(greatest)
    return _SameNumber(greatest, graded)


class _PlaceOfMaximum(Expectation):
    """The index of any pixel of the window that has its greatest value."""

    def __init__(self, window: SlidingWindow, x: Array, maxima: Expectation, numbers: Array) -> None:
        """`numbers` holds each pixel's index."""
        self._window, self._x, self._greatest, self._numbers = window, x, maxima.value, numbers
        first = np.zeros(maxima.value.shape, np.int64)
        for windows, indices, is_greatest in reversed(self._taps()):
            np.copyto(first[windows], indices, where=is_greatest)
        super().__init__(first, maxima.graded)

    def _taps(self) -> list[tuple[Index, Array, Array]]:
        return [
            (windows, self._numbers[pixels], self._x[pixels] == self._greatest[windows])
            for _, windows, pixels in self._window.taps()
        ]

    def _misses(self, got: Array) -> Array:
        wrong = np.asarray(got != self.value)
        for windows, indices, is_greatest in self._taps() if wrong.any() else ():
            wrong[windows] &= ~(is_greatest & (got[windows] == indices))
        return wrong


def max_pool(node: CheckedNode) -> list[Result]:
    x, window = node.array(0), pool_window(node)
    column_major = node.attribute("storage_order") is not None and node.flag("storage_order")

    def indices(readings: Readings) -> Expectation:
        kept = 0 if COLUMN_MAJOR in readings else 2 if column_major else x.ndim
        order = [*range(kept), *reversed(range(kept, x.ndim))]
        numbers = np.arange(x.size).reshape([x.shape[axis] for axis in order]).transpose(order)
        return _PlaceOfMaximum(window, x, _maxima(window, x, readings), numbers)

    shape, rulings = (*x.shape[:2], *window.counts), touched({SUBNORMALS: not is_integer(x.dtype)})
    reordered = touched({COLUMN_MAJOR: column_major and math.prod(x.shape[:2]) > 1})
    values = Whole(shape, x.dtype, partial(_maxima, window, x), rulings)
    return [
        window.ruled(values),
        window.ruled(Whole(shape, np.dtype(np.int64), indices, rulings + reordered)),
    ]


REFERENCES = [
    Reference("AveragePool", (7, 10, 11, 19, 22), average_pool),
    Reference("GlobalAveragePool", (1, 22), average_pool),
    Reference("GlobalLpPool", (2, 22), lp_pool),
    Reference("GlobalMaxPool", (1, 22), max_pool),
    Reference("LpPool", (2, 11, 18, 22), lp_pool),
    Reference("MaxPool", (8, 10, 11, 12, 22), max_pool),
]
