"""Generated cases with their expected outputs and bounds, as folders for other runners."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..core.case import Array, Case, Placement
from ..core.case_folder import write_call, write_notes
from ..core.trial import Trial
from ..operators.blame import blamed
from ..operators.registry import OPERATORS
from ..operators.solving import call_of, objection_to, solve
from ..references.reference import Solution
from .draws import generate
from .plan import endless

_MOST_BARREN_RUNS = 100
"""An operator may have fewer distinct cases than are asked for."""


def export_cases(folder: Path, op: str, seed: int, count: int) -> int:
    """Returns how many there are."""
    written = 0
    for case in itertools.islice(_distinct_cases(op, seed), count):
        destination, solution = folder / f"test_{op.lower()}_{case.id}", solve(case)
        with blamed(OPERATORS[op], "reference", case):
            answers, rulings = _answers(solution), [ruling.name for ruling in solution.rulings()]
        write_call(destination, call_of(case), answers)
        several = {} if solution.is_unique else {"several_answers": True}
        write_notes(destination, Trial("agreement", case), op=op, house_rulings=rulings, **several)
        written += 1
    return written


def _distinct_cases(op: str, seed: int) -> Iterator[Case]:
    seen, barren = set(), 0
    for draws in endless(op, seed):
        if (barren := barren + 1) > _MOST_BARREN_RUNS:
            return
        for trial in generate(draws):
            case = replace(trial.case, placement=Placement())
            if case.id not in seen and not objection_to(case):
                seen.add(case.id)
                barren = 0
                yield case


def _answers(solution: Solution) -> dict[str, Array]:
    answers: dict[str, Array] = {}
    for index in range(len(solution.results)):
        expectation = solution.expect(index, solution.readings(index, house=False))
        parts = {
            "output": expectation.value,
            "low": expectation.low,
            "high": expectation.high,
            "graded": expectation.graded,
        }
        answers |= {f"{name}_{index}": array for name, array in parts.items() if array is not None}
    return answers
