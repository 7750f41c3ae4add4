"""What the runner can ask of one job, which lives in a process of its own."""

import contextlib
import ctypes
import gc
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from ..core.layout import LayoutClaims
from ..core.predicates import Predicate
from ..core.trial import Trial
from ..generate.draws import generate
from ..generate.plan import Draws
from ..generate.sweeps import Sweep
from ..judge.caller import with_constants
from ..operators.registry import load_plugins
from ..targets.base import WITHOUT_GPU, TargetInfo
from ..targets.spec import TargetSpec
from .compile_check import compile_variants
from .examiner import Examiner
from .record import Record
from .right_of_way import RightOfWay
from .settings import Settings
from .stand_in.backends import launches_on_cuda
from .sweeping import sweep_records
from .triage.damage import culprit
from .triage.shrinking import Witness, recall, smallest

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class Job:
    compile = staticmethod(compile_variants)
    recall = staticmethod(recall)
    launches_on_cuda = staticmethod(launches_on_cuda)

    def __init__(self, settings: Settings, search_path: Sequence[str]) -> None:
        """`search_path` is where the runner's process found the plugins."""
        load_plugins(settings.plugins, search_path)
        self._settings = settings

    def open(
        self,
        device: str,
        has: Sequence[Collection[str] | None],
        on_cuda: Collection[TargetSpec],
        claims: Sequence[Mapping[str, LayoutClaims]],
    ) -> list[TargetInfo]:
        """Start the target, and after it the base if there is one."""
        self._examiner = Examiner(self._settings, device, has, on_cuda, claims)
        _favour_speed()
        versions = self._examiner.second_opinion.info().versions
        infos = self.infos()
        for target, info in zip(self._examiner.targets, infos, strict=True):
            if self._settings.jobs > 1 and info.device not in WITHOUT_GPU:
                target.right_of_way = RightOfWay()
        return [replace(info, versions=versions | info.versions) for info in infos]

    def infos(self) -> list[TargetInfo]:
        return [target.info() for target in self._examiner.targets]

    def build(self, op: str, part: int, parts: int) -> None:
        self._examiner.build(op, part, parts)

    def run(self, batch: list[Draws], is_extra: bool) -> list[Record]:
        """Extra cases are in no count, so they need no vote and must not use up the run's patience."""
        # The gate compares two targets, and needs onnxruntime only to illustrate a regression.
        vote, records = self._settings.base is None and not is_extra, []
        with self._examiner.targets[0].on_own_account() if is_extra else contextlib.nullcontext():
            for record in chain.from_iterable(self._records(draws, vote) for draws in batch):
                for finding in filter(None, (record.finding, record.base, record.oracle)):
                    finding.evidence = ()
                records.append(record)
        return records

    def _records(self, draws: Draws, vote: bool) -> Iterable[Record]:
        if isinstance(draws.recipe, Sweep):
            return sweep_records(self._examiner, draws, draws.recipe, vote)
        return (self._examiner.record(trial, draws, vote) for trial in generate(draws))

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


def _favour_speed() -> None:
    """Of this process alone: the targets' own were forked before."""
    gc.freeze()
    gc.set_threshold(50_000)
    # Otherwise each large array is mapped anew, and faulted in page by page.
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    mallopt(_M_TRIM_THRESHOLD, 128 << 20)
