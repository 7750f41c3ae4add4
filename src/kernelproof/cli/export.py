"""`kernelproof export`: generated cases with their expected outputs and bounds, for other runners."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from .. import references
from ..core.case import Array, Case, Placement
from ..core.case_folder import write_call, write_notes
from ..core.files import prepare_folder
from ..core.text import printable
from ..core.trial import Trial
from ..generate.draws import generate
from ..generate.plan import endless
from ..operators.traits import call_of
from ..run.scope import operator_names


def _distinct_cases(op: str, seed: int) -> Iterator[Case]:
    seen = set()
    for draws in endless(op, seed):
        for trial in generate(draws):
            case = replace(trial.case, placement=Placement())
            if case.id not in seen:
                seen.add(case.id)
                yield case


def _answers(case: Case) -> dict[str, Array]:
    expectation = references.expect(case.op, case.opset, case.attributes, case.inputs, house=False)
    parts = {"output_0": expectation.value, "low_0": expectation.low, "high_0": expectation.high}
    return {
        name: array for name, array in (parts | {"graded_0": expectation.graded}).items() if array is not None
    }


def export(folder: Path, ops: tuple[str, ...], seed: int, count: int) -> int:
    names = operator_names(ops)
    prepare_folder(folder)
    for op in names:
        for case in itertools.islice(_distinct_cases(op, seed), count):
            destination = folder / f"test_{op.lower()}_{case.id}"
            write_call(destination, call_of(case), _answers(case))
            rulings = references.house_rulings(op, case.opset, case.attributes, case.inputs)
            write_notes(
                destination, Trial("agreement", case), house_rulings=[ruling.name for ruling in rulings]
            )
    print(printable(f"wrote {count:,} cases of each of {', '.join(names)} to {folder}"))
    return 0
