"""For strategies that have to know what the reference makes of a case."""

from ....core.case import Case
from ....references import Undefined
from ....references.families import REFERENCES
from ....references.reference import Solution


def solved(case: Case) -> Solution:
    return REFERENCES[case.op].solve(case.opset, case.attributes, case.inputs, case.outputs)


def has_answer(case: Case) -> bool:
    """A valid case has none where rounding would decide the shape of its output."""
    try:
        solved(case)
    except Undefined:
        return False
    return True
