import re
import shutil

import pytest
from command_line import QUICK, REPOSITORY, kernelproof

CHECK = ("check", "--op", "ConstantOfShape", "--check", "agreement", *QUICK, "--jobs", "1", "--target")
RIGHT = "if (index < count) output[index] = value;"
# The environment chooses a fault, so that one build serves.
PLANTED = """
  if (fault == 'o' && count / 4 == 1 && index == count) output[index] = value;
  if (fault == 'r' && count / 4 == 1) output[0] += index;
  if (fault == 'p' && count / 4 == 1) asm("exit;");
"""


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    shutil.copy(REPOSITORY / "examples" / "exec_runner.cpp", folder)
    text = (REPOSITORY / "examples" / "exec_runner.cu").read_text()
    for old, new in {
        RIGHT: RIGHT + PLANTED,
        "T value, int64_t count)": "T value, int64_t count, char fault)",
        "value, count);": 'value, count, *getenv("FAULT"));',
        "require(error == cudaSuccess,": "require(true,",  # It answers "ok" whatever happens.
    }.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    (folder / "runner.cu").write_text(text)
    kernelproof(folder, "cxx", "runner.cu", "-o", "runner").expect(0)
    return folder / "runner"


def test_the_example_passes_on_the_host_under_a_script_too(runner, tmp_path):
    run = kernelproof(tmp_path, *CHECK, f"exec:sh -c 'FAULT= \"$0\"' '{runner}'", "--sanitize").expect(0)
    assert run.read()["run"]["device"] == "host"


@pytest.mark.parametrize(
    ("fault", "options", "symptom"),
    [("overrun", (), "out-of-bounds write"), ("race", ("--sanitize",), "sanitizer: global memory race")],
)
def test_a_fault_fails_its_own_case_and_no_other(runner, tmp_path, fault, options, symptom):
    run = kernelproof(tmp_path, *CHECK, f"exec:env FAULT={fault} '{runner}'", *options).expect(1)
    assert {found["symptom"] for found in run.faults} == {symptom}
    assert "runner.cu:" in run.faults[0]["message"]
    assert "in the kernel fill" in run.faults[0]["message"]


def test_a_case_that_reaches_ptx_is_not_run_and_the_others_are_judged(runner, tmp_path):
    printed = kernelproof(tmp_path, *CHECK, f"exec:env FAULT=ptx '{runner}'").expect(0).stdout
    assert re.search(r"not run: .*runner.cu:\d+ uses inline PTX", printed)
    assert re.search(r"[1-9]\d* passed", printed)


def test_sanitize_refuses_any_other_program(tmp_path):
    assert "cannot check 'cat'" in kernelproof(tmp_path, *CHECK, "exec:cat", "--sanitize").expect(2).stderr
