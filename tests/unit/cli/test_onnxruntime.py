"""Every reference against onnxruntime, which shares no code with it."""

from types import SimpleNamespace

import numpy as np
import pytest
from command_line import QUICK, kernelproof

from kernelproof.core.case import Case
from kernelproof.core.trial import Trial
from kernelproof.judge.finding import Finding
from kernelproof.judge.oracle import KNOWN_FAULTS
from kernelproof.operators.registry import OPERATORS
from kernelproof.run.record import Record
from kernelproof.run.settings import Settings
from kernelproof.run.triage.triage import Triage
from kernelproof.targets.spec import TargetSpec

LACKING = ("Expm1", "Log1p", "SwiGLU")
MOSTLY_LACKING = ("GlobalLpPool", "CausalConvWithState")
"""It declines their newest version, which most cases have."""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    arguments = "--target", "ort", "--op", "all", "--check", "agreement", *QUICK
    return kernelproof(tmp_path_factory.mktemp("ort"), "check", *arguments)


@pytest.mark.parametrize("op", OPERATORS)
def test_onnxruntime_agrees_outside_its_known_faults(run, op):
    section = run.section(op)
    assert not section["votes"].get("disagreed"), f"see {KNOWN_FAULTS.name}"
    if op in LACKING and not section["counts"].get("passed"):
        pytest.skip("this onnxruntime lacks the operator")
    assert section["counts"]["passed"] >= (5 if op in MOSTLY_LACKING else 10)
    assert section["counts"].get("failed", 0) <= section["votes"].get("known fault", 0)


def test_an_operators_cases_do_not_depend_on_the_others(run, tmp_path):
    last = list(OPERATORS)[-1]
    alone = kernelproof(tmp_path, "check", "--target", "ort", "--op", last, "--check", "agreement", *QUICK)
    assert alone.section(last)["cases_digest"] == run.section(last)["cases_digest"]


def test_as_the_target_it_is_not_called_a_bystander():
    disagreed = Record("", {}, 1, Finding("failed", "crash"), oracle=Finding("failed", "crash"))
    pool = SimpleNamespace(call=lambda *_: Trial("agreement", Case("HannWindow", 17, {}, (np.array(4),))))

    def listed(target):
        triage = Triage(Settings(TargetSpec.parse(target)), pool, None, None, "host", "cpu")
        return len(triage.oracle_faults("HannWindow", [disagreed]))

    assert [listed(target) for target in ("ort", "ort:CPU", "ort:CUDA", "builtin")] == [0, 0, 1, 1]
