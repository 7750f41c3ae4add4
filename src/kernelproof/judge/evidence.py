"""Adds to what a target gave all else that a report shows beside it."""

import contextlib
from collections.abc import Sequence

from ..core.results import Evidence
from ..core.text import output_labels
from ..references import Undefined
from .finding import Finding
from .solved import SolvedTrial


def completed(
    seen: Sequence[Evidence], solved: SolvedTrial, house: bool, oracle: Finding | None = None
) -> tuple[Evidence, ...]:
    """One for each output."""
    labels = output_labels(solved.case)
    every = (*seen, *(Evidence() for _ in labels[len(seen) :]))
    for evidence, label in zip(every, labels, strict=False):
        evidence.name = label
    if solved.trial.check != "rejection" and solved.objection is None and not solved.case.placement.sampled:
        with contextlib.suppress(Undefined):
            _add_reference(every, solved, house)
    if oracle is not None:
        for evidence, theirs in zip(every, oracle.evidence, strict=False):
            evidence.oracle, evidence.oracle_wrong = theirs.got, theirs.wrong
        for evidence in every:
            evidence.oracle_note = oracle.symptom if oracle.verdict == "disputed" else oracle.message
    return every


def _add_reference(every: Sequence[Evidence], solved: SolvedTrial, house: bool) -> None:
    for evidence, expectation in zip(every, solved.expectations(house), strict=True):
        if evidence.expected is None:
            got, value = evidence.got, expectation.value
            evidence.expected, evidence.low, evidence.high = value, expectation.low, expectation.high
            if (
                got is not None
                and (got.shape, got.dtype) == (value.shape, value.dtype)
                and solved.solution.is_unique
            ):
                evidence.wrong = expectation.wrong(got)
