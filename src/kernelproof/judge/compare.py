"""An output against the reference."""

import numpy as np
from numpy.typing import NDArray

from .. import references
from ..core.case import Array, Case
from ..core.dtypes import dtype_name
from ..core.results import Evidence
from ..core.text import element_text, number_text
from ..references import Expectation
from .finding import Finding

_MOST_PLACES = 4


def compare(case: Case, expectation: Expectation, got: Array, house_rules: bool) -> Finding:
    """With `house_rules`, no other reading of a ruling is entertained."""
    expected = expectation.value
    evidence = Evidence(expected, expectation.low, expectation.high, got)
    if got.dtype != expected.dtype:
        message = f"got {dtype_name(got.dtype)}, expected {dtype_name(expected.dtype)}"
        return Finding("failed", "wrong dtype", message, evidence=evidence)
    if got.shape != expected.shape:
        message = f"got {list(got.shape)}, expected {list(expected.shape)}"
        return Finding("failed", "wrong shape", message, evidence=evidence)
    evidence.wrong = wrong = expectation.wrong(got)
    if not wrong.any():
        return Finding("passed", share=expectation.share(got), evidence=evidence)
    message = mismatch_text(expectation, got, wrong)
    call = case.op, case.opset, case.attributes, case.inputs
    if not house_rules and (reading := references.defensible(*call, got)):
        return Finding("disputed", reading, message, evidence=evidence)
    return Finding("failed", "wrong values", message, evidence=evidence)


def mismatch_text(expectation: Expectation, got: Array, wrong: NDArray[np.bool_]) -> str:
    expected, low, high = expectation.value, expectation.low, expectation.high
    places = np.flatnonzero(wrong)
    lines = [f"{places.size:,} of {wrong.size:,} elements are wrong"]
    for place in places[:_MOST_PLACES]:
        index = tuple(map(int, np.unravel_index(place, wrong.shape)))
        alike = number_text(got[index]) == number_text(expected[index])
        if low is None or high is None or low[index] == high[index]:
            allowed = "only that"
        else:
            allowed = f"{number_text(low[index])} to {number_text(high[index])}"
        lines.append(
            f"  at {list(index)}: got {element_text(got, index, alike)}, "
            f"expected {element_text(expected, index, alike)}, allowed {allowed}"
        )
    if places.size > _MOST_PLACES:
        lines.append(f"  the last is at {list(map(int, np.unravel_index(places[-1], wrong.shape)))}")
    return "\n".join(lines)
