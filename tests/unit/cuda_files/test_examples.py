"""The `cuda:` targets in examples/, and the code in docs/cuda-files.md."""

import re
import shutil
from itertools import islice

import numpy as np
import pytest
from command_line import QUICK, REPOSITORY, kernelproof
from generated import trials
from rules_folder import judge_of
from stride_mistakes import laid_out_trials

from kernelproof.targets.spec import TargetSpec

EXAMPLES = {"softmax": "Softmax", "reduce_sum": "ReduceSum", "scatter_nd": "ScatterND"}
PLANTED = {
    "softmax": ("include/warp.cuh", "distance = kWarpSize / 2", "distance = kWarpSize / 4"),
    "reduce_sum": ("reduce_sum.cu", "__syncthreads();", ""),
    "scatter_nd": ("scatter_nd.cu", "own[axis] + lengths[axis]", "-own[axis] - 1"),
}
slow = pytest.mark.assurance


def edited(name, folder, file, right, wrong):
    path = shutil.copytree(REPOSITORY / "examples" / name, folder / name) / file
    assert path.read_text().count(right) == 1
    path.write_text(path.read_text().replace(right, wrong))
    return TargetSpec("cuda", str(folder / name))


def verdicts(spec, op):
    judge = judge_of(spec)
    return (judge(trial.case).verdict for trial in trials(op, profile="quick"))


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(("--device", "host", *QUICK, "--check", "agreement", "--check", "capture"), id="quick"),
        pytest.param(("--device", "host"), id="ci", marks=slow),
        pytest.param(("--device", "cuda", *QUICK), id="gpu", marks=pytest.mark.gpu),
    ],
)
def test_the_examples_pass(tmp_path, options):
    """As one target, since a folder's rules files may lie at any depth."""
    target = f"cuda:{REPOSITORY / 'examples'}"
    run = kernelproof(
        tmp_path, "check", "--target", target, "--jobs", 1, "--min-passed", 80, *options
    ).expect(0)
    assert {section["op"] for section in run.read()["sections"]} == set(EXAMPLES.values())
    assert all(run.section(op, "capture")["counts"]["passed"] for op in EXAMPLES.values())


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_planted_fault_fails(tmp_path, name):
    assert "failed" in verdicts(edited(name, tmp_path, *PLANTED[name]), EXAMPLES[name])


@slow
def test_a_sum_that_is_not_atomic_fails_under_sanitize(tmp_path):
    spec = edited("scatter_nd", tmp_path, "scatter_nd.cu", "atomicAdd(element, update)", "*element += update")
    options = "--device", "host", "--sanitize", "--check", "agreement", "--jobs", 1, *QUICK
    (fault,) = kernelproof(tmp_path, "check", "--target", spec, *options).expect(1).faults
    assert fault["symptom"] == "sanitizer: global memory race"


def test_the_docs_example_of_strides_passes(tmp_path):
    page = (REPOSITORY / "docs" / "cuda-files.md").read_text().partition("### Strides")[2]
    for name, language in (("negate.cu", "cuda"), ("rules.py", "python")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1])
    judge = judge_of(TargetSpec("cuda", str(tmp_path)))
    laid_out = islice(laid_out_trials(f"cuda:{tmp_path}", "Neg"), 30)
    assert {judge(trial.case).verdict for trial in laid_out} == {"passed"}


def test_the_first_example_of_the_docs_passes(tmp_path):
    page = (REPOSITORY / "docs" / "cuda-files.md").read_text()
    for name, language in (("onehot.cu", "cuda"), ("rules.py", "python")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1])
    judge = judge_of(TargetSpec("cuda", str(tmp_path)))
    cases = [trial.case for trial in trials("OneHot", profile="quick")]
    plain = [
        case.with_input(0, case.given(0).astype("int64"))
        .with_input(1, case.given(1).astype("int64"))
        .with_input(2, np.float32([2, 7]))
        for case in cases
        if case.opset >= 11 and case.given(0).dtype.kind == "i"
    ]
    assert {judge(case).verdict for case in plain} == {"passed"}
