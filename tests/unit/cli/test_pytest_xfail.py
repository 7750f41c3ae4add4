"""xfail excuses the failure that it marks, and nothing else."""

import pytest
from command_line import python_target
from pytest_project import SMALL, SUITE, XDIST, run_pytest

from kernelproof.core.results import RunInfo, Section
from kernelproof.run.conclusion import conclude
from kernelproof.run.expected_failures import failures_besides
from kernelproof.run.scope import Scope
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

CONFTEST = """
import pytest
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name == "test_agreement[HannWindow]":
            item.add_marker(pytest.mark.xfail(reason="our bug", {}))
        if item.name == "test_agreement[BlackmanWindow]":
            item.add_marker(pytest.mark.xfail(run=False))
"""
HANN, HAMMING = "HannWindow", "HammingWindow"
ALL_EXPECTED = "were all expected by xfail"


def xfailed(folder, body, mark="", *more):
    (folder / "conftest.py").write_text(CONFTEST.format(mark))
    ours = f"target={python_target(folder, body)} op={HANN} out=out".split()
    return run_pytest(folder, *SUITE, *SMALL, *(f"--kernelproof-{o}" for o in ours), "-k", "agreement", *more)


def test_an_expected_failure_passes_pytest_and_fails_the_report(tmp_path):
    run = xfailed(tmp_path, "output = output[None]", "", "--kernelproof-op=BlackmanWindow", *XDIST).expect(0)
    assert (run.read()["verdict"], run.read()["problems"]) == ("failed", ["no agreement case passed"])
    assert run.faults
    assert "agreement of BlackmanWindow, which did not run" in run.read()["not_checked"]
    assert "expected by xfail: agreement of HannWindow (our bug)" in run.stdout
    assert ALL_EXPECTED in run.stdout


def test_another_operator_of_which_nothing_was_judged_still_fails(tmp_path):
    body = f"if node.op == {HAMMING!r}: raise NotImplementedError\noutput = output[None]"
    run = xfailed(tmp_path, body, "", f"--kernelproof-op={HAMMING}").expect(1)
    assert "not expected by xfail: no agreement case of HammingWindow passed" in run.stdout
    assert ALL_EXPECTED not in run.stdout


def test_a_strict_xpass_fails(tmp_path):
    run = xfailed(tmp_path, "", "strict=True").expect(1)
    assert (run.read()["verdict"], "expected by xfail" in run.stdout) == ("passed", False)


def test_a_setup_error_is_no_expected_failure(tmp_path):
    assert (
        "has no function" in xfailed(tmp_path, "", "", "--kernelproof-target=python:mine:f").expect(2).stdout
    )


def test_a_selection_that_xfail_does_not_run_fails(tmp_path):
    assert "nothing was checked" in xfailed(tmp_path, "", "run=False").expect(1).stdout


def hann(problems=(), **counts):
    counts = {verdict.replace("_", " "): count for verdict, count in counts.items()}
    return Section(HANN, "agreement", counts, problems=list(problems), graded=counts.get("passed", 0))


@pytest.mark.parametrize(
    ("sections", "complete", "left"),
    [
        ([hann(failed=9, passed=1)], True, ""),
        ([hann(["gave up"], failed=5, not_run=90)], True, ""),
        ([hann(failed=1, declined=9)], True, "1 of 10 valid cases of HannWindow passed"),
        ([hann(failed=9), Section(HANN, "capture", {"failed": 1})], True, "capture of HannWindow"),
        ([hann(["the target lacks the operator"])], True, "nothing was checked"),
        ([hann(failed=9)], False, "the run is incomplete"),
    ],
)
def test_what_is_left_besides_an_expected_failure(sections, complete, left):
    outline = Scope.of(Settings(TargetSpec("ort"), ops=(HANN,), min_passed=50)).outline
    info = RunInfo("ort", "cpu", "", "", "", "quick", 0, False, False, {}, "")
    others = failures_besides([(HANN, "agreement")], outline, conclude(outline, info, sections, complete, 0))
    assert [failure[: len(left)] for failure in others] == [left] * bool(left)
