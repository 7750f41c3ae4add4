"""Each rule that excuses onnxruntime has a witness that still fails."""

from contextlib import closing

import onnxruntime
import pytest

from kernelproof.judge.judge import Judge
from kernelproof.judge.oracle import Oracle, oracle_rules
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.traits import traits_of
from kernelproof.run.remote import RemoteTarget
from kernelproof.targets.spec import TargetSpec
from proofs import FAMILIES

RULES = [rule for family in FAMILIES for rule in oracle_rules(family)]


@pytest.fixture(scope="module")
def ort():
    with closing(RemoteTarget(TargetSpec("ort"), "host", 10)) as target, target.persisting():
        yield target


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: f"{rule.op}: {rule.reason[:40]}")
def test_the_witness_fails(ort, rule):
    finding = Judge(ort, ours=False)(SolvedTrial(rule.witness))
    if finding.verdict == "declined":
        pytest.skip("this onnxruntime does not run the witness")
    if "mended by 1.32" in rule.label and not onnxruntime.__version__.startswith("1.30."):
        pytest.skip("the fault is onnxruntime 1.30's")
    if finding.verdict == "passed" and (rule.erratic or "only on" in rule.label):
        pytest.skip("the fault depends on the processor, or on what memory held before")
    assert (finding.verdict, finding.symptom) == ("failed", rule.symptom)
    if rule.witness.check == "agreement" and not rule.witness.case.placement.sampled:
        assert Oracle(ort).vote(SolvedTrial(rule.witness), traits_of(rule.witness))[0] == "known fault"
