"""A run over all jobs: the control, then mutants until enough of them have compiled."""

import threading
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from .. import references
from ..core.trial import Check
from ..generate.plan import PROFILES, batches, plan
from ..run.pool import Pool
from ..run.progress import Progress
from .job import Fate, Launched, MutantJob
from .journal import Journal
from .mutants import Mutant, digest
from .official import official_tests
from .snapshot import Snapshot, content_digest

_CHECKS: tuple[Check, ...] = ("agreement", "capture")
"""A rejection is decided before any launch, so no edit to CUDA source can change one."""
_PACKAGE = Path(__file__).parent.parent
_JUDGES = (
    Path(references.__file__).parent,
    *(_PACKAGE / part for part in ("judge", "targets", "devices", "mutate")),
)


class Campaign:
    def __init__(
        self, snapshot: Snapshot, scratch: Path, jobs: int, timeout: float, progress: Progress
    ) -> None:
        self._snapshot, self._timeout, self._progress = snapshot, timeout, progress
        self._pool = Pool(jobs, MutantJob, snapshot, scratch / "cache", timeout)
        self._conditions: dict[str, str] = {}
        """For each file, a digest of all that decides the fates of its mutants."""
        self.compiler = ""
        self.ops: list[str] = []
        self.files: list[str] = []
        self.trials = self.official_cases = 0

    def close(self) -> None:
        self._pool.close()
        self._progress.clear()

    def control(self, wanted: list[str], every: list[str], profile: str, seed: int) -> None:
        """Choose the files of the `wanted` operators, out of `every` one, and see them pass unmutated."""
        snapshot, judges = self._snapshot, content_digest(_JUDGES)
        self.compiler, units = self._pool.call("describe", every)
        roots = {unit.file for unit in units if unit.op in wanted}
        self.files = snapshot.files_private_to(roots)
        self.ops = list(dict.fromkeys(unit.op for unit in units if unit.file in roots))
        everything = [one for op in self.ops for one in self._control_of(op, profile, seed)]
        official = official_tests(self.ops)
        self._pool.call("control_plainly", roots, official)
        self._pool.each("prepare", units, everything, official)
        self.trials, self.official_cases = len(everything), len(official)
        for file in self.files:
            ops = {unit.op for unit in units if unit.file in snapshot.users_of(file)}
            cases = [one.trial.id for one in everything if one.trial.case.op in ops]
            cases += [test.case.id for test in official if test.case.op in ops]
            self._conditions[file] = digest(snapshot.digest, judges, self.compiler, self._timeout, cases)

    def run(self, mutants: Iterable[Mutant], sample: int, journal: Journal) -> list[tuple[Mutant, Fate]]:
        """The shortest head of `mutants` in which `sample` compile, whatever the number of jobs."""
        waiting, lock = iter(mutants), threading.Lock()
        fates: dict[Mutant, Fate | None] = {}
        counts: Counter[str] = Counter()

        def take() -> Mutant | None:
            with lock:
                mutant = next(waiting, None) if len(fates) - counts["uncompiled"] < sample else None
                if mutant is not None:
                    fates[mutant] = None
                return mutant

        def work(_: object) -> None:
            while mutant := take():
                key = digest(self._conditions[mutant.file], mutant.id)[:32]
                earlier = journal.fates.get(key)
                fate = earlier or self._pool.call("attempt", mutant)
                with lock:
                    if not earlier:
                        journal.add(key, fate)
                    fates[mutant] = fate
                    counts.update([fate.verdict] + ["resumed"] * bool(earlier))
                    self._progress.status(_status(counts, sample))

        list(self._pool.spread(work, range(len(self._pool))))
        if counts["resumed"]:
            self._progress.line(f"resumed: {counts['resumed']:,} of {len(fates):,} mutants were tried before")
        return [(mutant, fate) for mutant, fate in fates.items() if fate]

    def _control_of(self, op: str, profile: str, seed: int) -> list[Launched]:
        work = batches([draws for check in _CHECKS for draws in plan(op, check, PROFILES[profile], seed)])
        by_id: dict[str, Launched] = {}
        for done, batch in enumerate(self._pool.map("control", [(batch,) for batch in work]), 1):
            by_id |= {one.trial.id: one for one in batch}
            self._progress.status(f"control, {op}: {done / len(work):.0%}")
        self._progress.line(f"control, {op}: no failure in {len(by_id):,} trials")
        return list(by_id.values())


def _status(counts: Counter[str], sample: int) -> str:
    killed, survived = counts["killed"], counts["survived"]
    return (
        f"{killed + survived:,} of {sample:,}: {killed:,} killed, {survived:,} survived "
        f"({counts['uncompiled']:,} more did not compile)"
    )
