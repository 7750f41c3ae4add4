"""Cases modelled on public bug reports, for operators without a kernel. The values are model-labelled."""

import json
from pathlib import Path

import numpy as np
import pytest

from kernelproof.core.case import Case
from kernelproof.core.literal import tensor_from
from kernelproof.core.trial import Trial
from kernelproof.judge.solved import SolvedTrial

CASES = json.loads(Path(__file__).with_name("operator_cases.json").read_text())


def tensor(table):
    return table and tensor_from(
        table | {"values": [float(n) if isinstance(n, str) else n for n in table["values"]]}
    )


@pytest.mark.parametrize("entry", CASES, ids=lambda entry: f"{entry['op']}: {entry['id']}")
def test_the_reference_gives_the_pinned_answer(entry):
    inputs, expected = (tuple(map(tensor, entry[key])) for key in ("inputs", "expected"))
    case = Case(entry["op"], entry["opset"], entry["attributes"], inputs, outputs=(True,) * len(expected))
    for expectation, pinned in zip(
        SolvedTrial(Trial("agreement", case)).expectations(True), expected, strict=True
    ):
        assert expectation.graded is None
        if "atol" in entry:
            np.testing.assert_allclose(expectation.value, pinned, rtol=0, atol=entry["atol"], strict=True)
        else:
            assert not expectation.wrong(pinned).any()
