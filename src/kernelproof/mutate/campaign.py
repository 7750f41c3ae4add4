"""A run over all jobs: the control, then mutants until enough of them have compiled."""

import sys
import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from .. import references
from ..core.errors import SetupError
from ..core.trial import Check
from ..devices.source.text import DIRECTIVE, code_of
from ..generate.plan import PROFILES, Draws, batches, plan, replacements
from ..operators.registry import operator_of
from ..run.pool import Pool
from ..run.progress import Progress
from ..run.scope import in_order
from ..run.settings import Settings
from .control import Launched
from .job import Fate, MutantJob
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
    def __init__(self, snapshot: Snapshot, scratch: Path, settings: Settings, progress: Progress) -> None:
        self._snapshot, self._settings, self._progress = snapshot, settings, progress
        self._pool = Pool(settings.jobs, MutantJob, snapshot, scratch / "cache", settings, sys.path)
        self._conditions: dict[str, str] = {}
        """For each file, a digest of all that decides the fates of its mutants."""
        self.compiler = ""
        self.ops: list[str] = []
        self.files: list[str] = []
        self.not_launched: list[str] = []
        """The entries that no case ran."""
        self.trials = self.official_cases = 0

    def close(self) -> None:
        self._pool.close()
        self._progress.clear()

    def control(self, wanted: list[str]) -> None:
        """Choose the files of the `wanted` operators, and see them pass unmutated."""
        snapshot, settings = self._snapshot, self._settings
        self.compiler = self._pool.call("compiler")
        roots = {unit.file for unit in snapshot.units if unit.op in wanted}
        units = [unit for unit in snapshot.units if unit.file in roots]
        self.files, self.ops = snapshot.files_private_to(roots), in_order(unit.op for unit in units)
        everything = [one for op in self.ops for one in self._control_of(op)]
        checkable, official = self._pool.call("control_plainly", roots, official_tests(self.ops))
        self._pool.each("prepare", everything, checkable, official)
        self.trials, self.official_cases = len(everything), len(official)
        launched = {entry for one in everything for entry in one.entries}
        self.not_launched = sorted({entry for unit in units for entry in unit.entries} - launched)
        shared = snapshot.digest, content_digest(_JUDGES), self.compiler, settings.timeout, settings.sanitize
        for file in self.files:
            ops = {unit.op for unit in snapshot.units_with(file)}
            cases = [one.trial.id for one in everything if operator_of(one.trial.case).name in ops]
            cases += [test.case.id for test in official if test.case.op in ops]
            self._conditions[file] = digest(shared, cases)

    def compiled(self, mutants: list[Mutant]) -> list[Mutant]:
        """Without those in a branch of `#if`, or in a header, that the defines leave out."""
        ends = {file: _conditional_lines(self._snapshot.sources[file]) for file in self.files}
        stretch_of = {one: (one.file, max(n for n in ends[one.file] if n < one.line)) for one in mutants}
        stretches = list(dict.fromkeys(stretch_of.values()))
        is_compiled = dict(zip(stretches, self._pool.map("is_compiled", stretches), strict=True))
        return [one for one in mutants if is_compiled[stretch_of[one]]]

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
                        self._snapshot.require_unchanged()
                        journal.add(key, fate)
                    fates[mutant] = fate
                    counts.update([fate.verdict] + ["resumed"] * bool(earlier))
                    self._progress.status(_status(counts, sample))

        list(self._pool.spread(work, range(len(self._pool))))
        if counts["resumed"]:
            self._progress.line(f"resumed: {counts['resumed']:,} of {len(fates):,} mutants were tried before")
        return [(mutant, fate) for mutant, fate in fates.items() if fate]

    def _control_of(self, op: str) -> list[Launched]:
        profile, seed = PROFILES[self._settings.profile], self._settings.seed
        by_id: dict[str, Launched] = {}

        def run(runs: list[Draws]) -> None:
            work = batches([replace(draws, claims=self._snapshot.claims[op]) for draws in runs])
            for done, batch in enumerate(self._pool.map("control", [(batch,) for batch in work]), 1):
                for one in batch:
                    by_id.setdefault(one.trial.id, one)
                self._progress.status(f"control, {op}: {done / len(work):.0%}")

        run([draws for check in _CHECKS for draws in plan(op, check, profile, seed)])
        if taken := self._snapshot.taken.get(op):
            counts = Counter(one.trial.check for one in by_id.values() if one.is_to_replace)
            run([draws for check, n in counts.items() for draws in replacements(op, check, n, seed, taken)])
        if not any(one.entries for one in by_id.values()):
            raise SetupError(
                f"no case of {op} ran a kernel, so a score would mean nothing: "
                "'kernelproof check --device host' says why"
            )
        self._progress.line(f"control, {op}: no failure in {len(by_id):,} trials")
        return list(by_id.values())


def _conditional_lines(source: str) -> list[int]:
    """0, and the last line of each `#if`, `#else` and `#endif`."""
    found = (
        one for one in DIRECTIVE.finditer(code_of(source)) if one["word"].startswith(("if", "el", "endif"))
    )
    return [0, *(source.count("\n", 0, one.end()) + 1 for one in found)]


def _status(counts: Counter[str], sample: int) -> str:
    killed, survived = counts["killed"], counts["survived"]
    return (
        f"{killed + survived:,} of {sample:,}: {killed:,} killed, {survived:,} survived "
        f"({counts['uncompiled']:,} more did not compile)"
    )
