"""The length of each axis of the output, and where its pixels lie in the input."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ....arrays import Array
from ....errors import Undefined
from ....node import CheckedNode
from ....precision import Precision, is_power_of_two
from ..rounding import never_round

Coordinates = Sequence[tuple[Array, Array]]
"""For each axis, where the output's pixels lie, and how far off a kernel may be."""
CROP = "tf_crop_and_resize"
_EVERYWHERE = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel", CROP)
_OF_SOME_VERSIONS = {"tf_half_pixel_for_nn": (11,), "half_pixel_symmetric": (19,)}
_HALF = Fraction(1, 2)
_ROUNDINGS = 12
"""The scale, a division (5), a product, an index, and the sums. The symmetric offset has the most."""


def transformations(version: int) -> list[str]:
    return [*_EVERYWHERE, *(name for name, own in _OF_SOME_VERSIONS.items() if version in own)]


@dataclass(frozen=True)
class Line:
    """Output pixel i lies at `offset + step * i`, and a kernel's terms are at most `size + growth * i`."""

    offset: Fraction
    step: Fraction
    size: Fraction = Fraction(0)
    growth: Fraction = Fraction(0)
    divisor: Fraction = Fraction(1)
    """What a kernel divides by, or 0 if that is not all that makes it round."""

    def at(self, index: Array, precision: Precision) -> tuple[Array, Array]:
        """The coordinates, and how far a kernel's may be from them."""
        wide = np.promote_types(precision.wide, np.float64).type
        offset, step = (wide(one.numerator) / wide(one.denominator) for one in (self.offset, self.step))
        size = float(self.size) + float(self.growth) * index
        terms = map(float, (self.offset, self.step / 2, self.size, self.growth, _HALF))
        is_dyadic = all(one.denominator.bit_count() == 1 for one in (self.offset, self.step, self.divisor))
        may_be_exact = is_dyadic and is_power_of_two(float(self.divisor))
        is_exact = may_be_exact and never_round(terms, 2 * size + 1, precision)
        return offset + step * index, np.where(is_exact, 0, _ROUNDINGS * precision.u * size)


@dataclass(frozen=True)
class ResizedAxis:
    length: int
    resized: int
    scale: Fraction = Fraction(1)
    transformation: str = "asymmetric"
    start: Fraction = Fraction(0)
    end: Fraction = Fraction(1)

    @property
    def line(self) -> Line:
        """No kernel rounds a coordinate that is the pixel's own index."""
        line = self._line()
        return Line(line.offset, line.step) if line.offset == 0 and line.step == 1 else line

    @property
    def is_kept(self) -> bool:
        """Whether each pixel stays where it is."""
        return self.length == self.resized and self.scale >= 1 and self.line == Line(Fraction(0), Fraction(1))

    def _line(self) -> Line:
        name, zero, last = self.transformation, Fraction(0), self.length - 1
        if name in ("align_corners", CROP):
            start, end, steps = self.start * last, self.end * last, Fraction(self.resized - 1)
            if steps:
                return Line(start, (end - start) / steps, abs(start), (abs(start) + abs(end)) / steps, steps)
            return Line((start + end) / 2, zero, abs(start) + abs(end)) if name == CROP else Line(zero, zero)
        if name == "pytorch_half_pixel" and self.resized == 1:
            return Line(zero, zero)
        step = 1 / self.scale
        if name == "asymmetric":
            return Line(zero, step, zero, step, self.scale)
        if name == "tf_half_pixel_for_nn":
            return Line(step / 2, step, step / 2, step, self.scale)
        adjustment = self.resized / (self.scale * self.length)
        if name == "half_pixel_symmetric" and (adjustment != 1 or not is_power_of_two(float(step))):
            offset = self.length * _HALF * (1 - adjustment)
            return Line(offset + step / 2 - _HALF, step, self.length + step / 2 + _HALF, step, zero)
        return Line(step / 2 - _HALF, step, step / 2 + _HALF, step, self.scale)


def resized_axes(node: CheckedNode) -> list[ResizedAxis]:
    """One for each axis of the input."""
    shape, listed = node.required(0).shape, node.attribute("axes")
    name = node.choice(
        "coordinate_transformation_mode", transformations(node.version), list(_OF_SOME_VERSIONS)
    )
    axes = list(range(len(shape))) if listed is None else [node.axis(axis, len(shape)) for axis in listed]
    scales, sizes = (_numbers(node, position, len(axes)) for position in (2, 3))
    if bool(scales) == bool(sizes):
        raise node.invalid("exactly one of scales and sizes must be given", house=not axes)
    if not all(0 < scale < math.inf for scale in scales) or min(sizes, default=0) < 0:
        raise node.invalid("scales must be positive and finite, and sizes cannot be negative")
    roi = _numbers(node, 1, 2 * len(axes)) if name == CROP else [0.0] * len(axes) + [1.0] * len(axes)
    if not roi:
        raise node.invalid(f"{CROP} needs a roi", house=True)
    if len(set(axes)) < len(axes) or not all(abs(end) < 2**30 for end in roi):
        raise Undefined("Resize: an axis is repeated, or the roi is enormous or not a number")
    lengths, starts, ends = [shape[axis] for axis in axes], roi[: len(axes)], roi[len(axes) :]
    policy = "stretch"
    if node.version >= 18:
        policy = node.choice("keep_aspect_ratio_policy", ("stretch", "not_larger", "not_smaller"))
    if scales:
        ratios = list(map(Fraction, scales))
        resized = list(map(_scaled_length, lengths, scales, starts, ends))
    elif any(
        not length and (size or policy != "stretch") for length, size in zip(lengths, sizes, strict=True)
    ):
        raise node.invalid("an empty axis cannot be given a size", house=True)
    else:
        ratios, resized = _fitted(lengths, list(map(int, sizes)), policy)
    every = [ResizedAxis(length, length) for length in shape]
    for axis, size, ratio, start, end in zip(axes, resized, ratios, starts, ends, strict=True):
        every[axis] = ResizedAxis(shape[axis], size, ratio, name, Fraction(start), Fraction(end))
    return every


def _numbers(node: CheckedNode, position: int, count: int) -> Sequence[float]:
    """An empty tensor stands for an absent one, as version 11 requires and exporters still write."""
    numbers = [] if node.optional(position) is None else node.vector(position)
    if len(numbers) not in (0, count):
        raise node.invalid(f"{node.signature.inputs[position].name} must have {count} elements")
    return numbers


def _scaled_length(length: int, scale: float, start: float, end: float) -> int:
    exact = length * (Fraction(end) - Fraction(start)) * Fraction(scale)
    rounded = np.float32(length) * (np.float32(end) - np.float32(start)) * np.float32(scale)
    if exact.denominator > 1 and np.floor(rounded) != math.floor(exact):
        raise Undefined("Resize: the output's length depends on whether its product is rounded")
    return math.floor(exact)


def _fitted(lengths: list[int], sizes: list[int], policy: str) -> tuple[list[Fraction], list[int]]:
    """The scales and the output's lengths."""
    ratios = [Fraction(size, length or 1) for size, length in zip(sizes, lengths, strict=True)]
    if policy == "stretch":
        return ratios, sizes
    scale = min(ratios) if policy == "not_larger" else max(ratios)
    return [scale] * len(sizes), [math.floor(scale * length + _HALF) for length in lengths]
