"""The geometry of a window that slides over an image, as in a convolution or a pool."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from .arrays import Array, Shape
from .expectation import Expectation
from .node import CheckedNode
from .result import Result
from .rulings import EMPTY_OUTPUT, Readings, Ruling, touched

NEGATIVE_PADDING = Ruling(
    "negative padding",
    refusable=True,
    ours="Where `auto_pad` or `output_shape` calls for less than no padding, the first window starts at "
    "the first pixel",
    other="Anything, since the negative amount may be split between both ends",
)
Index = tuple[Any, ...]
AUTO_PADS = ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")


@dataclass(frozen=True)
class SlidingAxis:
    """Tap t of window i lies on the pixel i * stride + t * dilation - begin."""

    length: int
    kernel: int
    stride: int = 1
    dilation: int = 1
    begin: int = 0
    end: int = 0
    count: int = 1
    """Of windows."""
    is_disputed: bool = False
    """Whether runtimes differ on `begin`."""

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def overhang(self) -> int:
        """How far the last window passes the padding."""
        return (self.count - 1) * self.stride + self.extent - (self.begin + self.length + self.end)

    @property
    def starts_in_padding(self) -> bool:
        """Whether the last window starts after the last pixel."""
        return (self.count - 1) * self.stride >= self.begin + self.length

    def filled(self, ceil: bool = False) -> SlidingAxis:
        """With as many windows as fit. With `ceil`, the last may overhang."""
        slack = self.begin + self.length + self.end - self.extent
        return replace(self, count=(slack + ceil * (self.stride - 1)) // self.stride + 1)

    def padded_to_fit(self, auto_pad: str) -> SlidingAxis:
        """So that the last window ends with the padding. Only SAME_UPPER puts an odd pixel at the end."""
        total = replace(self, begin=0, end=0).overhang
        begin = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
        return replace(self, begin=max(begin, 0), end=max(total - begin, 0), is_disputed=total < -1)

    def taps(self) -> Iterator[tuple[int, slice, slice]]:
        """Each tap that ever lies on a pixel, the windows in which it does, and those pixels."""
        for tap in range(self.kernel):
            offset = tap * self.dilation - self.begin
            first = max(0, -(offset // self.stride))
            last = min(self.count - 1, (self.length - 1 - offset) // self.stride)
            if first <= last:
                pixels = slice(first * self.stride + offset, last * self.stride + offset + 1, self.stride)
                yield tap, slice(first, last + 1), pixels

    def taps_within(self, low: int, high: int) -> Array:
        """For each window, how many of its taps lie on the pixels from `low` to `high` - 1."""
        start = np.arange(self.count) * self.stride - self.begin
        before = [np.clip(-((start - limit) // self.dilation), 0, self.kernel) for limit in (low, high)]
        return np.asarray(before[1] - before[0])


@dataclass(frozen=True)
class SlidingWindow:
    axes: tuple[SlidingAxis, ...]

    @property
    def lengths(self) -> Shape:
        return tuple(axis.length for axis in self.axes)

    @property
    def counts(self) -> Shape:
        return tuple(axis.count for axis in self.axes)

    def taps(self) -> Iterator[tuple[Shape, Index, Index]]:
        """As for one axis, with indices into the last axes of an array."""
        for parts in product(*(axis.taps() for axis in self.axes)):
            tap, windows, pixels = zip(*parts, strict=True)
            yield tap, (..., *windows), (..., *pixels)

    def reduced(self, combine: np.ufunc, images: Array, initial: float = 0) -> Array:
        """The pixels of each window, combined. Padding takes no part."""
        for place, axis in enumerate(self.axes, 2):
            if axis == SlidingAxis(axis.length, axis.length):
                images = combine.reduce(images, place, keepdims=True)
                continue
            shape = (*images.shape[:place], axis.count, *images.shape[place + 1 :])
            result, before = np.full(shape, initial, images.dtype), (slice(None),) * place
            for _, windows, pixels in axis.taps():
                part = result[(*before, windows)]
                combine(part, images[(*before, pixels)], out=part)
            images = result
        return images

    def sizes(self, with_padding: bool = False) -> Array:
        """How many pixels each window holds."""
        each = [
            axis.taps_within(-axis.begin * with_padding, axis.length + axis.end * with_padding)
            for axis in self.axes
        ]
        return np.asarray(math.prod(np.ix_(*each)))

    def ruled(self, result: Result) -> Result:
        """With the rulings that the geometry rests on."""
        is_disputed = any(axis.is_disputed for axis in self.axes)
        return _Ruled(result, touched({NEGATIVE_PADDING: is_disputed, EMPTY_OUTPUT: 0 in result.shape}))


class _Ruled(Result):
    def __init__(self, result: Result, rulings: list[Ruling]) -> None:
        self.shape, self.dtype, self._result, self._rulings = result.shape, result.dtype, result, rulings

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        expectation = self._result.expect(at, readings)
        if NEGATIVE_PADDING in readings:
            return Expectation(expectation.value, np.zeros(expectation.value.shape, bool))
        return expectation

    def rulings(self) -> list[Ruling]:
        return [*self._rulings, *self._result.rulings()]


def spatial_shape(node: CheckedNode) -> Shape:
    shape = node.required(0).shape
    if len(shape) < 3:
        raise node.invalid(f"the input must have rank 3 or more, not {len(shape)}", house=len(shape) == 2)
    return shape[2:]


def per_axis(node: CheckedNode, name: str, count: int, least: int) -> list[int]:
    """A list attribute, whose default is the least value that it allows."""
    values = [least] * count if node.attribute(name) is None else list(map(int, node.attribute(name)))
    if len(values) != count or min(values) < least:
        raise node.invalid(f"{name} must be {count} numbers of {least} or more, not {values}")
    return values


def stated_axes(node: CheckedNode, kernel: Sequence[int]) -> list[SlidingAxis]:
    """With the node's strides, dilations and explicit pads, and not yet a count of windows."""
    lengths = spatial_shape(node)
    rank = len(lengths)
    strides, dilations = (per_axis(node, name, rank, 1) for name in ("strides", "dilations"))
    pads = per_axis(node, "pads", 2 * rank, 0)
    if node.choice("auto_pad", AUTO_PADS) != "NOTSET" and "pads" in node.given:
        raise node.invalid("pads cannot be given together with auto_pad", house=not any(pads))
    if 0 in kernel:
        raise node.invalid(f"the kernel {list(kernel)} is empty", house=True)
    return list(map(SlidingAxis, lengths, kernel, strides, dilations, pads[:rank], pads[rank:]))


def window_of(node: CheckedNode, kernel: Sequence[int], ceil: bool = False) -> SlidingWindow:
    """`ceil` counts only with explicit pads: under `auto_pad`, ONNX's two formulas give the same length."""
    axes, auto_pad = stated_axes(node, kernel), node.attribute("auto_pad")
    if auto_pad.startswith("SAME"):
        axes = [replace(axis, count=-(-axis.length // axis.stride)).padded_to_fit(auto_pad) for axis in axes]
    else:
        axes = [axis.filled(ceil and auto_pad == "NOTSET") for axis in axes]
    if (least := min(axis.count for axis in axes)) < 1:
        raise node.invalid(f"the kernel {list(kernel)} does not fit into the padded input", house=least == 0)
    return SlidingWindow(tuple(axes))
