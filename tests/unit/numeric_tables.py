"""Runs the tables of devices/numerics, and compares one device's results with another's."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import ml_dtypes
import numpy as np
from numeric_inputs import EVERY_PATTERN, SAMPLE, inputs

from kernelproof.devices import Program

FOLDER = Path(__file__).parent / "devices" / "numerics"
RECORD = FOLDER / "gpu_record.npz"
TABLES = {
    "maths.cu": {"approximate_maths": 8192, "exact_maths": 8192, "float_intrinsics": 8192},
    "integers.cu": {"integers": 8192},
    "narrow.cu": {"half_functions": EVERY_PATTERN, "bfloat16_functions": EVERY_PATTERN},
    "fp8.cu": {"fp8": EVERY_PATTERN},
    "constants.cu": {"constants": 1},
}
"""The kernels of each file, and on how many sets of inputs each runs."""
FILE_OF = {table: file for file, tables in TABLES.items() for table in tables}
HOST_ULPS = 1
"""CUDA states its bounds from the correctly rounded result, which the host's C library can miss too."""

_ROW = np.dtype([("text", "S120"), ("type", "S32"), ("ulps", "f4"), ("absolute", "f4")])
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
