"""The inputs of the tables in devices/numerics: edge cases, then random numbers of several kinds."""

import hashlib
import itertools
from functools import cache

import ml_dtypes
import numpy as np

EVERY_PATTERN = 1 << 16
SAMPLE = 192
"""How many results of an approximate row the record keeps."""

_INPUTS = np.dtype(
    [
        ("integers", "u8", 3),
        ("doubles", "f8", 4),
        ("floats", "f4", 4),
        ("halves", "u2", 6),
        ("bfloats", "u2", 6),
    ]
)


@cache
def inputs():
    """Built from a hash with exact arithmetic only, so that they are the same on every machine."""
    sets = np.zeros(EVERY_PATTERN, _INPUTS)
    with np.errstate(all="ignore"):
        sets["integers"] = _with_edges(_integers(3), _integer_edges())
        sets["doubles"] = _with_edges(_floats(np.float64, 4), _float_edges(np.float64))
        sets["floats"] = _with_edges(_floats(np.float32, 4), _float_edges(np.float32))
        for field, dtype in (("halves", np.float16), ("bfloats", ml_dtypes.bfloat16)):
            patterns = _with_edges(_floats(dtype, 6), _float_edges(dtype)).view(np.uint16)
            # The first column takes every pattern. An odd step spreads them over the sample.
            patterns[:, 0] = np.arange(EVERY_PATTERN) * 40503 % EVERY_PATTERN
            sets[field] = patterns
    return sets


def _random(seed, width):
    stream = hashlib.shake_128(seed.encode()).digest(8 * EVERY_PATTERN * width)
    return np.frombuffer(stream, "<u8").reshape(-1, width)


def _with_edges(values, edges):
    """Each edge is in the first column of the sample. After the sample, every edge meets every other."""
    values[: len(edges), 0] = edges
    pairs = np.array(list(itertools.product(range(len(edges)), repeat=2)))
    for column in range(values.shape[1]):
        values[SAMPLE : SAMPLE + len(pairs), column] = edges[
            (pairs[:, column % 2] + column // 2) % len(edges)
        ]
    return values


def _integers(width):
    bits, shifts, kinds = (_random(f"integers {part}", width) for part in range(3))
    shifted = bits >> shifts % 64
    few_bits = (
        (bits % 4096 << shifts % 53) + shifts // 64 % 3 - 1
    )  # At and beside the ties of narrow formats.
    return np.choose((kinds % 5).astype(int), [bits, shifted, ~shifted, few_bits, ~few_bits])


def _integer_edges():
    near_powers = [2**power + step for power in (0, 7, 8, 15, 16, 24, 31, 32, 53, 63) for step in (-1, 0, 1)]
    edges = [*near_powers, 65519, 65520, 0x80808080, 0x7F7F7F7F, 0x80008000, 0x7FFF7FFF]
    return np.array([sign * edge % 2**64 for edge in edges for sign in (1, -1)], np.uint64)


def _floats(dtype, width):
    bits, scales, kinds = (_random(f"{np.dtype(dtype)} {part}", width) for part in range(3))
    unsigned = f"u{np.dtype(dtype).itemsize}"
    fraction = (bits.view(np.int64) >> 10) / 2.0**53

    def scaled(values, lowest, highest):
        wide = np.ldexp(values, (scales % (highest - lowest)).astype(int) + lowest)
        # Versions of ml_dtypes round a double differently.
        return (wide if dtype is not ml_dtypes.bfloat16 else wide.astype(np.float32)).astype(dtype)

    few_digits = scaled(np.trunc(np.ldexp(fraction, (bits % 13).astype(int) + 1)), -28, 8).view(unsigned)
    choices = [
        bits.astype(unsigned).view(dtype),
        scaled(fraction, 0, 2),
        scaled(fraction, -4, 10),
        scaled(fraction, -30, 66),
        (np.trunc(fraction * 64) / 4).astype(dtype),
        (few_digits + (kinds // 8 % 3 - 1).astype(unsigned)).view(dtype),  # At and beside ties.
    ]
    picked = np.choose((kinds % len(choices)).astype(int), [choice.view(unsigned) for choice in choices])
    return picked.view(dtype)


def _float_edges(dtype):
    limits = ml_dtypes.finfo(dtype)
    sizes = [
        0,
        limits.smallest_subnormal,
        limits.tiny,
        limits.max,
        np.inf,
        np.nan,
        1 - limits.epsneg,
        1 + limits.eps,
    ]
    sizes += [
        0.5,
        1,
        1.5,
        2,
        2.5,
        3,
        88.5,
        104,
        464,
        709.5,
        61440,
        65520,
        2**31,
        2**32,
        2**63,
        2**64,
        2.0**127,
    ]
    edges = np.array([float(size) for size in sizes]).astype(dtype)
    signalling_nan = (np.array([np.inf], dtype).view(f"u{edges.itemsize}") + 1).view(dtype)
    return np.concatenate([edges, -edges, signalling_nan])
