"""Operators that judge each element of the output by the matching elements of their broadcast inputs."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .arrays import Array, DType, Readable, Shape, gather, positions, strides
from .expectation import Expectation
from .node import CheckedNode
from .reference import Reference
from .result import Result
from .rulings import Readings, Ruling

Mask = Array | np.bool_ | bool
_SEARCHED = 1 << 22
"""How many elements of a larger output are looked at for the rulings that it rests on."""


@dataclass(frozen=True)
class Elements:
    """What some elements of the output are computed from."""

    node: CheckedNode
    arrays: Sequence[Array]
    """Of one shape, for each input that is not left out."""
    readings: Readings
    met: dict[Ruling, Callable[[], Mask]] = field(default_factory=dict)

    @property
    def dtype(self) -> DType:
        return self.node.output_dtype()

    @property
    def attributes(self) -> dict[str, Any]:
        named = {name: self.node.attribute(name) for name in self.node.signature.attribute_types}
        return {name: value for name, value in named.items() if value is not None}

    def through(self, formula: Callable[..., Array], dtype: DType | None = None) -> Array:
        """The formula of the arrays, converted to `dtype` if one is given, and of the attributes."""
        arrays = self.arrays if dtype is None else [array.astype(dtype) for array in self.arrays]
        value = np.asarray(formula(*arrays, **self.attributes))
        if value.shape != arrays[0].shape:
            raise TypeError(f"the formula gave the shape {value.shape} where {arrays[0].shape} is due")
        return value

    def takes(self, ruling: Ruling, where: Callable[[], Mask] = lambda: True) -> Array:
        """Where the other reading is in force. The result rests on the ruling if `where` holds anywhere."""
        self.met[ruling] = where
        return np.asarray(ruling in self.readings and where())


Rule = Callable[[Elements], Expectation]
Check = Callable[[CheckedNode], object]


def per_element(
    op: str, versions: Sequence[int], rule: Rule, check: Check = lambda node: None, domain: str = ""
) -> Reference:
    """`check` raises for a call that is invalid although its shapes broadcast."""
    return Reference(op, tuple(versions), partial(_PerElement, rule, check), domain)


def broadcast_shape(node: CheckedNode) -> Shape:
    shapes = [tuple(tensor.shape) for tensor in node.inputs if tensor is not None]
    rank = max(map(len, shapes))
    axes = [set(lengths) - {1} for lengths in zip(*((1,) * (rank - len(s)) + s for s in shapes), strict=True)]
    if any(len(lengths) > 1 for lengths in axes):
        raise node.invalid(f"the shapes {', '.join(str(list(shape)) for shape in shapes)} do not broadcast")
    return tuple(max(lengths, default=1) for lengths in axes)


class _PerElement(Result):
    def __init__(self, rule: Rule, check: Check, node: CheckedNode) -> None:
        check(node)
        self._rule, self._node = rule, node
        self.shape, self.dtype = broadcast_shape(node), node.output_dtype()

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        return self._rule(self._elements(at, readings))

    def rulings(self) -> list[Ruling]:
        size = math.prod(self.shape)
        elements = self._elements(np.arange(_SEARCHED) if size > _SEARCHED else None, frozenset())
        if size:
            self._rule(elements)
        return [ruling for ruling, where in elements.met.items() if np.any(where())]

    def _elements(self, at: Array | None, readings: Readings) -> Elements:
        node = self._node
        given = {index: tensor for index, tensor in enumerate(node.inputs) if tensor is not None}
        if at is None:
            return Elements(node, [np.broadcast_to(node.array(n), self.shape) for n in given], readings)
        _, indices = positions(self.shape, at)
        return Elements(node, [gather(t, _flat_positions(t, indices, at)) for t in given.values()], readings)


def _flat_positions(tensor: Readable, indices: list[Array], at: Array) -> Array:
    """Where the output's elements at `indices` lie in an input that is broadcast to it."""
    axes = zip(reversed(tensor.shape), reversed(strides(tensor.shape)), reversed(indices), strict=False)
    return sum((index * stride for length, stride, index in axes if length > 1), np.zeros_like(at))
