"""What the runner can ask of one job, which lives in a process of its own."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ..core.predicates import Predicate
from ..core.trial import Trial
from ..generate.draws import generate
from ..generate.plan import Draws
from ..generate.sweeps import Sweep
from ..judge.caller import with_constants
from ..operators.registry import load_plugins
from ..targets.base import TargetInfo
from .compile_check import compile_variants
from .examiner import Examiner
from .record import Record
from .settings import Settings
from .sweeping import sweep_records
from .triage.damage import culprit
from .triage.shrinking import Witness, recall, smallest


class Job:
    compile = staticmethod(compile_variants)
    recall = staticmethod(recall)

    def __init__(self, settings: Settings, search_path: Sequence[str]) -> None:
        """`search_path` is where the runner's process found the plugins."""
        load_plugins(settings.plugins, search_path)
        self._settings = settings

    def open(self, device: str, has: Sequence[Collection[str] | None]) -> list[TargetInfo]:
        """Start the target, and after it the base if there is one."""
        self._examiner = Examiner(self._settings, device, has)
        versions = self._examiner.second_opinion.info().versions
        infos = (target.info() for target in self._examiner.targets)
        return [replace(info, versions=versions | info.versions) for info in infos]

    def build(self, op: str, part: int, parts: int) -> None:
        self._examiner.build(op, part, parts)

    def run(self, batch: list[Draws]) -> list[Record]:
        # The gate compares two targets, and needs onnxruntime only to illustrate a regression.
        vote = self._settings.base is None
        records = []
        for draws in batch:
            if isinstance(draws.recipe, Sweep):
                found = sweep_records(self._examiner, draws, draws.recipe, vote)
            else:
                found = (self._examiner.record(trial, draws, vote) for trial in generate(draws))
            for record in found:
                for finding in filter(None, (record.finding, record.base, record.oracle)):
                    finding.evidence = ()
                records.append(record)
        return records

    def examine(self, trial: Trial, fresh: bool = False) -> Record:
        return self._examiner.examine(trial, fresh)

    def avoid(self, damaging: list[tuple[str, Predicate]]) -> None:
        self._examiner.avoid(damaging)

    def culprit(self, history: list[Trial]) -> Record | None:
        with self._examiner.persisting():
            return culprit(self._examiner, history)

    def shrink(self, record: Record, avoid: list[Predicate], attempts: float) -> Witness:
        witness = smallest(self._examiner, self._settings, record, avoid, attempts)
        if not self._settings.constants:
            return witness
        trial = witness.trial
        parent, then = trial.parent and with_constants(trial.parent), tuple(map(with_constants, trial.then))
        return replace(
            witness, trial=replace(trial, case=with_constants(trial.case), parent=parent, then=then)
        )
