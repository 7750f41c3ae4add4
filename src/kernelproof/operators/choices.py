"""The few kinds of draw that strategies are written in. Each shrinks toward its first or least option."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

T = TypeVar("T")

EDGES = (7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 511, 512, 513, 1023, 1024,
         1025, 2047, 2048, 2049, 4095, 4096, 4097, 8191, 8193, 16383, 16385, 32769, 65535, 65537)  # fmt: skip
"""Lengths on either side of a vector, a warp, a block, a tile and 16-bit arithmetic."""
_ROOMS = ((48, 6), (400, 7), (3000, 6), (12_000, 1))
_ROOMS_FOR_CHEAP_ELEMENTS = ((48, 10), (400, 12), (3000, 12), (12_000, 5), (70_000, 1))


@cache
def _edges_within(most: int) -> tuple[int, ...]:
    return tuple(edge for edge in EDGES if edge <= most)


class Choices:
    def __init__(self, below: Callable[[int], int], plain: bool = False) -> None:
        self._below = below
        self.plain = plain
        """Draw nothing empty, tiny or special: the case is the only one that its cell is sure to get."""
        self.most_room = sys.maxsize

    def plainly(self) -> "Choices":
        return Choices(self._below, plain=True)

    def between(self, least: int, most: int) -> int:
        count = most - least + 1
        if count > 100:
            # Over a wide range Hypothesis favours small numbers, so draw two digits at a time.
            return least + (100 * self.between(0, (count - 1) // 100) + self._below(100)) % count
        return least + self._below(count) if count > 1 else least

    def pick(self, options: Sequence[T]) -> T:
        return options[self.between(0, len(options) - 1)]

    def weighted(self, *options: tuple[T, int]) -> T:
        ticket = self.between(0, sum(weight for _, weight in options) - 1)
        for option, weight in options:
            ticket -= weight
            if ticket < 0:
                return option
        raise AssertionError("no option has any weight")

    def one_in(self, count: int) -> bool:
        return self.between(1, count) == count

    def rarely(self, count: int) -> bool:
        """`one_in`, for what a plain case must not have."""
        return not self.plain and self.one_in(count)

    def rng(self) -> np.random.Generator:
        """For filling tensors: drawing each element through Hypothesis would take ten times as long."""
        return np.random.default_rng(self.between(0, 9999))

    def room(self, cheap: bool = True) -> int:
        """A limit on the number of elements."""
        rooms = _ROOMS_FOR_CHEAP_ELEMENTS if cheap else _ROOMS
        return min(400 if self.plain else self.weighted(*rooms), self.most_room)

    def length(self, most: int) -> int:
        """From 1 to `most`."""
        if self.plain:
            return self.between(min(2, most), min(9, most))
        kind = self.weighted(("small", 5), ("medium", 2), ("edge", 2), ("any", 1))
        if kind == "edge" and (edges := _edges_within(most)):
            return self.pick(edges)
        return self.between(1, min(most, {"small": 4, "medium": 20}.get(kind, most)))

    def rank(self, least: int = 0, most: int = 6) -> int:
        if self.plain:
            return self.between(2, 3)
        weights = (1, 6, 7, 5, 4, 2, 2)
        return self.weighted(*((rank, weights[rank]) for rank in range(least, most + 1)))

    def shape(self, rank: int, room: int, empty_one_in: int = 25) -> tuple[int, ...]:
        """Any one axis may take most of the room; the innermost does so most often."""
        if rank == 0:
            return ()
        first = rank - 1 - (self.between(0, rank - 1) if self.one_in(3) else 0)
        shape = [1] * rank
        for step in range(rank):
            axis = (first - step) % rank
            shape[axis] = self.length(max(1, room >> (rank - 1 - step)))
            room //= shape[axis]
        if empty_one_in and self.rarely(empty_one_in):
            shape[self.between(0, rank - 1)] = 0
        return tuple(shape)

    def usual_shape(self, least_rank: int = 0) -> tuple[int, ...]:
        """Of any rank and room, and now and then bulky."""
        if self.rarely(50):
            return self.bulky_shape(self.rank(1, 4))
        return self.shape(self.rank(least_rank), self.room())

    def spelled(self, axis: int, rank: int) -> int:
        """The axis, counted from either end."""
        return axis - rank if self.one_in(2) else axis

    def shuffled(self, items: Sequence[T]) -> list[T]:
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in items]

    def bulky_shape(self, rank: int) -> tuple[int, ...]:
        """More elements than a 16-bit index can count. `shape` seldom fills its room."""
        shape = list(self.shape(rank, 300, empty_one_in=0))
        shape[self.between(0, rank - 1)] *= self.pick([34_000, 34_000, 67_000]) // math.prod(shape) + 1
        return tuple(shape)
