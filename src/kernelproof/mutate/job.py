"""One job: puts the trials to the control, and then to one mutant after another."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..core.errors import SetupError
from ..core.text import case_text
from ..core.trial import Trial
from ..generate.draws import generate
from ..generate.plan import Draws
from ..judge.judge import Judge
from ..judge.solved import SolvedTrial
from .mutants import Mutant
from .official import OfficialTest
from .snapshot import Snapshot, WorkingCopy
from .subject import DoesNotCompile, Subject, Unit

_FIRST_ROUND = 120
"""So many trials take about as long as a build. Most mutants that a unit shows have died by then."""
_SLOW_SECONDS = 0.03
"""Trials that take longer come last."""


@dataclass(frozen=True)
class Launched:
    """What a trial did in the control."""

    trial: Trial
    entries: tuple[str, ...]
    seconds: float


@dataclass(frozen=True)
class Fate:
    verdict: Literal["killed", "survived", "uncompiled"]
    symptom: str = ""
    """Or the compiler's first error."""
    trial: str = ""
    """The id of the trial that killed it."""
    trials: int = 0
    """How many it faced."""
    official: str = ""
    """The first of ONNX's cases that it fails."""


class MutantJob:
    def __init__(self, snapshot: Snapshot, cache_folder: Path, timeout: float) -> None:
        self._snapshot = snapshot
        self._copy = WorkingCopy(snapshot, Path(tempfile.mkdtemp(), "kernels"))
        self._subject = Subject(self._copy.folder, cache_folder, timeout)
        self._judge = Judge(self._subject, ours=True)
        self._solved_trials: defaultdict[Unit, list[SolvedTrial]] = defaultdict(list)
        self._official: list[OfficialTest] = []

    def describe(self, ops: list[str]) -> tuple[str, list[Unit]]:
        """The compiler, and what it builds for the operators."""
        return self._subject.info().device_detail, self._subject.units(ops)

    def control(self, batch: list[Draws]) -> list[Launched]:
        launched = []
        for trial in (trial for draws in batch for trial in generate(draws)):
            try:
                finding = self._judge(SolvedTrial(trial))
            except DoesNotCompile as error:
                raise _control_failed(str(error)) from error
            if finding.verdict == "failed":
                raise _control_failed(f"{finding.symptom} on {case_text(trial.case)}\n{finding.message}")
            launched.append(Launched(trial, finding.launched, self._subject.spent))
        return launched

    def control_plainly(self, files: set[str], official: list[OfficialTest]) -> None:
        """The two other ways in which a mutant is tried must spare the unmutated kernels too."""
        try:
            self._subject.check_compiles(files)
            failed = self._first_failed(official)
        except DoesNotCompile as error:
            raise _control_failed(str(error)) from error
        if failed:
            raise _control_failed(f"ONNX's {failed} fails")

    def prepare(self, units: list[Unit], launched: list[Launched], official: list[OfficialTest]) -> None:
        """A trial that launches nothing, as for an empty output, cannot depend on the CUDA source."""
        unit_of = {(unit.op, entry): unit for unit in units for entry in unit.entries}
        for control in sorted(launched, key=lambda control: control.seconds > _SLOW_SECONDS):
            if control.entries:
                solved = SolvedTrial(control.trial)
                self._solved_trials[unit_of[solved.case.op, control.entries[0]]].append(solved)
        self._official = official

    def attempt(self, mutant: Mutant) -> Fate:
        files = self._snapshot.users_of(mutant.file)
        units = [unit for unit in self._solved_trials if unit.file in files]
        self._copy.edit(mutant.file, mutant.applied_to(self._snapshot.sources[mutant.file]))
        self._subject.restart()
        try:
            self._subject.check_compiles(files)
            ops = {unit.op for unit in units}
            official = self._first_failed([test for test in self._official if test.case.op in ops])
            self._subject.restart()
            solved_trials = self._in_order(units, mutant)
            for count, solved in enumerate(solved_trials, 1):
                if (finding := self._judge(solved)).verdict == "failed":
                    return Fate("killed", finding.symptom, solved.trial.id, count, official)
        except DoesNotCompile as error:
            return Fate("uncompiled", str(error))
        return Fate("survived", trials=len(solved_trials), official=official)

    def _first_failed(self, tests: list[OfficialTest]) -> str:
        return next(
            (test.name for test in tests if not test.accepts(self._subject.run_plainly(test.case))), ""
        )

    def _in_order(self, units: list[Unit], mutant: Mutant) -> list[SolvedTrial]:
        """The order changes no verdict, only how many builds and trials come before a kill."""

        def has_mutated_kernel(unit: Unit) -> bool:
            return any(entry.partition("<")[0] == mutant.function for entry in unit.entries)

        lists = [self._solved_trials[unit] for unit in sorted(units, key=has_mutated_kernel, reverse=True)]
        rounds = (slice(_FIRST_ROUND), slice(_FIRST_ROUND, None))
        return [solved for part in rounds for solved_trials in lists for solved in solved_trials[part]]


def _control_failed(what: str) -> SetupError:
    return SetupError(
        f"the unmutated kernels fail, so a score would mean nothing: {what}\n"
        "Mend them until 'kernelproof check --device host' passes."
    )
