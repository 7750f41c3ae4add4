"""One job: generates, asks the target and onnxruntime, and judges. It runs in a process of its own."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace

from .. import references
from ..core.errors import BuildError
from ..core.predicates import Predicate, matches
from ..core.results import Evidence
from ..core.trial import Trial
from ..generate.draws import generate, shrink
from ..generate.plan import Draws
from ..generate.trim import trim
from ..judge.finding import Finding
from ..judge.judge import Judge, SolvedTrial
from ..judge.oracle import Oracle
from ..operators.traits import traits_of
from ..targets.base import TargetInfo
from ..targets.spec import TargetSpec
from .compile_check import Compiled, compile_variants
from .record import Record
from .remote import RemoteTarget
from .settings import Settings

_ORACLE_SECONDS = 10.0
_HYPOTHESIS_SHARE = 0.7
"""Of the time for shrinking."""


class Job:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._targets: list[RemoteTarget] = []
        self._judges: list[Judge] = []
        self._unbuildable: dict[str, str] = {}
        self._onnxruntime = RemoteTarget(TargetSpec("ort"), "host", _ORACLE_SECONDS)
        self._oracle = Oracle(self._onnxruntime)

    def open(self, device: str) -> list[TargetInfo]:
        """Start the target, and after it the base if there is one."""
        settings = self._settings
        for spec in filter(None, (settings.target, settings.base)):
            target = RemoteTarget(
                spec, device if spec.uses_device else settings.device, settings.timeout, settings.sanitize
            )
            self._targets.append(target)
            self._judges.append(Judge(target, spec.is_ours, settings.strict))
        return [target.info() for target in self._targets]

    def build(self, op: str, part: int, parts: int) -> None:
        target, *base = self._targets
        # A base that does not compile fails its cases, and whatever mends it is a fix.
        with contextlib.suppress(BuildError):
            for other in base:
                other.build(op, part, parts)
        target.build(op, part, parts)

    def compile(self, spec: TargetSpec, op: str, everything: bool, part: int, parts: int) -> list[Compiled]:
        return compile_variants(spec, op, everything, part, parts)

    def run(self, batch: list[Draws]) -> list[Record]:
        # The gate compares two targets, and needs onnxruntime only to illustrate a regression.
        vote = self._settings.base is None
        records = [self._record(trial, draws, vote) for draws in batch for trial in generate(draws)]
        for record in records:
            for finding in filter(None, (record.finding, record.base, record.oracle)):
                finding.evidence = None
        return records

    def examine(self, trial: Trial) -> Record:
        """Judge one trial, and keep all that a report shows of it."""
        with self._persisting():
            record = self._record(trial, trial, vote=True, keep_oracle=True)
        solved = SolvedTrial(trial)
        for finding in filter(None, (record.finding, record.base)):
            finding.evidence = self._completed(finding.evidence or Evidence(), solved, record.oracle)
        if record.vote != "disagreed":
            record.oracle = None
        return record

    def recall(self, record: Record) -> Trial:
        if isinstance(record.origin, Trial):
            return record.origin
        assert record.origin is not None
        return next(trial for trial in generate(record.origin) if trial.id == record.id)

    def shrink(
        self, record: Record, avoid: list[Predicate], deadline: float, seconds: float
    ) -> tuple[Trial, Record]:
        """The smallest trial that fares as `record` did, and its record with the evidence."""

        def fares_alike(other: Record) -> bool:
            return _outcome(other) == _outcome(record)

        def fails(trial: Trial) -> bool:
            traits = traits_of(trial)
            return not any(matches(where, traits) for where in avoid) and fares_alike(
                self._record(trial, trial)
            )

        seconds = min(seconds, deadline - time.monotonic())
        end = time.monotonic() + seconds
        with self._persisting():
            if seconds > 0 and isinstance(record.origin, Draws):
                trial = shrink(record.origin, record.id, fails, seconds * _HYPOTHESIS_SHARE)
            else:
                trial = self.recall(record)
            # A model fixes dimensions and constants, which trimming would not keep.
            trial = trial if self._settings.models else trim(trial, fails, end)
        if record.finding.symptom.startswith("hang"):
            evidence = self._completed(Evidence(), SolvedTrial(trial), None)
            return trial, Record(trial.id, traits_of(trial), 0, replace(record.finding, evidence=evidence))
        examined = self.examine(trial)
        if fares_alike(examined):
            return trial, examined
        message = f"{record.finding.message}\nIt does not do so on every run."
        return self.recall(record), replace(record, finding=replace(record.finding, message=message))

    @contextlib.contextmanager
    def _persisting(self) -> Iterator[None]:
        """Run a target even on an operator that it was given up on."""
        for target in self._targets:
            target.gives_up = False
        try:
            yield
        finally:
            for target in self._targets:
                target.gives_up = True

    def _record(
        self, trial: Trial, origin: Draws | Trial, vote: bool = False, keep_oracle: bool = False
    ) -> Record:
        solved, traits = SolvedTrial(trial), traits_of(trial)
        record = Record(trial.id, traits, solved.call.elements, self._judges[0](solved), origin=origin)
        if self._settings.base is not None:
            record.base = self._base_finding(solved)
        if vote and trial.check == "agreement":
            record.vote, oracle = self._oracle.vote(solved, traits)
            record.oracle = oracle if keep_oracle or record.vote == "disagreed" else None
        return record

    def _base_finding(self, solved: SolvedTrial) -> Finding:
        op = solved.case.op
        if op not in self._unbuildable:
            try:
                return self._judges[1](solved)
            except BuildError as error:
                self._unbuildable[op] = str(error)
        return Finding("failed", "does not compile", self._unbuildable[op])

    def _completed(self, evidence: Evidence, solved: SolvedTrial, oracle: Finding | None) -> Evidence:
        if evidence.expected is None and solved.trial.check != "rejection" and solved.objection is None:
            with contextlib.suppress(references.Undefined):
                expectation = solved.expectation(self._settings.target.is_ours)
                evidence.expected, evidence.low, evidence.high = (
                    expectation.value,
                    expectation.low,
                    expectation.high,
                )
                got = evidence.got
                if got is not None and (got.shape, got.dtype) == (
                    expectation.value.shape,
                    expectation.value.dtype,
                ):
                    evidence.wrong = expectation.wrong(got)
        if oracle is not None:
            seen = oracle.evidence or Evidence()
            evidence.oracle, evidence.oracle_wrong = seen.got, seen.wrong
            evidence.oracle_note = oracle.symptom if oracle.verdict == "disputed" else oracle.message
        return evidence


def _outcome(record: Record) -> object:
    base = record.base and record.base.verdict
    return record.verdict, record.finding.symptom, base
