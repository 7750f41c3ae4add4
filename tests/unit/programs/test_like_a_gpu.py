"""on_a_gpu/ holds what the parts printed on an NVIDIA H200, built by nvcc 13.0, with driver 580."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

EXPECTED = sorted((Path(__file__).parent / "on_a_gpu").glob("*.txt"))
# CUDA 13.0 answers these with cudaErrorInvalidValue. The host gives the code that CUDA documents.
BAD_SHAPE = re.compile(
    r"(?m)^((?:.*<<<(?:0|1, (?:0|1025|dim3)|dim3)|cudaLaunchKernel\(plain).*): cudaErrorInvalidValue$"
)


def printed(program, part):
    return subprocess.run([program, part], capture_output=True, text=True).stdout


def documented(output):
    return BAD_SHAPE.sub(r"\1: cudaErrorInvalidConfiguration", output)


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda path: path.stem)
def test_a_program_observes_what_it_did_on_a_gpu(program, expected):
    assert printed(program, expected.stem).splitlines() == documented(expected.read_text()).splitlines()


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_same_source_prints_the_same_when_nvcc_builds_it(program, sources, tmp_path):
    real = tmp_path / "real"
    flags = ["-std=c++17", "--extended-lambda", "-arch=native"]
    subprocess.run(["nvcc", *flags, sources / "main.cpp", *sources.glob("*.cu"), "-o", real], check=True)
    for part in (path.stem for path in EXPECTED):
        assert printed(program, part).splitlines() == documented(printed(real, part)).splitlines()
