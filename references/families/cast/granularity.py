"""Which scale and zero point go with each element: those of its tensor, its slice or its block."""

from __future__ import annotations

import numpy as np

from ...arrays import Array, Shape, gather, positions, strides
from ...node import CheckedNode
from ...rulings import Ruling, touched
from .formats import elements, real_values

ONE_ELEMENT_SCALE = Ruling(
    "scale of one element",
    refusable=True,
    has_other_reading=False,
    ours="A scale or zero point of shape `[1]` serves the whole tensor, whatever the axis",
)
_SINGLE = ((), (1,))


class Granularity:
    def __init__(self, node: CheckedNode) -> None:
        self._x, self._scale, self._zero = node.required(0), node.required(1), node.optional(2)
        self.shape, scale = tuple(self._x.shape), tuple(self._scale.shape)
        zero = scale if self._zero is None else tuple(self._zero.shape)
        self._block, self._axis = node.attribute("block_size") or 0, 0
        self._per_tensor = scale in _SINGLE and not self._block
        if self._block < 0:
            raise node.invalid(f"block_size must not be negative, not {self._block}")
        if zero != scale and not (self._per_tensor and zero in _SINGLE):
            raise node.invalid(f"the zero point must have the scale's shape {list(scale)}, not {list(zero)}")
        self.rulings = touched({ONE_ELEMENT_SCALE: self._per_tensor and (1,) in (scale, zero)})
        if self._per_tensor:
            return
        if node.version < 13:
            raise node.invalid("the scale must be a scalar", house=len(scale) == 1)
        self._axis = node.axis(node.attribute("axis"), len(self.shape))
        if scale != (due := self._scale_shape()):
            # Some read a block size as unused where the scale is a scalar or a vector.
            unused = self._block > 0 and scale in (*_SINGLE, (self.shape[self._axis],))
            raise node.invalid(f"the scale must have the shape {list(due)}, not {list(scale)}", house=unused)

    def _scale_shape(self) -> Shape:
        if not self._block:
            return (self.shape[self._axis],)
        return tuple(-(-n // self._block) if axis == self._axis else n for axis, n in enumerate(self.shape))

    def operands(self, at: Array | None) -> tuple[Array, Array, Array]:
        """x, and scales and zero points that broadcast to it, in float64."""
        places = self._places(at)
        zero = np.zeros(()) if self._zero is None else real_values(gather(self._zero, places))
        return real_values(elements(self._x, at)), real_values(gather(self._scale, places)), zero

    def _places(self, at: Array | None) -> Array:
        if self._per_tensor:
            return np.zeros((), np.int64)
        _, indices = positions(self.shape, at)
        if not self._block:
            return indices[self._axis]
        indices[self._axis] = indices[self._axis] // self._block
        steps = strides(tuple(self._scale.shape))
        return np.asarray(sum(index * step for index, step in zip(indices, steps, strict=True)))
