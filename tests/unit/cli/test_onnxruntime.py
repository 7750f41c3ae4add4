"""Every reference against onnxruntime, which shares no code with it."""

import pytest
from command_line import QUICK, kernelproof

from kernelproof.judge.oracle import KNOWN_FAULTS
from kernelproof.operators.registry import OPERATORS


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    arguments = "--target", "ort", "--op", "all", "--check", "agreement", *QUICK
    return kernelproof(tmp_path_factory.mktemp("ort"), "check", *arguments)


@pytest.mark.parametrize("op", OPERATORS)
def test_onnxruntime_agrees_outside_its_known_faults(run, op):
    section = run.section(op)
    assert not section["oracle_faults"], f"see {KNOWN_FAULTS.name}"
    assert section["counts"]["passed"] >= 10
    assert section["counts"].get("failed", 0) <= section["votes"].get("known fault", 0)


def test_an_operators_cases_do_not_depend_on_the_others(run, tmp_path):
    last = list(OPERATORS)[-1]
    alone = kernelproof(tmp_path, "check", "--target", "ort", "--op", last, "--check", "agreement", *QUICK)
    assert alone.section(last)["cases_digest"] == run.section(last)["cases_digest"]
