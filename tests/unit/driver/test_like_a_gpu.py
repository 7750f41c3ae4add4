"""on_a_gpu/ holds what programs/observe.py printed on an NVIDIA H100, with driver 580."""

import subprocess
import sys
from pathlib import Path

import pytest

from kernelproof.cli import main

RECORDS = Path(__file__).parent / "on_a_gpu"
PARTS = sorted(path.stem for path in (RECORDS.parent / "programs" / "parts").glob("*.py"))
# What the host device answers differently: the start of a line, and its answer. None if it never gets there.
DIFFERENCES = {
    # Blocks run one after another, so they cannot wait for each other.
    "cuLaunchCooperativeKernel(": "NOT_SUPPORTED",
    "cuDeviceGetAttribute(attribute, 0) [COOPERATIVE_LAUNCH]": "SUCCESS 0",
    "cuDeviceGetAttribute(attribute, 0) [CLUSTER_LAUNCH]": "SUCCESS 0",
    # It runs source, and a linked image has none.
    "cuLinkCreate(": "NOT_SUPPORTED",
    "cuLink": None,
    "cuModuleLoadData(string_at(linked": None,
    "launch(kernel('k', code(cuModuleLoadData(string_at(linked": None,
    # A node keeps its work, and not the parameters that described it.
    "cuGraphKernelNodeGetParams(": "NOT_SUPPORTED",
    # It does not know since which version a function exists.
    "_find(name, suffix, version) [cuLaunchKernelEx 11000]": "SUCCESS 0 True",
}


def recorded(folder, part):
    return (folder / f"{part}.txt").read_text().splitlines()


def with_differences(lines):
    for line in lines:
        start = next((start for start in DIFFERENCES if line.startswith(start)), None)
        if start is None:
            yield line
        elif DIFFERENCES[start]:
            yield f"{line.rpartition(': ')[0]}: {DIFFERENCES[start]}"


@pytest.fixture(scope="module")
def observed(bindings, programs, tmp_path_factory):
    """Only the part about the sticky error has a fault."""
    folder = tmp_path_factory.mktemp("observed")
    command = ["run", "--", sys.executable, str(programs / "observe.py"), str(folder)]
    return folder, main([*command, *(part for part in PARTS if part != "sticky")]), main([*command, "sticky"])


@pytest.mark.parametrize("part", PARTS)
def test_a_program_observes_what_it_did_on_a_gpu(observed, part):
    assert recorded(observed[0], part) == list(with_differences(recorded(RECORDS, part)))


def test_calls_that_cuda_refuses_are_no_fault(observed):
    assert observed[1:] == (0, 1)


def test_the_record_is_whole_and_needs_each_difference():
    lines = [line for part in PARTS for line in recorded(RECORDS, part)]
    assert [line for line in lines if line.startswith(("raised", "ended with status"))] == []
    assert [start for start in DIFFERENCES if not any(line.startswith(start) for line in lines)] == []


@pytest.mark.gpu
def test_a_gpu_prints_the_record(programs, tmp_path):
    bindings = pytest.importorskip("cuda.bindings.driver")
    asked = bindings.CUdevice_attribute
    if bindings.cuDeviceGetAttribute(asked.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0)[1] != 9:
        pytest.skip("the record has the limits of compute capability 9.0")
    subprocess.run([sys.executable, programs / "observe.py", tmp_path, *PARTS], check=True)
    for part in PARTS:
        assert recorded(tmp_path, part) == recorded(RECORDS, part)
