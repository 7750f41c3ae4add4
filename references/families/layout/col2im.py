"""Col2Im: each pixel is the sum of the elements of all blocks that cover it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...accumulation import float_sum, wrapped
from ...arrays import Array, is_half, is_integer, positions
from ...errors import Undefined
from ...expectation import Expectation
from ...inexact import Arithmetic
from ...node import CheckedNode
from ...result import Result
from ...rulings import HALF_ARITHMETIC, INTEGER_OVERFLOW, SUBNORMALS, Readings, Ruling, touched
from .moved import ZERO_STRING, zero


@dataclass(frozen=True)
class BlockAxis:
    image: int
    block: int
    stride: int
    dilation: int
    begin: int
    end: int

    @property
    def count(self) -> int:
        """Of the places that a block takes along it."""
        reach = self.dilation * (self.block - 1) + 1
        return (self.begin + self.image + self.end - reach) // self.stride + 1

    @property
    def overlaps(self) -> bool:
        common = math.gcd(self.stride, self.dilation)
        return self.stride // common < self.block and self.dilation // common < self.count

    def covering(self, pixel: Array) -> list[Array]:
        """Along a new last axis: offsets in a block, the blocks' places, and which pairs hit the pixel."""
        offset = np.arange(self.block)
        place, rest = np.divmod(pixel[..., None] + self.begin - offset * self.dilation, self.stride)
        hits = (rest == 0) & (place >= 0) & (place < self.count)
        first = np.argsort(~hits, kind="stable")[..., : max(1, hits.sum(-1).max())]
        return [first, *(np.take_along_axis(array, first, -1) for array in (place, hits))]


class Col2ImResult(Result):
    def __init__(self, node: CheckedNode) -> None:
        self._data, self._axes = node.array(0), _axes(node)
        block, count = math.prod(a.block for a in self._axes), math.prod(a.count for a in self._axes)
        given, self.dtype = self._data.shape, self._data.dtype
        if len(given) != 3 or given[1] % block or given[2] != count:
            raise node.invalid(f"the input must have the shape [N, C * {block}, {count}], not {list(given)}")
        self.shape = (given[0], given[1] // block, *(axis.image for axis in self._axes))
        self._adds = self.dtype not in (bool, object)
        if not self._adds and any(axis.overlaps for axis in self._axes):
            raise Undefined("Col2Im: bools and strings have no sum where blocks overlap")

    def expect(self, at: Array | None, readings: Readings) -> Expectation:
        terms = self._terms(at)
        if not self._adds:
            return Expectation(terms[..., 0])
        if is_integer(self.dtype):
            return wrapped(terms, _along_last, np.add, readings)
        precision = Arithmetic(self.dtype, readings).precision
        return float_sum(terms, _along_last, precision, readings)

    def rulings(self) -> list[Ruling]:
        return touched(
            {
                ZERO_STRING: self.dtype == object,
                INTEGER_OVERFLOW: is_integer(self.dtype),
                SUBNORMALS: self._adds and not is_integer(self.dtype),
                HALF_ARITHMETIC: is_half(self.dtype),
            }
        )

    def _terms(self, at: Array | None) -> Array:
        """Those of each pixel, along a last axis that is filled up with zeros."""
        batch, channel, *pixels = positions(self.shape, at)[1]
        row, column, hits = channel[..., None], np.zeros(1, np.int64), np.ones(1, bool)
        for axis, pixel in zip(self._axes, pixels, strict=True):
            offset, place, hit = axis.covering(pixel)
            row = _pairs(np.add, row * axis.block, offset)
            column = _pairs(np.add, column * axis.count, place)
            hits = _pairs(np.logical_and, hits, hit)
        return np.where(hits, self._data[batch[..., None], row, column * hits], zero(self.dtype))


def _axes(node: CheckedNode) -> list[BlockAxis]:
    image, block = node.vector(1), node.vector(2)
    rank = len(image)
    if rank < 2 or len(block) != rank or min(block) < 1 or min(image) < 0:
        raise node.invalid(f"the image {image} and the block {block} need the same 2 or more lengths")

    def listed(name: str, count: int, least: int) -> list[int]:
        values: list[int] = node.given.get(name, [least] * count)
        if len(values) != count or min(values) < least:
            raise node.invalid(f"{name} must be {count} numbers from {least} up, not {values}")
        return values

    pads = listed("pads", 2 * rank, 0)
    steps = listed("strides", rank, 1), listed("dilations", rank, 1)
    axes = list(map(BlockAxis, image, block, *steps, pads[:rank], pads[rank:]))
    if any(axis.count < 1 for axis in axes):
        raise node.invalid(f"the dilated block {block} does not fit in the padded image {image}", house=True)
    return axes


def _pairs(combine: np.ufunc, first: Array, second: Array) -> Array:
    """Of each element along the last axis of one with each of the other."""
    table: Array = combine(first[..., :, None], second[..., None, :])
    return table.reshape(*table.shape[:-2], -1)


def _along_last(combine: np.ufunc, terms: Array) -> Array:
    return np.asarray(combine.reduce(terms, -1))
