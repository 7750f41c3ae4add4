"""Runs the tables of devices/numerics, and compares one device's results with another's."""

import hashlib
import itertools
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np

from kernelproof.devices import Program

FOLDER = Path(__file__).parent / "devices" / "numerics"
RECORD = FOLDER / "gpu_record.npz"
EVERY_PATTERN = 1 << 16
TABLES = {
    "maths.cu": {"approximate_maths": 8192, "exact_maths": 8192, "float_intrinsics": 8192},
    "integers.cu": {"integers": 8192},
    "narrow.cu": {"half_functions": EVERY_PATTERN, "bfloat16_functions": EVERY_PATTERN},
    "fp8.cu": {"fp8": EVERY_PATTERN},
    "constants.cu": {"constants": 1},
}
"""The kernels of each file, and on how many sets of inputs each runs."""
FILE_OF = {table: file for file, tables in TABLES.items() for table in tables}
SAMPLE = 192
"""How many results of an approximate row the record keeps."""
HOST_ULPS = 1
"""CUDA states its bounds from the correctly rounded result, which the host's C library can miss too."""

_ROW = np.dtype([("text", "S120"), ("type", "S32"), ("ulps", "f4"), ("absolute", "f4")])
_INPUTS = np.dtype(
    [
        ("integers", "u8", 3),
        ("doubles", "f8", 4),
        ("floats", "f4", 4),
        ("halves", "u2", 6),
        ("bfloats", "u2", 6),
    ]
)
_FLOATS = {
    "float": np.float32,
    "double": np.float64,
    "__half": np.float16,
    "__nv_bfloat16": ml_dtypes.bfloat16,
}


@dataclass(frozen=True)
class Row:
    text: str
    type: str
    ulps: float
    """Negative where every bit must match, and 0 where only a NaN's bits may differ."""
    absolute: float
    bits: np.ndarray
    """One uint64 for each set of inputs."""

    @property
    def title(self):
        return f"{self.text} -> {self.type}"

    @property
    def is_exact(self):
        return self.ulps <= 0 and not self.absolute

    def numbers(self, bits):
        """A column for each member of the result."""
        members = 2 if self.type.endswith("2") else 1
        return bits.view(_FLOATS[self.type.removesuffix("2")]).reshape(len(bits), -1)[:, :members]

    def digest(self):
        bits = self.bits
        if self.ulps == 0:
            bits = np.where(np.isnan(self.numbers(bits)[:, 0]), ~np.uint64(0), bits)
        return hashlib.sha256(bits).hexdigest()[:12]

    def disagreements(self, other_bits):
        """The inputs, by index, at which another device's results are too far from these."""
        bits = self.bits[: len(other_bits)]
        if self.ulps < 0:
            return np.flatnonzero(bits != other_bits)
        ours, theirs = self.numbers(bits), self.numbers(other_bits)
        with np.errstate(all="ignore"):
            allowed = 0 if self.is_exact else self.ulps + HOST_ULPS
            close = (_steps_between(ours, theirs) <= allowed) & (np.signbit(ours) == np.signbit(theirs))
            close |= abs(ours.astype(float) - theirs.astype(float)) < self.absolute
            agree = np.where(np.isnan(ours) | np.isnan(theirs), np.isnan(ours) & np.isnan(theirs), close)
        return np.flatnonzero(~agree.all(axis=1))


def _steps_between(a, b):
    a, b = (values.view(f"u{values.itemsize}") for values in (a, b))
    return np.maximum(a, b) - np.minimum(a, b)


def run_table(device, table):
    file = FILE_OF[table]
    program = Program(file, (FOLDER / file).read_text(), tuple(TABLES[file]), FOLDER)
    function, count = device.function(program, table), TABLES[file][table]
    given = device.upload(inputs()[:count].view(np.uint8))

    def launch(threads, results, rows, width):
        block = min(threads, 64)
        args = (*map(np.uint64, (given.pointer, results, rows)), np.int32(width))
        device.launch(function, (threads // block, 1, 1), (block, 1, 1), args)

    described = device.upload(np.zeros(1000, _ROW).view(np.uint8))
    launch(1, 0, described.pointer, 0)
    rows = [row for row in device.download(described).view(_ROW).tolist() if row[0]]
    results = device.upload(np.zeros((count, len(rows)), np.uint64))
    launch(count, results.pointer, 0, len(rows))
    columns = np.ascontiguousarray(device.download(results).T)
    return [
        Row(text.decode(), type_name.decode(), ulps, absolute, bits)
        for (text, type_name, ulps, absolute), bits in zip(rows, columns, strict=True)
    ]


def record_of(table, rows):
    """What `RECORD` keeps: a digest of each exact row, and the first results of each other one."""
    return {
        f"{table}.titles": np.array([row.title for row in rows], "S"),
        f"{table}.digests": np.array([row.digest() for row in rows if row.is_exact], "S"),
        f"{table}.samples": np.array([row.bits[:SAMPLE] for row in rows if not row.is_exact], np.uint64),
    }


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
        return np.ldexp(values, (scales % (highest - lowest)).astype(int) + lowest).astype(dtype)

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
