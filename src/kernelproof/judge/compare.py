"""A target's outputs against the reference."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..core.case import Array
from ..core.dtypes import dtype_name
from ..core.results import Evidence
from ..core.text import element_text, number_text, output_labels
from ..references import Expectation
from ..references.reference import Solution
from .causes import causes_in
from .clues import Clues, place_clues, shape_clues, value_signs
from .finding import Finding
from .solved import SolvedTrial

_MOST_PLACES = 4
_GRAVEST_FIRST = ("failed", "disputed", "passed")


def compare(solved: SolvedTrial, got: Sequence[Array], house_bounds: bool, house_rules: bool) -> Finding:
    """With `house_rules`, no other reading of a ruling is entertained."""
    solution = solved.nearest_to(got)
    expectations = solved.expectations(house_bounds, solution)
    pairs = zip(expectations, got, strict=True)
    with solved.asking():
        findings = [
            _compare_one(solved, solution, index, *pair, house_rules) for index, pair in enumerate(pairs)
        ]
    gravest = min(range(len(findings)), key=lambda index: _GRAVEST_FIRST.index(findings[index].verdict))
    finding = findings[gravest]
    finding.evidence = tuple(evidence for one in findings for evidence in one.evidence)
    finding.graded = sum(one.graded for one in findings)
    if finding.verdict == "passed":
        finding.share = max((one.share for one in findings if one.share is not None), default=None)
        finding.loose = sum(one.loose() for one in expectations) / max(1, sum(array.size for array in got))
    elif label := output_labels(solved.case)[gravest]:
        finding.message = f"{label}: {finding.message}"
    return finding


def _compare_one(
    solved: SolvedTrial,
    solution: Solution,
    index: int,
    expectation: Expectation,
    got: Array,
    house_rules: bool,
) -> Finding:
    """Of a sampled output, `got` and the expectation hold only the sample."""
    expected, at = expectation.value, solved.positions(index)
    evidence = Evidence(expected, expectation.low, expectation.high, got)
    if got.dtype != expected.dtype:
        message = f"got {dtype_name(got.dtype)}, expected {dtype_name(expected.dtype)}"
        return Finding("failed", "wrong dtype", message, evidence=(evidence,))
    if got.shape != expected.shape:
        message = f"got {list(got.shape)}, expected {list(expected.shape)}"
        clues = shape_clues(expected.shape, got.shape)
        return Finding("failed", "wrong shape", message, evidence=(evidence,), clues=clues)
    evidence.wrong = wrong = expectation.wrong(got)
    graded = wrong.size if expectation.graded is None else int(np.count_nonzero(expectation.graded))
    found = partial(Finding, evidence=(evidence if at is None else Evidence(),), graded=graded)
    if not wrong.any():
        return found("passed", share=expectation.share(got))
    message = mismatch_text(expectation, got, wrong, solution.results[index].shape, at)
    if not house_rules and (rulings := solution.defensible(index, got, at)):
        return found("disputed", ", ".join(ruling.name for ruling in rulings), message)
    signs, causes = value_signs(expected, got, wrong), causes_in(solved.case, expected, got, wrong)
    clues = place_clues(wrong, signs) if at is None and not solved.case.placement.tiles else Clues(signs)
    return found("failed", "wrong values", message, causes=causes, clues=clues)


def mismatch_text(
    expectation: Expectation, got: Array, wrong: NDArray[np.bool_], shape: tuple[int, ...], at: Array | None
) -> str:
    def in_output(place: int) -> list[int]:
        return list(map(int, np.unravel_index(place if at is None else at[place], shape)))

    expected, low, high = expectation.value, expectation.low, expectation.high
    places = np.flatnonzero(wrong)
    lines = [f"{places.size:,} of {wrong.size:,} {'' if at is None else 'sampled '}elements are wrong"]
    for place in places[:_MOST_PLACES]:
        index = tuple(map(int, np.unravel_index(place, wrong.shape)))
        alike = number_text(got[index]) == number_text(expected[index])
        if low is None or high is None or low[index] == high[index]:
            allowed = "only that"
        else:
            allowed = f"{number_text(low[index])} to {number_text(high[index])}"
        lines.append(
            f"  at {in_output(place)}: got {element_text(got, index, alike)}, "
            f"expected {element_text(expected, index, alike)}, allowed {allowed}"
        )
    if places.size > _MOST_PLACES:
        lines.append(f"  the last is at {in_output(places[-1])}")
    return "\n".join(lines)
