"""Data for a function of each element, drawn where implementations of it go wrong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.case import Array
from ..core.dtypes import DType, is_float
from ..references.precision import FLOAT32, precision_of, spacing
from .choices import Choices
from .tensors import Shape, cast, numbers, random_bits, require_room, special_values

_STYLES = (("central", 3), ("ordinary", 3), ("near", 4), ("any size", 3), ("special", 2), ("usual", 1))


@dataclass(frozen=True)
class Arguments:
    """A `Data` function. Its fields concern floats only."""

    low: float = -6
    high: float = 6
    """Where ordinary arguments lie."""
    near: Sequence[float] = ()
    """Zeros, poles, kinks and ends of the domain. Their negatives count too, if `low` is negative."""
    exponential: bool = False
    """It is also hard where exp overflows or underflows."""
    integral: bool = False
    """It is also hard where the fraction runs out of digits, or an integer type ends."""
    most: float = math.inf
    """No larger magnitude lies in the domain."""

    def __call__(self, choices: Choices, dtype: DType, shape: Shape) -> Array:
        style = choices.weighted(*_STYLES)
        if not is_float(dtype) and style in ("any size", "special"):
            return bit_patterns(choices, dtype, shape)
        if not is_float(dtype) or (style == "usual" and not choices.plain):
            return numbers(choices, dtype, shape)
        require_room(shape)
        rng = choices.rng()
        values = rng.uniform(self.low, self.high, shape)
        if choices.plain or style == "ordinary":
            return cast(values, dtype)
        if style == "central":  # Without the tails, a target that is disputed there can still pass a case.
            middle = (self.low + self.high) / 2
            return cast(middle + (values - middle) / 6, dtype)
        if style == "special":
            return among_special_values(rng, cast(values, dtype))
        with np.errstate(over="ignore"):
            values = (
                self._near(rng, dtype, shape) if style == "near" else self._any_size(choices, dtype, shape)
            )
        return cast(values * rng.choice([1, -1], shape) if self.low < 0 else values, dtype)

    def _near(self, rng: np.random.Generator, dtype: DType, shape: Shape) -> Array:
        """Half are a spot or one of its closest neighbours, and the others at any distance."""
        spots, own = list(self.near or [0]), precision_of(dtype)
        for one in (own, FLOAT32) if self.exponential else ():
            top = math.log(one.largest)
            spots += [top, top / 2, top + math.log(2), math.log(2) * one.digits]
            spots += [-math.log(one.smallest_normal), -math.log(one.smallest_subnormal)]
        if self.integral:
            spots += [
                2.0 ** min(n, math.log2(own.largest) // 1) for n in (own.digits - 1, own.digits, 31, 63)
            ]
        spot = rng.choice(np.array(spots, float), shape)
        far = rng.uniform(-1, 1, shape) * np.maximum(spot, 1) * 2.0 ** -rng.integers(0, own.digits, shape)
        close = rng.integers(-2, 3, shape) * np.where(spot == 0, 0, spacing(spot, dtype) / 2)
        return np.asarray(spot + np.where(rng.random(shape) < 0.5, close, far))

    def _any_size(self, choices: Choices, dtype: DType, shape: Shape) -> Array:
        own, reach = precision_of(dtype), choices.pick([10, 30, math.inf])
        least = self.low if self.low >= 1 else max(own.smallest_subnormal, 2.0**-reach)
        most = min(own.largest, 2.0**reach, self.most)
        return np.asarray(2.0 ** choices.rng().uniform(math.log2(least), math.log2(most), shape))


def among_special_values(rng: np.random.Generator, array: Array) -> Array:
    """So that each of them meets the others, and every lane of a vector."""
    special = special_values(array.dtype)
    return np.where(rng.random(array.shape) < 0.3, special[rng.integers(0, special.size, array.shape)], array)


def bit_patterns(choices: Choices, dtype: DType, shape: Shape) -> Array:
    """For a function that looks at each bit, or at a number's class."""
    require_room(shape)
    rng = choices.rng()
    array = random_bits(rng, dtype, shape)
    is_ordinary = dtype == np.bool_ or choices.rarely(3)
    return array if is_ordinary else among_special_values(rng, array)
