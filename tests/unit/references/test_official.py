import numpy as np
import pytest
from official_cases import official_cases
from onnx import defs

from kernelproof.references import KNOWN_VERSIONS, expect, output_spec

# ONNX prints this case's expected values to four decimals.
ROUNDED = {"test_gridsample_bicubic"}


def test_every_official_case_agrees():
    cases = official_cases()
    for case in cases:
        call = case.op, case.opset, case.attributes, case.inputs
        expectation = expect(*call)
        assert output_spec(*call) == (case.expected.shape, case.expected.dtype), case.name
        value, expected = expectation.value.astype(float), case.expected.astype(float)
        np.testing.assert_allclose(value, expected, case.rtol, case.atol, err_msg=case.name)
        assert expectation.wrong(case.expected).any() == (case.name in ROUNDED), case.name
    assert {case.op for case in cases} == set(KNOWN_VERSIONS)
    if defs.onnx_opset_version() == 29:
        assert len(cases) == 47
    assert len(cases) >= 36


@pytest.mark.parametrize("op", KNOWN_VERSIONS)
def test_known_versions_are_those_of_onnx(op):
    versions = {s.since_version for s in defs.get_all_schemas_with_history() if s.name == op and not s.domain}
    assert versions == {version for version in KNOWN_VERSIONS[op] if version <= defs.onnx_opset_version()}
