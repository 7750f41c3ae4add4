"""Operators that apply one formula to each element of their broadcast inputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .arrays import Array, DType, Readable, Shape, gather, is_float, is_half, is_integer, positions, strides
from .expectation import AnyNaN, AnyOf, Either, Expectation
from .interval import around
from .node import CheckedNode
from .precision import is_subnormal, precision_of, spacing, working_precision
from .reference import Reference
from .result import Result, copied, has_half_nan
from .rulings import HALF_ARITHMETIC, INTEGER_OVERFLOW, NAN_PAYLOAD, SUBNORMALS, Readings, Ruling, touched

CORRECTLY_ROUNDED = 0.5


@dataclass(frozen=True)
class _Formula:
    value: Callable[..., Array]
    ulps: float | None
    error: Callable[..., Array] | None

    @property
    def computes(self) -> bool:
        return self.ulps is not None or self.error is not None

    @property
    def rounds_once(self) -> bool:
        return self.ulps == CORRECTLY_ROUNDED and self.error is None


def elementwise(
    op: str,
    versions: Sequence[int],
    formula: Callable[..., Array],
    *,
    ulps: float | None = None,
    error: Callable[..., Array] | None = None,
    domain: str = "",
) -> Reference:
    """`formula` takes the inputs, and the attributes by name. Bits must match unless a bound is given.

    `ulps` bounds the error in units in the last place of the result. `error` takes what `formula` does, and
    gives an absolute bound in units of one rounding. They add up. `CORRECTLY_ROUNDED` is for a formula
    that rounds once, and asks for the bits that it gives in the working type.
    """
    return Reference(op, tuple(versions), partial(_Elementwise, _Formula(formula, ulps, error)), domain)


def _broadcast_shape(node: CheckedNode, shapes: list[Shape]) -> Shape:
    rank = max(map(len, shapes))
    axes = [set(lengths) - {1} for lengths in zip(*((1,) * (rank - len(s)) + s for s in shapes), strict=True)]
    if any(len(lengths) > 1 for lengths in axes):
        raise node.invalid(f"the shapes {', '.join(str(list(shape)) for shape in shapes)} do not broadcast")
    return tuple(max(lengths, default=1) for lengths in axes)


class _Elementwise(Result):
    def __init__(self, formula: _Formula, node: CheckedNode) -> None:
        self._formula, self._node = formula, node
        self._inputs = [node.required(index) for index in range(len(node.inputs))]
        self.shape = _broadcast_shape(node, [tuple(tensor.shape) for tensor in self._inputs])
        self.dtype = node.output_dtype()
        named = {name: node.attribute(name) for name in node.signature.attribute_types}
        self._attributes = {name: value for name, value in named.items() if value is not None}

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        arrays = self._operands(at)
        if self._formula.computes and is_float(self.dtype):
            return self._computed(arrays, readings)
        value = self._evaluate(arrays)
        if value.dtype != self.dtype:
            raise TypeError(f"the formula gave {value.dtype} where {self.dtype} is due")
        return copied(value, readings, ~self._overflows(arrays) if INTEGER_OVERFLOW in readings else None)

    def rulings(self) -> list[Ruling]:
        arrays = self._operands(None)
        if not self._formula.computes:
            return touched({NAN_PAYLOAD: has_half_nan(self._evaluate(arrays))})
        if is_float(self.dtype):
            in_steps = is_half(self.dtype) and not self._formula.rounds_once
            return touched({SUBNORMALS: self._meets_subnormals(arrays).any(), HALF_ARITHMETIC: in_steps})
        return touched({INTEGER_OVERFLOW: is_integer(self.dtype) and self._overflows(arrays).any()})

    def _operands(self, at: Array | None) -> list[Array]:
        if at is None:
            return [
                np.broadcast_to(self._node.array(index), self.shape) for index in range(len(self._inputs))
            ]
        _, indices = positions(self.shape, at)
        return [gather(tensor, _flat_positions(tensor, indices, at)) for tensor in self._inputs]

    def _evaluate(self, arrays: Sequence[Array]) -> Array:
        value = np.asarray(self._formula.value(*arrays, **self._attributes))
        if value.shape != arrays[0].shape:
            raise TypeError(f"the formula gave the shape {value.shape} where {arrays[0].shape} is due")
        return value

    def _widened(self, arrays: Sequence[Array]) -> list[Array]:
        return [array.astype(working_precision(self.dtype).wide) for array in arrays]

    def _computed(self, arrays: Sequence[Array], readings: Readings) -> Expectation:
        working = self.dtype if HALF_ARITHMETIC in readings else np.promote_types(self.dtype, np.float32)
        if self._formula.rounds_once:
            kept: Expectation = AnyNaN(self._evaluate([a.astype(working) for a in arrays]).astype(self.dtype))
        else:
            kept = self._bounded(arrays, working)
        if SUBNORMALS not in readings:
            return kept
        flushed = [np.where(is_subnormal(array), array * array.dtype.type(0), array) for array in arrays]
        either_input = AnyOf([self._bounded(given, working, flushes=True) for given in (arrays, flushed)])
        return Either(self._meets_subnormals(arrays), either_input, kept)

    def _bounded(self, arrays: Sequence[Array], working: DType, flushes: bool = False) -> Expectation:
        formula, precision, wide = self._formula, precision_of(working), self._widened(arrays)
        exact = self._evaluate(wide)
        error = (formula.ulps or 0) * spacing(exact, working)
        if formula.error is not None:
            error += precision.u * formula.error(*wide, **self._attributes) + precision.smallest_subnormal
        if flushes:
            error = np.where(abs(exact) < precision_of(self.dtype).smallest_normal, error + abs(exact), error)
        return around(exact, error, self.dtype)

    def _meets_subnormals(self, arrays: Sequence[Array]) -> Array:
        result = self._evaluate(self._widened(arrays)).astype(self.dtype)
        return np.asarray(np.any([is_subnormal(array) for array in (*arrays, result)], axis=0))

    def _overflows(self, arrays: Sequence[Array]) -> Array:
        exact, limits = (
            self._evaluate([array.astype(np.longdouble) for array in arrays]),
            np.iinfo(self.dtype),
        )
        return np.asarray((exact < limits.min) | (exact > np.longdouble(limits.max)))


def _flat_positions(tensor: Readable, indices: list[Array], at: Array) -> Array:
    """Where the output's elements at `indices` lie in an input that is broadcast to it."""
    axes = zip(reversed(tensor.shape), reversed(strides(tensor.shape)), reversed(indices), strict=False)
    return sum((index * stride for length, stride, index in axes if length > 1), np.zeros_like(at))
