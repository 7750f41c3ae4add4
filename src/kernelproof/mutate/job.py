"""One job: puts the trials to the control, and then to one mutant after another."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..core.outcomes import NotRun
from ..generate.plan import Draws
from ..judge.judge import Judge
from ..judge.solved import SolvedTrial
from ..operators.registry import load_plugins
from ..run.settings import Settings
from ..targets.sanitizers import RACE_CHECK, worker_launches
from .control import Control, Launched
from .mutants import Mutant
from .official import OfficialTest
from .rules import RACE_RULES
from .service import DoesNotCompile
from .snapshot import Snapshot, Unit
from .subject import Subject

_FIRST_ROUND = 120
"""So many trials take about as long as a build. Most mutants that a unit shows have died by then."""
_SLOW_SECONDS = 0.03
"""Trials that take longer come last."""
_MOST_SANITIZED_ELEMENTS = 1 << 18
_MARK = "kernelproof: this line is compiled"


@dataclass(frozen=True)
class Fate:
    verdict: Literal["killed", "survived", "uncompiled"]
    symptom: str = ""
    """Or the compiler's first error, or why a survivor's trials were not run."""
    trial: str = ""
    """The id of the trial that killed it."""
    trials: int = 0
    """How many it faced."""
    official: str = ""
    """The first of ONNX's cases that it fails."""
    sanitized: bool = False
    """It passed every trial, and then faced them under the race check or all sanitizers."""


class MutantJob:
    def __init__(self, snapshot: Snapshot, cache: Path, settings: Settings, search_path: list[str]) -> None:
        load_plugins(settings.plugins, search_path)
        self._snapshot, self._cache, self._settings = snapshot, cache, settings
        self._ours = snapshot.target.is_ours
        self._subject = Subject(snapshot, cache, settings.timeout)
        self._control = Control(self._subject, self._ours)
        self._solved_trials: defaultdict[Unit, list[tuple[SolvedTrial, Launched]]] = defaultdict(list)
        self._official: list[OfficialTest] = []
        self._checkable: set[str] = set()

    def compiler(self) -> str:
        return self._subject.info().device_detail

    def control(self, batch: list[Draws]) -> list[Launched]:
        return [launched for draws in batch for launched in self._control.trials(draws)]

    def control_plainly(
        self, files: set[str], official: list[OfficialTest]
    ) -> tuple[set[str], list[OfficialTest]]:
        """The files that the host compiles whole, and those of ONNX's cases that the kernels pass."""
        checkable = {file for file in files if not self._subject.first_error([file])}
        return checkable, self._control.passed(official)

    def prepare(self, launched: list[Launched], checkable: set[str], official: list[OfficialTest]) -> None:
        """A trial that launches nothing, as for an empty output, cannot depend on the CUDA source."""
        for control in sorted(launched, key=lambda control: control.seconds > _SLOW_SECONDS):
            solved = SolvedTrial(control.trial)
            for unit in self._snapshot.units:
                if unit.op == solved.operator.name and any(one in unit.entries for one in control.entries):
                    self._solved_trials[unit].append((solved, control))
        self._checkable, self._official = checkable, official

    def is_compiled(self, file: str, after_line: int) -> bool:
        """Whether the preprocessor gets there, for some program."""
        lines = self._snapshot.sources[file].split("\n")
        lines.insert(after_line, f"#error {_MARK}")
        self._subject.edit({file: "\n".join(lines)})
        return bool(self._subject.first_error({unit.file for unit in self._snapshot.units_with(file)}))

    def attempt(self, mutant: Mutant) -> Fate:
        units = self._snapshot.units_with(mutant.file)
        edit = {mutant.file: mutant.applied_to(self._snapshot.sources[mutant.file])}
        self._subject.edit(edit)
        if error := self._subject.first_error({unit.file for unit in units} & self._checkable):
            return Fate("uncompiled", error)
        ops, solved_trials = {unit.op for unit in units}, self._in_order(units, mutant)
        try:
            official = self._first_failed([test for test in self._official if test.case.op in ops])
            self._subject.restart()
            fate = self._faced(self._subject, solved_trials)
            if fate.verdict == "survived" and (self._settings.sanitize or mutant.rule in RACE_RULES):
                fate = self._under_sanitizers(edit, solved_trials, fate)
        except DoesNotCompile as error:
            return Fate("uncompiled", str(error))
        return replace(fate, official=official)

    def _faced(self, subject: Subject, solved_trials: list[SolvedTrial]) -> Fate:
        judge, not_run = Judge(subject, self._ours), ""
        for count, solved in enumerate(solved_trials, 1):
            if (finding := judge(solved)).verdict == "failed":
                return Fate("killed", finding.symptom, solved.trial.id, count)
            if finding.verdict == "not run":
                not_run = not_run or finding.message
        return Fate("survived", not_run, trials=len(solved_trials))

    def _under_sanitizers(self, edit: dict[str, str], solved_trials: list[SolvedTrial], plain: Fate) -> Fate:
        small = [solved for solved in solved_trials if solved.call.elements <= _MOST_SANITIZED_ELEMENTS]
        self._sanitized.edit(edit)
        if (fate := self._faced(self._sanitized, small)).verdict != "killed":
            return replace(plain, sanitized=True)
        # A finding that the unmutated kernels share would kill every survivor.
        self._sanitized.edit({})
        Control(self._sanitized, self._ours).require_pass(small[fate.trials - 1], " --sanitize")
        return replace(fate, trials=plain.trials + fate.trials, sanitized=True)

    @cached_property
    def _sanitized(self) -> Subject:
        tools = worker_launches("host") if self._settings.sanitize else [RACE_CHECK]
        return Subject(self._snapshot, self._cache, self._settings.timeout, tools)

    def _first_failed(self, tests: list[OfficialTest]) -> str:
        outcomes = ((test, self._subject.run_plainly(test)) for test in tests)
        return next(
            (test.name for test, got in outcomes if not (isinstance(got, NotRun) or test.accepts(got))), ""
        )

    def _in_order(self, units: list[Unit], mutant: Mutant) -> list[SolvedTrial]:
        """The order changes no verdict, only how many builds and trials come before a kill."""

        def has_mutated_kernel(unit: Unit) -> bool:
            return any(entry.partition("<")[0] == mutant.function for entry in unit.entries)

        def trials_of(unit: Unit) -> list[SolvedTrial]:
            """A trial whose kernels do not lead to the edit cannot show it."""
            entries = {entry for entry in unit.entries if self._snapshot.leads_to(entry, mutant)}
            return [
                solved
                for solved, control in self._solved_trials[unit]
                if entries.intersection(control.entries)
            ]

        lists = [trials_of(unit) for unit in sorted(units, key=has_mutated_kernel, reverse=True)]
        rounds = (slice(_FIRST_ROUND), slice(_FIRST_ROUND, None))
        return list(dict.fromkeys(solved for part in rounds for own in lists for solved in own[part]))
