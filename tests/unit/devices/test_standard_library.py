"""The standard library on top of the host's built-ins."""

import string

import ml_dtypes
import numpy as np
import pytest
from host_launching import launch, program_beside

from kernelproof.devices import open_device
from kernelproof.devices.host import KernelFault
from kernelproof.devices.host.compiler import INCLUDE_FOLDER, Compiler

PROGRAM = program_beside(__file__, "standard_library.cu")
HEADERS = "#include <cassert>\n#include <cuda_fp8.h>\n#include <cuComplex.h>\n"
CAPITALS = [f"-D{letter}=1" for letter in string.ascii_uppercase]


def run(entry, *args):
    return launch(open_device("host"), PROGRAM, entry, *args)


def test_std_functions_give_a_gpus_values():
    got = run("library", np.zeros(7, np.float32), np.array([0.0, -0.0, 1e30], np.float32))
    assert got.tobytes() == np.array([-0.0, -0.0, 0, 2.0**63, 1, 2**-23, 2], np.float32).tobytes()


def test_16_bit_constants():
    got = run("constants", np.zeros((2, 7), np.float32))
    for values, limits in zip(got, map(ml_dtypes.finfo, (np.float16, ml_dtypes.bfloat16)), strict=True):
        expected = [0, -0.0, 1, np.inf, float(limits.smallest_subnormal), float(limits.max)]
        assert values[:6].tobytes() == np.array(expected, np.float32).tobytes()
        assert np.isnan(values[6])


def test_assert_is_a_kernel_fault_until_ndebug():
    with pytest.raises(KernelFault, match=r"\*out == 1"):
        run("asserts", np.zeros(1, np.int32))
    assert run("does_not_assert", np.zeros(1, np.int32)) == 2


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        (["-std=c++20", "-D__NVCC__", "-include", "kp/cuda.h"], PROGRAM.text),
        (["-std=c++17"], HEADERS),
        (["-std=c++17", "-include", "kp/cuda.h", *CAPITALS], f"{HEADERS}static_assert(A + N + T == 3);"),
    ],
    ids=["as nvcc", "plain C++", "with short macros"],
)
def test_the_headers_compile(tmp_path, flags, text):
    (tmp_path / "source.cpp").write_text(text)
    answer = Compiler().run(
        "-fsyntax-only", "-w", f"-I{INCLUDE_FOLDER}", *flags, str(tmp_path / "source.cpp")
    )
    assert (answer.returncode, answer.stderr) == (0, "")
