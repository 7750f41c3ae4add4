"""How an input's elements lie in memory, and which such layouts a target says that it takes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np

Shape = tuple[int, ...]
_PACKED = (ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.float4_e2m1fn, ml_dtypes.int2, ml_dtypes.uint2)


@dataclass(frozen=True)
class Layout:
    """A view of a larger dense tensor. It holds no lengths, so it stays with a case that is cut down."""

    input: int
    order: tuple[int, ...]
    """The axes, from the outermost in memory to the innermost."""
    steps: tuple[int, ...]
    """For each axis, as in a slice. 0 broadcasts."""
    gaps: tuple[int, ...]
    """For each axis, how much longer it is in the larger tensor."""

    @classmethod
    def row_major(cls, position: int, rank: int) -> Layout:
        return cls(position, tuple(range(rank)), (1,) * rank, (0,) * rank)

    def strides(self, shape: Shape) -> tuple[int, ...]:
        """In elements."""
        strides, pitch = [0] * len(shape), 1
        for axis in reversed(self.order):
            strides[axis] = pitch * self.steps[axis]
            pitch *= (shape[axis] * abs(self.steps[axis]) or 1) + self.gaps[axis]
        return tuple(strides)

    def moves(self, shape: Shape) -> bool:
        """Whether some element lies elsewhere than in a row-major tensor."""
        plain = Layout.row_major(self.input, len(shape)).strides(shape)
        triples = zip(shape, self.strides(shape), plain, strict=True)
        return 0 not in shape and any(length > 1 and own != usual for length, own, usual in triples)

    def without_axis(self, axis: int) -> Layout:
        order = tuple(other - (other > axis) for other in self.order if other != axis)
        steps, gaps = ((*each[:axis], *each[axis + 1 :]) for each in (self.steps, self.gaps))
        return Layout(self.input, order, steps, gaps)


@dataclass(frozen=True)
class LayoutClaim:
    """What a target takes of one version of an operator, besides row-major tensors."""

    version: int
    inputs: frozenset[str]
    """The names of those that may have any strides."""
    channels_last_out: bool = False
    workspace: bool = False
    dtypes: Mapping[str, frozenset[np.dtype[Any]]] = field(default_factory=dict)
    """It holds only for these, by type variable."""


LayoutClaims = tuple[LayoutClaim, ...]
"""Those for one operator. No two hold for the same case."""


def has_strides(dtype: np.dtype[Any]) -> bool:
    """Strings do not, nor types of which several elements share a byte."""
    return not dtype.hasobject and dtype.type not in _PACKED


def has_channels_to_move(shape: Shape) -> bool:
    """Whether channels-last differs from row-major."""
    return len(shape) > 2 and min(shape[0] + 1, shape[1], math.prod(shape[2:])) > 1
