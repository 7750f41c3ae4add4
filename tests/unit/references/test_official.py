import pytest
from official_cases import official_cases

from kernelproof.core.outcomes import Output
from kernelproof.core.signature import signatures
from kernelproof.core.trial import Trial
from kernelproof.judge.compare import compare
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS

# ONNX prints this case's expected values to four decimals.
ROUNDED = {"test_gridsample_bicubic"}
FIRST_OPSET_COVERED = 11


@pytest.mark.parametrize("op", OPERATORS)
def test_every_official_case_agrees(op):
    tests = [test for test in official_cases() if test.case.op == op]
    assert tests
    for test in tests:
        solved = SolvedTrial(Trial("agreement", test.case))
        assert test.accepts(Output(tuple(one.value for one in solved.expectations(house=True)))), test.name
        finding = compare(solved, test.expected, house_bounds=True, house_rules=True)
        assert finding.verdict == ("failed" if test.name in ROUNDED else "passed"), test.name


@pytest.mark.parametrize("op", OPERATORS)
def test_the_reviewed_versions_are_onnx_own_and_cover_all_that_is_in_force(op):
    every, reviewed = signatures(op), set(OPERATORS[op].reference.versions)
    assert {found.version for found in every if found.opsets[-1] >= FIRST_OPSET_COVERED} <= reviewed
    assert {version for version in reviewed if version <= every[-1].opsets[-1]} <= {
        one.version for one in every
    }
