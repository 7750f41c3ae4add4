import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.trial import Trial
from kernelproof.judge.finding import Finding
from kernelproof.run.record import Record
from kernelproof.run.replaying import idle_operators

TRIAL = Trial("agreement", Case("HannWindow", 17, {}, (np.array(0),)))
EMPTY, JUDGED, DECLINED = Finding("passed"), Finding("passed", graded=4), Finding("declined")


@pytest.mark.parametrize(
    ("findings", "problems"), [([EMPTY, DECLINED], 1), ([EMPTY, JUDGED, DECLINED], 0), ([EMPTY], 0)]
)
def test_empty_outputs_do_not_make_up_for_declined_cases(findings, problems):
    records = [Record("", {}, 0, finding) for finding in findings]
    assert len(idle_operators([TRIAL] * len(records), records)) == problems
