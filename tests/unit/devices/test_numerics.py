"""The host's numeric built-ins against a GPU's, live or as recorded by scripts/record_gpu_numerics.py."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from host_launching import program_of
from numeric_inputs import inputs
from numeric_tables import FILE_OF, RECORD, Row, run_table

from kernelproof.devices import open_device

HEADERS = (
    *("cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h", "math_constants.h", "vector_functions.h"),
    *("sm_20_intrinsics.h", "sm_32_intrinsics.h", "sm_61_intrinsics.h"),
    # Only a toolkit has these.
    *("crt/math_functions.h", "crt/device_functions.h", "crt/device_double_functions.h"),
)
NOT_PROVIDED = {
    "gone since compute capability 7.0": r"__shfl(_up|_down|_xor)?|(__)?ballot",
    "undocumented old spellings": r"syncthreads_(and|or|count)",
    "counters of the profiler": r"__pm\d|__prof_trigger",
    "address spaces that the host lacks": r"__cvta_\w+|__is(Grid)?Constant",
    "undocumented, with a cudaRoundMode": r"d(add|sub|mul)|double2u?(int|ll)|(u?int|u?ll|float)2double",
    "for long double, or for other systems' libraries": (
        r"__(finite|isinf|isnan|signbit)[ld]|__isfinite[fd]?|_[a-zA-Z]\w*|__libcpp\w+"
    ),
    "internals of nvcc": r"__(cuda|nv_aligned_|cmath_)\w+|__pow_helper|__(FLOAT|DOUBLE)_BITS",
}
NOT_COMPARED = {
    "no arithmetic; see test_blocks.py and test_builtins.py": (
        r"__(shfl|ld|st|sync|threadfence|is[A-Z])\w*|atomicAdd|__trap|__brkpt|clock64"
    ),
    "new in CUDA 13": r"make_\w+4_(16|32)a",
}


def host_rows(table):
    return run_table(open_device("host"), table)


def complaint(row, other_bits):
    wrong = row.disagreements(other_bits)
    if not len(wrong):
        return None
    first = wrong[0]
    return (
        f"{row.title}: {len(wrong)} differ. The host has {row.bits[first]:#x} and the GPU "
        f"{other_bits[first]:#x} for inputs {first}, {inputs()[first]}"
    )


@pytest.mark.parametrize("table", FILE_OF)
def test_the_host_gives_what_a_gpu_gave(table):
    rows, record = host_rows(table), np.load(RECORD)
    titles, digests, samples = (record[f"{table}.{part}"] for part in ("titles", "digests", "samples"))
    assert [row.title for row in rows] == titles.astype(str).tolist(), "a type differs, or the record is old"
    exact = zip((row for row in rows if row.is_exact), digests.astype(str), strict=True)
    assert [row.title for row, digest in exact if row.digest() != digest] == []
    approximate = zip((row for row in rows if not row.is_exact), samples, strict=True)
    assert [found for row, sample in approximate if (found := complaint(row, sample))] == []


@pytest.mark.gpu
@pytest.mark.parametrize("table", FILE_OF)
def test_the_host_gives_what_this_gpu_gives(table):
    ours, theirs = host_rows(table), run_table(open_device("cuda"), table)
    assert [row.title for row in ours] == [row.title for row in theirs]
    assert [
        found for row, other in zip(ours, theirs, strict=True) if (found := complaint(row, other.bits))
    ] == []


@pytest.mark.parametrize(
    ("ulps", "absolute", "wrong"),
    [(-1, 0, [0, 1, 2, 3, 4, 5]), (0, 0, [1, 2, 3, 4, 5]), (2, 0, [1, 2, 4, 5]), (0, 1e-6, [2, 5])],
)
def test_the_comparison_finds_each_kind_of_difference(ulps, absolute, wrong):
    def bits(*values):
        return np.array(values, np.float32).view(np.uint32).astype(np.uint64)

    row = Row("f(x)", "float", ulps, absolute, bits(np.nan, 0.0, np.nan, 1, 1, 1, np.inf))
    other = bits(-np.nan, -0.0, 1, 1 + 3 * 2**-23, 1 + 4 * 2**-23, -1, np.inf)
    assert row.disagreements(other).tolist() == wrong
    if row.is_exact:
        for index in range(len(other)):
            one_changed = np.where(np.arange(len(other)) == index, other, row.bits)
            assert (replace(row, bits=one_changed).digest() != row.digest()) == (index in wrong)


def declared_in(header):
    """The functions and constants of one of CUDA's own headers."""
    folders = [pytest.importorskip("cuda.pathfinder").find_nvidia_header_directory("cudart")]
    folders += [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")]
    paths = [path for folder in folders if folder and (path := Path(folder, header)).exists()]
    if not paths:
        pytest.skip(f"{header} is not installed")
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", paths[0].read_text(errors="replace"), flags=re.DOTALL)
    constants = re.findall(r"#define (CUDART_\w+)", text)
    code = re.sub(r"^\s*#(?:.*\\\n)*.*|__\w*DEPRECATED__\(.*?\)\)", "", text, flags=re.MULTILINE)
    functions = re.findall(r"(?:_DECL__|__device__)[\w\s*]*?\b(\w+)\s*\(", code)
    return {name for name in constants + functions if not name.endswith("__")}


def without(excused, names):
    return sorted(name for name in names if not re.fullmatch("|".join(excused.values()), name))


@pytest.mark.parametrize("header", HEADERS)
def test_whatever_cuda_declares_is_provided_and_compared(header):
    names = without(NOT_PROVIDED, declared_in(header))
    assert len(names) >= 3
    record = np.load(RECORD)
    compared = {
        word for table in FILE_OF for word in re.findall(r"\w+", str(record[f"{table}.titles"].tolist()))
    }
    # The tables build for the host, so it has what they name.
    others = set(names) - compared
    assert without(NOT_COMPARED, others) == []
    if others:
        uses = "".join(f"using ::{name};\n" for name in sorted(others))
        source = f'#include <cuda_fp8.h>\nnamespace all {{\n{uses}}}\nextern "C" __global__ void empty() {{}}'
        assert open_device("host").function(program_of(source), "empty").entry == "empty"
