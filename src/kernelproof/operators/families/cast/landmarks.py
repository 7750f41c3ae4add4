"""The values on which a conversion turns: ties, the ends of a range, and their neighbours."""

import math
from functools import cache

import numpy as np

from ....core.case import Array
from ....core.dtypes import STRING, DType, bits_of, is_float, is_integer, value_bits
from ....references.families.cast.formats import integer_range
from ....references.precision import precision_of, spacing
from ...choices import Choices
from ...tensors import Shape, cast, counting, random_bits, require_room, special_values

POOL = 2048
"""A larger tensor repeats values, in no order."""
_FLOAT64: DType = np.dtype(np.float64)


def extent(dtype: DType) -> tuple[float, float]:
    """Magnitudes from one that rounds to 0 up to the largest."""
    if is_float(dtype):
        return max(precision_of(dtype).smallest_subnormal / 4, 1e-300), min(
            precision_of(dtype).largest, 1e300
        )
    return 0.25, integer_range(dtype)[1] + 1.0 if is_integer(dtype) else 2


def barely_overflows(sizes: Array, dtype: DType) -> bool:
    """Whether a magnitude lies above a float type's largest, but within twice that."""
    largest = precision_of(dtype).largest if is_float(dtype) else np.inf
    return bool(((sizes > largest) & (sizes / 2 < largest)).any())


@cache
def _ends(dtype: DType) -> Array:
    if not is_float(dtype):
        ends = np.array([0, *(integer_range(dtype) if is_integer(dtype) else (1,))], float)
        return np.ravel(ends[:, None] + [-1, -0.5, 0, 0.5, 1])
    if dtype == _FLOAT64:
        return special_values(dtype)
    precision = precision_of(dtype)
    top = precision.largest + spacing(np.array(precision.largest), dtype) * np.array([0, 0.25, 0.5, 1, 9])
    bottom = precision.smallest_subnormal * np.array([0, 0.5, 1, 1.5])
    return np.outer([1, -1], [*top, *bottom, precision.smallest_normal, np.inf, np.nan]).ravel()


def landmarks(
    rng: np.random.Generator, target: DType, count: int, within: tuple[float, float], ends: float
) -> Array:
    """Numbers of `target` and between them, in float64. The share `ends` lies at the ends of its range."""
    least, most = extent(target)
    low, high = sorted(map(math.log2, (max(least, within[0]), min(most, within[1]))))
    sizes = 2.0 ** rng.uniform(low, high, count)
    step = spacing(sizes, target) if is_float(target) else 1.0
    values = (np.floor(sizes / step) + rng.choice([0, 0.5, 0.5, 0.3, 0.7], count)) * step
    if not target.name.startswith(("u", "float8_e8m0")):
        values *= rng.choice([1, -1], count)
    return np.where(rng.random(count) < ends, rng.choice(_ends(target), count), values)


def nudged(rng: np.random.Generator, values: Array, dtype: DType) -> Array:
    """In `dtype`, with some moved to a neighbour: a second rounding takes that for a tie."""
    if is_integer(dtype):
        least, most = integer_range(dtype)
        values = np.clip(
            np.nan_to_num(values if least else np.abs(values)), least, np.nextafter(most + 1.0, 0)
        )
        values = np.trunc(values)
    array = cast(values, dtype)
    if value_bits(dtype) < 16:
        return array
    bits = bits_of(array)
    steps = rng.choice([0, 0, 1, -1], bits.shape) * (np.isfinite(values) & (values != 0))
    return np.asarray(bits + steps.astype(bits.dtype)).view(dtype)


def convertible(choices: Choices, source: DType, target: DType, shape: Shape) -> Array:
    """Data for a cast."""
    require_room(shape)
    count = min(math.prod(shape), POOL)
    if source == STRING:
        rng = choices.rng()
        return spread(rng, _literals(rng, target, min(count, 100)), shape)
    if choices.weighted((True, 1), (False, 11)) and not choices.plain:
        return counting(source, shape)
    rng, target = choices.rng(), source if target == STRING else target
    pool = nudged(rng, landmarks(rng, target, count, extent(source), ends=0.2), source)
    # What leaves an integer's range is not graded, so there is little of it.
    share = 0.05 if is_float(source) and is_integer(target) else 0.25
    for others in (random_bits(rng, source, (count,)), rng.choice(special_values(source), count)):
        pool = np.where(rng.random(count) < share, others, pool)
    return spread(rng, pool, shape)


def spread(rng: np.random.Generator, pool: Array, shape: Shape) -> Array:
    size = math.prod(shape)
    return (pool if size == pool.size else pool[rng.integers(0, pool.size, size)]).reshape(shape)


def _literals(rng: np.random.Generator, target: DType, count: int) -> Array:
    if is_integer(target):
        least, most = integer_range(target)
        drawn = rng.integers(least, most, count, np.int64 if least else np.uint64, endpoint=True).tolist()
        return np.array([str([n, n % 2, least, most][rng.integers(4)]) for n in drawn], STRING)
    values = landmarks(rng, target if is_float(target) else _FLOAT64, count, (1e-9, 1e12), ends=0)
    forms = ["{:.3f}", "{:.0f}", "{:.4e}", "{:.1E}", "{:.9g}", "{:.17g}"] * 4
    forms += ["INF", "+INF", "-INF", "NaN", "inf", "-Inf", "nan", "NAN", "-0.0", "1E8"]
    return np.array([forms[rng.integers(len(forms))].format(value) for value in values], STRING)
