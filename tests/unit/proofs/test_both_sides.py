"""Plain implementations pass, and those with a planted fault do not."""

import numpy as np
import pytest
from generated import every_operator, trials

from kernelproof.core.text import case_text
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import FAMILY_OF
from proofs import FAMILIES, proof_of

SOUND = [kernel for family in FAMILIES for kernel in proof_of(family).sound]
PLANTED = [kernel for family in FAMILIES for kernel in proof_of(family).planted]


@pytest.mark.parametrize("profile", ["quick", pytest.param("ci", marks=pytest.mark.assurance)])
@pytest.mark.parametrize("kernel", SOUND, ids=str)
def test_a_plain_implementation_passes(kernel, profile):
    judged = 0
    for trial in trials(kernel.op, profile=profile):
        if finding := kernel.finding(trial.case):
            assert finding.verdict == "passed", (
                f"{finding.symptom}: {finding.message}\n{case_text(trial.case)}"
            )
            judged += finding.graded > 0
    assert judged >= 10


@every_operator
def test_every_bound_has_a_plain_implementation(op):
    if not any(kernel.op == op for kernel in proof_of(FAMILY_OF[op]).sound):
        solved = map(SolvedTrial, trials(op, profile="quick"))
        assert all(one.low is None for trial in solved for one in trial.expectations(house=True))


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.assurance) for n in range(1, 5))])
@pytest.mark.parametrize("kernel", PLANTED, ids=str)
def test_a_planted_fault_is_caught(kernel, seed):
    assert kernel.is_caught_by_ci(seed)


@pytest.mark.parametrize("kernel", PLANTED, ids=str)
def test_a_planted_fault_is_not_wrong_everywhere(kernel):
    """Or catching it would show nothing of the cases."""
    findings = (kernel.finding(trial.case) for trial in trials(kernel.op, profile="quick"))
    assert any(finding and finding.verdict == "passed" and finding.graded for finding in findings)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_has_five_planted_faults(family):
    assert len(proof_of(family).planted) >= 5


@every_operator
def test_some_elements_are_judged_as_in_the_whole(op):
    for solved in map(SolvedTrial, trials(op, profile="quick")):
        for index, whole in enumerate(solved.expectations(house=False)):
            if size := whole.value.size:
                at = np.array([size - 1, 0])
                part = solved.solution.expect(index, frozenset(), at)
                assert not part.wrong(whole.value.take(at)).any()
