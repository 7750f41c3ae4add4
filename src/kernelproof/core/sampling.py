"""The elements by which a large output is judged."""

import math
from functools import lru_cache

import numpy as np

from .case import Array, Case

LARGEST_WHOLE = 1 << 18
_RANDOM = 1 << 14
_AT_EACH_END = 2048
_ON_EACH_FACE = 512
_BESIDE_A_LIMIT = 32
_LIMITS = [count << shift for count in (1, 65_535) for shift in range(34)]
"""Where an index stops fitting its type, and where 65,535 blocks end."""


def judged_positions(case: Case, shape: tuple[int, ...]) -> Array | None:
    """Distinct flat indices into an output of the case, in order. None stands for all."""
    return _sample(shape) if case.placement.sampled and math.prod(shape) > LARGEST_WHOLE else None


@lru_cache(maxsize=4)
def _sample(shape: tuple[int, ...]) -> Array:
    size, rng = math.prod(shape), np.random.default_rng(0)
    parts = [rng.integers(0, size, _RANDOM), np.arange(_AT_EACH_END), np.arange(size - _AT_EACH_END, size)]
    parts += [np.arange(limit - _BESIDE_A_LIMIT, limit + _BESIDE_A_LIMIT) for limit in _LIMITS]
    for axis, length in enumerate(shape):
        places, stride = rng.integers(0, size, _ON_EACH_FACE), math.prod(shape[axis + 1 :])
        first = places - places // stride % length * stride
        parts += [first, first + (length - 1) * stride]
    at = np.unique(np.concatenate(parts))
    return at[(at >= 0) & (at < size)]
