"""A valid Pad as the fewest axes, which is how `cuda/pad_plan.cuh` reads it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from kernelproof.devices.tensor import reach

from ..launch import IndexType
from .base import Shape

MAX_RANK = 32


@dataclass(frozen=True)
class PaddedAxis:
    """`kept` input elements, `stride` apart, with padding on either side."""

    before: int
    kept: int
    after: int
    stride: int

    @property
    def size(self) -> int:
        return self.before + self.kept + self.after

    def continues(self, inner: "PaddedAxis") -> bool:
        """Whether a step along this axis follows straight on from the end of an unpadded `inner`."""
        return inner.size == inner.kept and self.stride == inner.kept * inner.stride

    def merged(self, inner: "PaddedAxis") -> "PaddedAxis":
        return PaddedAxis(
            self.before * inner.kept, self.kept * inner.kept, self.after * inner.kept, inner.stride
        )

    def fields(self, mode: str, index: IndexType) -> list[int]:
        """A `PadAxis`."""
        period, shift, limit = 0, -self.before, self.kept - 1
        if mode in ("reflect", "wrap") and 1 < self.kept < self.size:
            period = self.kept if mode == "wrap" else 2 * self.kept - 2
            # A wrapped phase is mirrored from so far away that it is always the lesser of the two.
            shift, limit = shift % period, 2 * period if mode == "wrap" else period
        return [*index.divisor(self.size), *index.divisor(period), shift, limit, self.stride]


@dataclass(frozen=True)
class PaddedView:
    mode: str
    origin: int
    """The offset of the first element that survives cropping."""
    axes: Sequence[PaddedAxis]
    """Innermost in the output first."""
    low: int
    high: int
    """The input's memory is the offsets from `low` up to this."""

    @classmethod
    def of(cls, data: Shape, strides: Shape, widths: Sequence[tuple[int, int]], mode: str) -> "PaddedView":
        """The axes are given in the order that the output has in memory."""
        origin, (before, span) = 0, reach(data, strides)
        axes: list[PaddedAxis] = []
        for length, stride, (begin, end) in reversed(list(zip(data, strides, widths, strict=True))):
            axis = PaddedAxis(max(begin, 0), length + min(begin, 0) + min(end, 0), max(end, 0), stride)
            if axis.kept <= 0:
                count = math.prod(length + sum(width) for length, width in zip(data, widths, strict=True))
                return cls(mode, 0, [PaddedAxis(0, 0, count, 1)], 0, 0)
            origin += max(-begin, 0) * stride
            # Reflect and edge move whole rows of the inner axis, which one merged axis could not express.
            may_merge = mode in ("constant", "wrap") or axis.size == axis.kept
            if axes and axis.continues(axes[-1]) and may_merge:
                axes[-1] = axis.merged(axes[-1])
            elif axis.size > 1:
                axes.append(axis)
        return cls(mode, origin, axes or [PaddedAxis(0, 1, 0, 1)], -before, span - before)

    @property
    def count(self) -> int:
        return math.prod(axis.size for axis in self.axes)

    @property
    def repeats(self) -> int:
        """How often the output's pattern comes round along its outermost axis."""
        outer = self.axes[-1]
        return outer.size if outer.size == outer.kept else 1

    @property
    def largest_index(self) -> int:
        phases = [axis.size + 2 * axis.kept for axis in self.axes] if self.mode != "constant" else []
        return max(self.count, self.high - 2 * self.low, *phases)

    def struct(self, tiles: int, index: IndexType, first: int = 0) -> NDArray[Any]:
        """A `PadPlan`, with axis number `first` moved to the front."""
        axes = list(self.axes)
        axes.insert(0, axes.pop(first))
        fields = [field for axis in axes for field in axis.fields(self.mode, index)]
        unused = [0] * (len(fields) // len(axes) * (MAX_RANK - len(axes)))
        head = [tiles, self.count, self.origin, self.mode == "constant", len(axes), self.low, self.high]
        filled = -(1 << index.bits - 1) - self.low
        return index.struct([*head, filled, *fields, *unused])
