"""Runs one check of one operator over all jobs, and turns its failures into faults."""

import platform
import time
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from typing import Literal

from ..cases.text import case_text
from ..cases.trial import Check, Trial
from ..errors import SetupError
from ..generation.plan import PROFILES, batches, plan, plan_for_nodes
from ..judging.faults import Group, separate
from ..judging.known import Known, KnownFault, load_known
from ..judging.record import Record
from ..results.model import Fault, Predicate, RunInfo, Section
from ..targets.base import TargetInfo
from ..targets.spec import TargetSpec
from .compile_check import Compiled, compile_section
from .device_choice import choose_device
from .pool import Pool
from .progress import Progress
from .saved import LastRun, save_failure
from .scope import Scope
from .settings import Settings
from .station import Station
from .summary import summarise

_PACKAGES = ("kernelproof", "onnx", "onnxruntime", "numpy", "hypothesis")


class Runner:
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings, self.scope = settings, Scope.of(settings)
        self.profile, self.progress = PROFILES[settings.profile], progress or Progress()
        self.known = _known_of(settings)
        self.unfinished: Section | None = None
        """What the check in hand has found so far, after an interruption."""
        self._last_run = LastRun(settings.out, bool(settings.models))
        self._built: set[str] = set()
        specs = list(filter(None, (settings.target, settings.base)))
        if settings.sanitize and not settings.target.uses_device:
            raise SetupError(
                "--sanitize needs a target that kernelproof builds: builtin, kernels:DIR or upstream:DIR"
            )
        self.pool = Pool(settings.jobs, Station, settings)
        try:
            needs_choice = settings.device == "cuda" or any(spec.uses_device for spec in specs)
            self.device, reason = choose_device(settings.device) if needs_choice else (settings.device, "")
            found = self.pool.each("open", self.device)[0]
        except BaseException:
            self.pool.close()
            raise
        self.info, *base = (
            self._run_info(spec, info, reason) for spec, info in zip(specs, found, strict=True)
        )
        self.base_info = base[0] if base else None

    def close(self) -> None:
        self.pool.close()
        self.progress.clear()

    def section(self, op: str, check: Check) -> Section:
        self.build(op)
        records: dict[str, Record] = {}
        try:
            retried = self.examine(self._last_run.trials(op, check))
            for record in retried:
                self.progress.line(f"retried {record.id} from the last run: {record.verdict}")
            self.judge(op, check, records)
            found = list(records.values())
            known, problems = self.apply_known(op, check, found)
            faults = self.faults(op, check, [record for record in found if record.verdict == "failed"], found)
            # A saved case counts only if this seed misses its fault, so that a second run repeats the first.
            missed = [
                r for r in retried if r.verdict == "failed" and not any(map(r.is_part_of, faults + known))
            ]
            faults += self.faults(op, check, missed, found)
            found += missed
        except KeyboardInterrupt:
            self.unfinished = _unfinished(op, check, list(records.values()))
            raise
        self._last_run.drop(op, check, faults)
        section = summarise(op, check, found, every_cell=not self.settings.models)
        section.faults, section.problems = faults + known, problems
        section.oracle_faults = self._oracle_faults(op, found)
        section.reasons += self.scope.reasons(op)
        return section

    def build(self, op: str) -> None:
        if op not in self._built:
            self.progress.status(f"{op}: building")
            list(self.pool.map("build", [(op, part, len(self.pool)) for part in range(len(self.pool))]))
            self._built.add(op)

    def judge(self, op: str, check: Check, records: dict[str, Record]) -> None:
        """Add the generated trials to `records`, by id."""
        if self.settings.models:
            runs = plan_for_nodes(self.scope.templates_of(op), check, self.profile, self.settings.seed)
        else:
            runs = plan(op, check, self.profile, self.settings.seed)
        work, failed, seen = batches(runs), 0, set()
        for done, batch in enumerate(self.pool.map("run", [(batch,) for batch in work]), 1):
            for record in batch:
                # Equal cases for different nodes of a model count once for each.
                if (record.id, record.nodes) not in seen:
                    key = record.id if not record.nodes else f"{record.id} {record.nodes[0]}"
                    seen.add((record.id, record.nodes))
                    records[key] = record
                    failed += record.verdict == "failed"
            self.progress.status(
                f"{op} {check}: {done / len(work):.0%}, {len(records):,} cases, {failed:,} failed"
            )

    def examine(self, trials: list[Trial]) -> list[Record]:
        return list(self.pool.map("examine", [(trial,) for trial in trials]))

    def compiled(self, spec: TargetSpec, op: str) -> list[Compiled]:
        self.progress.status(f"{op}: compiling for each architecture")
        parts, everything = len(self.pool), self.settings.profile == "deep"
        shares = self.pool.map("compile", [(spec, op, everything, part, parts) for part in range(parts)])
        return [result for share in shares for result in share]

    def compile_section(self, op: str) -> Section:
        results = self.compiled(self.settings.target, op)
        return compile_section(op, results, self.settings.command(self.device, "", op))

    def apply_known(self, op: str, check: Check, records: list[Record]) -> tuple[list[Fault], list[str]]:
        """Mark the failures that an entry covers, if its witness still fails. Stale entries are problems."""
        entries = [
            entry
            for entry in self.known.faults
            if (entry.op, entry.witness.check) == (op, check)
            and entry.device in ("", self.info.device)
            and self.settings.sanitize >= entry.sanitize
        ]
        faults, problems = [], []
        for entry, witness in zip(entries, self.examine([entry.witness for entry in entries]), strict=True):
            if (witness.verdict, witness.finding.symptom) == ("failed", entry.symptom):
                covered = [
                    record
                    for record in records
                    if record.verdict == "failed"
                    and entry.covers(op, check, record.finding.symptom, record.traits)
                ]
                for record in covered:
                    record.finding.verdict = "known"
                fault = _fault(Group(entry.witness, witness, entry.where, covered), "known")
                faults.append(replace(fault, reason=entry.reason))
            elif problem := self._stale(entry, witness):
                problems.append(problem)
        return faults, problems

    def faults(self, op: str, check: Check, failures: list[Record], records: list[Record]) -> list[Fault]:
        """The distinct faults behind `failures`, shrunk and saved."""
        by_symptom: dict[object, list[Record]] = defaultdict(list)
        for record in failures:
            # Under the gate, one lost dtype is both declined and, on cases that a ruling touches, disputed.
            by_symptom[
                record.finding.symptom if record.verdict == "failed" else record.verdict == "not run"
            ].append(record)
        passes = [record for record in records if record.verdict == "passed"]
        seconds = self.profile.shrink_seconds
        deadline = time.monotonic() + 4 * seconds

        def groups(alike: list[Record]) -> list[Group]:
            defects = {record.traits.get("defect") for record in alike}
            peers = [record for record in passes if record.traits.get("defect") in defects]
            # With no pass to tell it from, a crash or a hang is not worth the time that each retry costs.
            limit = (
                0
                if not passes and alike[0].finding.symptom.startswith(("hang", "crash", "exhausted"))
                else seconds
            )

            def shrink(record: Record, avoid: list[Predicate]) -> tuple[Trial, Record]:
                shrunk: tuple[Trial, Record] = self.pool.call("shrink", record, avoid, deadline, limit)
                return shrunk

            return separate(alike, peers, shrink)

        if failures:
            self.progress.status(f"{op} {check}: shrinking {len(failures):,} failures")
        found = self.pool.spread(groups, by_symptom.values())
        faults = [_fault(group, "failed") for some in found for group in some]
        for fault in faults:
            fault.folder = save_failure(self.settings.out, fault) if self.settings.out else ""
            fault.command = self.settings.command(self.device, fault.folder, op)
        return sorted(faults, key=lambda fault: -fault.count)

    def _stale(self, entry: KnownFault, witness: Record) -> str:
        if witness.verdict in ("passed", "declined"):
            return (
                f"{entry.label} is stale: its witness is now {witness.verdict} on {self.info.device}. "
                "Delete the entry, or give it the 'device' on which it still fails."
            )
        if witness.verdict == "failed" and not self.settings.sanitize:
            shown = witness.finding.symptom
            return f"{entry.label}: its 'symptom' is {entry.symptom!r}, but the witness shows {shown!r}."
        if witness.verdict == "not run" and "dtype" not in witness.traits:
            self.progress.line(f"{entry.label} is not applied: {witness.finding.message}")
        return ""

    def _oracle_faults(self, op: str, records: list[Record]) -> list[Fault]:
        by_symptom = defaultdict(list)
        for record in records:
            if record.oracle is not None:
                by_symptom[record.oracle.symptom].append(record)
        faults = []
        for alike in by_symptom.values():
            smallest = min(alike, key=lambda record: (record.size, record.id))
            assert smallest.oracle is not None
            trial = self.pool.call("recall", smallest)
            fault = _fault(Group(trial, replace(smallest, finding=smallest.oracle), {}, alike), "failed")
            as_target = replace(self.settings, target=TargetSpec("ort"), sanitize=False, strict=False)
            faults.append(replace(fault, id=f"oracle-{fault.id}", command=as_target.command("auto", "", op)))
        return faults

    def _run_info(self, spec: TargetSpec, info: TargetInfo, reason: str) -> RunInfo:
        settings = self.settings
        versions = {"python": platform.python_version()} | {
            name: metadata.version(name) for name in _PACKAGES
        }
        return RunInfo(
            target=str(spec),
            device=info.device,
            device_detail=info.device_detail,
            device_reason=reason if spec.uses_device else "",
            scope=info.scope,
            profile=settings.profile,
            seed=settings.seed,
            strict=settings.strict,
            sanitize=settings.sanitize,
            versions=versions | info.versions,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            models=[str(path) for path in settings.models],
        )


