"""`--sanitize` from end to end: a finding belongs to the case that caused it, and the run goes on."""

import re
import shutil

import numpy as np
import pytest
from command_line import REPOSITORY, kernelproof

from kernelproof.core.case import Case
from kernelproof.core.case_folder import write_call
from kernelproof.operators.solving import call_of

HARMLESS = Case("ConstantOfShape", 21, {}, (np.array([5]),))
# Loads a word past the end of its input and then shifts it out, so that every value is right.
OVERREAD = (
    "pad.cu",
    ("first <= plan.high - ", "first <= plan.high + 4 - "),
    Case("Pad", 21, {}, (np.zeros(5 << 20, dtype=np.uint8), np.array([0, 16]))),
)
RACE = (
    "one_hot.cu",
    ("broadcast(off);\n    __syncthreads();", "broadcast(off);"),
    Case("OneHot", 11, {}, (np.arange(1000) % 3, np.array(3), np.array([0, 1], np.float32))),
)


@pytest.mark.parametrize(
    ("where", "fault", "symptom"),
    [
        ("host", OVERREAD, "out-of-bounds read"),
        ("host", RACE, "shared memory race"),
        pytest.param("cuda", OVERREAD, "out-of-bounds read", marks=pytest.mark.gpu),
        pytest.param("cuda", RACE, "shared memory race", marks=pytest.mark.gpu),
    ],
    ids=["host overread", "host race", "cuda overread", "cuda race"],
)
def test_a_finding_has_its_case_and_line(tmp_path, where, fault, symptom):
    file, edit, case = fault
    source = shutil.copytree(REPOSITORY / "kernels", tmp_path / "kernels") / "cuda" / file
    assert edit[0] in source.read_text()
    source.write_text(source.read_text().replace(*edit))
    write_call(tmp_path / "good", call_of(HARMLESS))
    write_call(tmp_path / "bad", call_of(case))
    options = "--target", "kernels:kernels", "--device", where, "--sanitize"
    printed = kernelproof(tmp_path, "replay", *["good", "bad"] * 2, "good", *options).expect(1).stdout
    verdicts = re.findall(r"^(\w+: (?:good|bad)) ", printed, re.MULTILINE)
    assert verdicts == [*["passed: good", "failed: bad"] * 2, "passed: good"], printed
    assert len(re.findall(rf"sanitizer: {symptom}\s+{file}:\d+", printed)) == 2, printed
