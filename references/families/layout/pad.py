"""Pad: crop each axis by its negative pads, then extend what is left."""

from __future__ import annotations

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np

from ...arrays import Array, Readable, gather, positions, read, strides
from ...expectation import Expectation
from ...node import CheckedNode
from ...result import Result
from ...rulings import E8M0_FILL, EMPTY_OUTPUT, RANK_ZERO, WIDE_REFLECT, Readings, Ruling, touched


@dataclass(frozen=True)
class Axis:
    length: int
    begin: int
    end: int

    @property
    def padded(self) -> int:
        return self.begin + self.length + self.end

    @property
    def kept(self) -> int:
        return self.length + min(self.begin, 0) + min(self.end, 0)

    def source(self, index: Array, mode: str, crop_first: bool) -> Array:
        """The input index that each output index copies. For `constant` it may lie outside the axis."""
        if mode == "constant":
            # Beyond these limits all is fill anyway, and the subtraction could overflow.
            return index - min(max(self.begin, -self.length), self.padded)
        first, count = (max(-self.begin, 0), self.kept) if crop_first else (0, self.length)
        offset = index - self.begin - first
        if mode == "edge":
            offset = offset.clip(0, count - 1)
        elif mode == "wrap":
            offset %= count
        else:
            period = max(2 * (count - 1), 1)
            offset = np.minimum(offset % period, -offset % period)
        return np.asarray(first + offset)


class PadResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self.data = node.required(0)
        self.dtype = self.data.dtype
        modes = ["constant", "reflect", "edge", "wrap"]
        self.mode = node.choice("mode", modes if node.version >= 19 else modes[:3], modes)
        self.axes = _axes(node, self.data)
        self.fill = _given_fill(node, self.data)
        self.shape = tuple(axis.padded for axis in self.axes)
        if self.mode != "constant" and all(length > 0 for length in self.shape):
            for number, axis in enumerate(self.axes):
                if axis.kept <= 0:
                    raise node.invalid(f"mode {self.mode} has nothing left to sample on axis {number}")

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        shape, indices = positions(self.shape, at)
        flat, inside = np.zeros(shape, np.int64), np.ones(shape, bool)
        for axis, index, stride in zip(self.axes, indices, strides(self.data.shape), strict=True):
            source = axis.source(index, self.mode, crop_first=WIDE_REFLECT not in readings)
            flat += source * stride
            inside &= (source >= 0) & (source < axis.length)
        value = np.broadcast_to(self._fill(readings), shape).copy()
        if inside.any():
            value[inside] = gather(self.data, flat[inside])
        return Expectation(value)

    def rulings(self) -> list[Ruling]:
        if 0 in self.shape:
            return [EMPTY_OUTPUT]
        wide = any(max(axis.begin, axis.end) >= axis.kept for axis in self.axes)
        default_fill = self.mode == "constant" and self.fill is None
        return touched(
            {
                RANK_ZERO: not self.axes,
                WIDE_REFLECT: self.mode == "reflect" and wide,
                E8M0_FILL: default_fill and self.dtype == ml_dtypes.float8_e8m0fnu,
            }
        )

    def _fill(self, readings: Readings) -> Array:
        if self.fill is not None:
            return self.fill.reshape(())
        if self.dtype == object:
            return np.array("", object)
        if E8M0_FILL in readings:
            return np.array(np.nan, self.dtype)  # what a cast of 0 gives
        return np.zeros((), self.dtype)


def _axes(node: CheckedNode, data: Readable) -> list[Axis]:
    if node.version < 11:
        pads = [int(pad) for pad in node.attribute("paddings" if node.version == 1 else "pads")]
    else:
        pads = node.vector(1)
    rank, named = len(data.shape), node.optional(3)
    numbers = list(range(rank)) if named is None else node.vector(3)
    if len(pads) != 2 * len(numbers):
        raise node.invalid(f"pads must have {2 * len(numbers)} elements, not {len(pads)}")
    if not all(-rank <= number < rank for number in numbers):
        raise node.invalid(f"axes {numbers} must lie in [{-rank}, {rank - 1}]")
    widths = {number % rank: (pads[i], pads[i + len(numbers)]) for i, number in enumerate(numbers)}
    if len(widths) < len(numbers):
        raise node.invalid(f"axes {numbers} name an axis twice", house=True)
    return [Axis(int(length), *widths.get(number, (0, 0))) for number, length in enumerate(data.shape)]


def _given_fill(node: CheckedNode, data: Readable) -> Array | None:
    if node.version < 11:
        return np.array(node.attribute("value"), np.float32).astype(data.dtype)
    fill = node.optional(2)
    if fill is None:
        return None
    # Exporters often write this scalar with shape [1].
    if math.prod(fill.shape) != 1:
        unused = node.attribute("mode") != "constant"
        raise node.invalid(f"constant_value must be a scalar, not of shape {list(fill.shape)}", house=unused)
    return read(fill)