def _known_of(settings: Settings) -> Known:
    paths = [settings.known] if settings.known else []
    if settings.write_known and settings.write_known.exists() and settings.write_known not in paths:
        paths.append(settings.write_known)
    files = [load_known(path) for path in paths]
    accepted = {key: reason for file in files for key, reason in file.regressions.items()}
    return Known([entry for file in files for entry in file.faults], accepted)


def _fault(group: Group, verdict: Literal["failed", "known"]) -> Fault:
    trial, finding = group.witness, group.record.finding
    return Fault(
        id=trial.id,
        op=trial.case.op,
        check=trial.check,
        verdict=verdict,
        symptom=finding.symptom or finding.verdict,
        count=len(group.members),
        where=group.where,
        case=case_text(trial.case),
        message=finding.message,
        nodes=sorted({name for nodes in {member.nodes for member in group.members} for name in nodes}),
        witness=trial,
        evidence=finding.evidence,
    )


def _unfinished(op: str, check: Check, records: list[Record]) -> Section:
    section = replace(summarise(op, check, records), complete=False)
    for record in sorted(records, key=lambda record: record.size):
        if record.verdict == "failed":
            symptom = record.finding.symptom
            fault = next((fault for fault in section.faults if fault.symptom == symptom), None)
            if fault is None:
                note = "The run was interrupted before this was shrunk."
                fault = Fault(record.id, op, check, "failed", symptom, 0, {}, note, record.finding.message)
                section.faults.append(fault)
            fault.count += 1
    return section
