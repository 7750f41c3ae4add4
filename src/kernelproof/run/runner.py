"""What the command line, the pytest plugin and the gate call. It spreads a step over the jobs."""

import copy
import platform
import sys
import threading
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from importlib import metadata

from ..core.errors import SetupError
from ..core.results import Fault, Reason, RunInfo, Section, counts_text, joined_scope
from ..core.trial import CHECKS, Check
from ..generate.plan import PROFILES, Draws, Profile, batches, plan, plan_for_nodes, replacements
from ..judge.known import Known, load_known
from ..operators.registry import OPERATORS
from ..targets.base import WITHOUT_GPU, TargetInfo
from ..targets.spec import WITH_SOURCE, TargetSpec
from .compile_check import Compiled, compile_section
from .device_choice import choose_device, gpu_obstacle
from .job import Job
from .known.excusing import excuse, set_aside_echoes
from .known.recording import record_faults
from .known.settling import settling_records
from .pool import Pool
from .progress import Progress
from .record import Record
from .saved import LastRun
from .scope import Scope
from .settings import Settings
from .stand_in.environment import gets_stand_in
from .summary import summarise
from .triage.deaths import blame_deaths
from .triage.triage import Triage

_PACKAGES = ("kernelproof", "onnx", "numpy", "hypothesis")


class Runner:
    def __init__(self, scope: Scope, progress: Progress | None = None) -> None:
        self.scope = scope
        self.order = scope.ops
        """That in which the operators are taken, which the progress counts by."""
        self.settings = settings = scope.settings
        self.profile, self.progress = PROFILES[settings.profile], progress or Progress()
        self.known = _known_of(settings)
        self.unfinished: Section | None = None
        """What the check in hand has found so far, after an interruption."""
        self.reported: dict[tuple[str, str], list[Fault]] = {}
        """The new faults of each step that is done."""
        self._last_run = LastRun(settings.out, bool(settings.models))
        self._built: set[str] = set()
        specs = list(filter(None, (settings.target, settings.base)))
        if settings.sanitize and not _may_be_sanitized(settings):
            raise SetupError(
                f"--sanitize needs a target that kernelproof builds: {WITH_SOURCE}, or exec: with a program "
                "from 'kernelproof cxx'. With --device host, it also checks the CUDA kernels of exec:, "
                "python:, backend: and ort-plugin: targets"
            )
        self.pool = Pool(settings.jobs, Job, settings, sys.path)
        try:
            needs_choice = settings.device == "cuda" or any(spec.needs_device_choice for spec in specs)
            self.device, reason = choose_device(settings.device) if needs_choice else (settings.device, "")
            self.on_stand_in = gets_stand_in(
                settings.target, settings.device_for(settings.target, self.device)
            )
            has = scope.has, scope.base_has
            if settings.sanitize and settings.target.kind == "ort-plugin" and not self.on_stand_in:
                raise SetupError("--sanitize checks a plugin only on the host device: add --device host")
            on_cuda = [spec for spec, own in zip(specs, has, strict=False) if self._runs_as_cuda(spec, own)]
            found = self.pool.each("open", self.device, has, on_cuda, (scope.claims, scope.base_claims))[0]
            in_force = self.known.in_force(found[0].device, settings.sanitize)
            in_force += self.known.in_force("host", settings.sanitize) if self.on_stand_in else []
            self.pool.each("avoid", [(entry.op, entry.where) for entry in in_force if entry.witness.then])
        except BaseException:
            self.pool.close()
            raise
        self.info, *base = (
            self._run_info(spec, info, reason) for spec, info in zip(specs, found, strict=True)
        )
        self.base_info = base[0] if base else None
        self._updating = threading.Lock()
        self.triage = Triage(settings, self.pool, self.progress, self.known, self.device, self.info.device)

    @cached_property
    def on_gpu(self) -> bool:
        """A target that does not say where it computes is taken to use a GPU if there is one."""
        if self.info.device != "external":
            return self.info.device not in WITHOUT_GPU
        return self.settings.device != "host" and not gpu_obstacle()

    def _runs_as_cuda(self, spec: TargetSpec, has: Collection[str] | None) -> bool:
        """Whether it is a backend whose CUDA device works on the stand-in, whichever operators are chosen."""
        if spec.kind != "backend" or not gets_stand_in(spec, self.settings.device):
            return False
        ops = [op for op in dict.fromkeys([*self.scope.all_ops, *OPERATORS]) if has is None or op in has]
        return bool(self.pool.call("launches_on_cuda", spec, ops, self.settings.timeout))

    def update_info(self) -> None:
        """A target may start CUDA at any case. All lanes share `info`, so it is changed in place."""
        settings = self.settings
        if not any(spec and spec.has_own_host_code for spec in (settings.target, settings.base)):
            return
        for infos in self.pool.each("infos"):
            with self._updating:
                for info, now in zip((self.info, self.base_info), infos, strict=False):
                    if info and now.device == "host":
                        info.scope = joined_scope([info.scope, now.scope])
                        info.device, info.device_detail = now.device, now.device_detail
        self.triage.target_device = self.info.device

    def lanes(self, order: list[str]) -> "list[Runner]":
        """A runner for each job. They may work side by side, on different operators."""
        lanes = [copy.copy(self) for _ in range(len(self.pool))]
        for lane, pool in zip(lanes, self.pool.split(), strict=True):
            lane.pool, lane.triage = pool, replace(self.triage, pool=pool, witnesses={})
            lane.order = order
        return lanes

    def close(self) -> None:
        self.pool.close()
        self.progress.clear()

    def section(self, op: str, check: str) -> Section:
        """Run one of the scope's steps."""
        if lack := self.scope.lack(op):
            return Section(op, check, problems=[lack])
        if misfit := self.scope.misfit(check):
            section = Section(op, check, reasons=[Reason("not run", misfit, 0)])
        elif check in CHECKS:
            section = self._cases_section(op, check)
        else:
            command = self.settings.command(self.device, "", op)
            section = compile_section(op, self.compiled(self.settings.target, op), command)
        self.progress.step(op, self.order, f"{op} {check}: {counts_text(section.counts)}", section.failed)
        return section

    def _cases_section(self, op: str, check: Check) -> Section:
        self.build(op)
        records: dict[str, Record] = {}
        try:
            retried = self.triage.examine(self._last_run.trials(op, check))
            for record in retried:
                self.progress.line(f"retried {record.id} from the last run: {record.verdict}")
            self.judge(op, check, records)
            found = list(records.values())
            plain = self.reported.get((op, "agreement"), [])
            more = (
                settling_records(self.settings, found, partial(self._extra_records, op, check))
                if self.settings.write_known
                else []
            )
            set_aside_echoes(self.triage, op, check, found + retried + more, plain)
            excuses = excuse(self.triage, op, check, found)
            more = [r for r in more if not any(one.failures([r]) for one in excuses.each)]
            failures = [record for record in found + more if record.verdict == "failed"]
            groups = self.triage.faults(op, check, failures, found + more, plain)
            # A saved case counts only if this seed misses its fault, so that a second run repeats the first.
            shown = [fault for fault, _ in groups] + excuses.faults
            missed = [r for r in retried if r.verdict == "failed" and not any(map(r.is_part_of, shown))]
            groups += self.triage.faults(op, check, missed, found, plain)
            found += missed
            faults = [fault for fault, _ in groups]
            if self.settings.write_known is not None:
                faults = record_faults(self.triage, self.settings.write_known, excuses, groups, found, more)
        except BaseException:  # An interruption reaches a lane as the death of its job.
            self.unfinished = _unfinished(op, check, list(records.values()))
            raise
        self._last_run.drop(op, check, faults)
        self.reported[op, check] = faults
        section = summarise(op, check, found, every_cell=not self.settings.models)
        section.faults = faults + excuses.faults
        section.problems += excuses.problems + excuses.growths
        section.warnings += excuses.warnings
        section.oracle_faults = self.triage.oracle_faults(op, found)
        section.reasons += self.scope.reasons(op)
        return section

    def build(self, op: str) -> None:
        if op not in self._built:
            self.progress.status(f"{op}: building")
            list(self.pool.map("build", [(op, part, len(self.pool)) for part in range(len(self.pool))]))
            self._built.add(op)

    def _extra_records(self, op: str, check: Check, profile: Profile, seed: int) -> list[Record]:
        found: dict[str, Record] = {}
        self.judge(op, check, found, (profile, seed))
        return list(found.values())

    def judge(
        self, op: str, check: Check, records: dict[str, Record], extra: tuple[Profile, int] | None = None
    ) -> None:
        """Add the run's trials to `records`, by id, or else those of an `extra` profile and seed."""
        profile, seed = extra or (self.profile, self.settings.seed)
        if self.settings.models:
            runs = plan_for_nodes(self.scope.nodes_of(op), check, profile, seed)
        else:
            runs = plan(op, check, profile, seed, profile.deep and self.on_gpu)
        self._judge_runs(op, check, [draws for draws in runs if not draws.heavy], records, bool(extra))
        # The search for a large case that it takes is long, and in vain if it has taken no small one.
        takes_some = not all(record.finding.is_refusal for record in records.values())
        heavy = [replace(draws, seeks_stand_ins=takes_some) for draws in runs if draws.heavy]
        self._judge_runs(op, check, heavy, records, bool(extra))
        # Kernels for one dtype would otherwise meet only a few cases.
        if check != "rejection" and (usage := self.scope.usage.get(op)):
            declined = [record.origin for record in records.values() if record.verdict == "declined"]
            count = sum(isinstance(origin, Draws) and origin.is_random for origin in declined)
            self._judge_runs(
                op, check, replacements(op, check, count, seed, usage.taken), records, bool(extra)
            )
        self.update_info()
        records |= {record.id: record for record in blame_deaths(self.triage, list(records.values()))}

    def _judge_runs(
        self, op: str, check: Check, runs: list[Draws], records: dict[str, Record], extra: bool
    ) -> None:
        work = batches([replace(draws, claims=self.scope.claims.get(op, ())) for draws in runs])
        failed = sum(record.verdict == "failed" for record in records.values())
        for done, batch in enumerate(self.pool.map("run", [(batch, extra) for batch in work]), 1):
            self.triage.keep_deaths(batch)
            for record in batch:
                # Equal cases for different nodes of a model count once for each.
                key = " ".join([record.id, *record.nodes])
                if (first := records.setdefault(key, record)) is record:
                    failed += record.verdict == "failed"
                elif isinstance(record.origin, Draws):
                    first.redrawn.append(record.origin)
            step = f"{op} {check}" + ", settling" * extra
            self.progress.status(f"{step}: {done / len(work):.0%}, {len(records):,} cases, {failed:,} failed")

    def compiled(self, spec: TargetSpec, op: str) -> list[Compiled]:
        self.progress.status(f"{op}: compiling for each architecture")
        parts, everything = len(self.pool), self.settings.profile == "deep"
        shares = self.pool.map("compile", [(spec, op, everything, part, parts) for part in range(parts)])
        return [result for share in shares for result in share]

    def _run_info(self, spec: TargetSpec, info: TargetInfo, reason: str) -> RunInfo:
        settings = self.settings
        versions = {"python": platform.python_version()} | {
            name: metadata.version(name) for name in _PACKAGES
        }
        return RunInfo(
            target=str(spec),
            device=info.device,
            device_detail=info.device_detail,
            device_reason=reason if spec.needs_device_choice else "",
            scope=info.scope,
            profile=settings.profile,
            seed=settings.seed,
            strict=settings.strict,
            sanitize=settings.sanitize,
            versions=versions | info.versions,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            models=[str(path) for path in settings.models],
        )


def _may_be_sanitized(settings: Settings) -> bool:
    """What depends on the program, or on the machine, shows when the target starts."""
    target = settings.target
    may_get_host = settings.device == "host" or (settings.device == "auto" and target.needs_device_choice)
    return target.uses_device or target.kind == "exec" or (target.has_own_host_code and may_get_host)


def _known_of(settings: Settings) -> Known:
    paths = [settings.known] if settings.known else []
    if (written := settings.write_known) and written.exists():
        paths = [path for path in paths if path.resolve() != written.resolve()] + [written]
    files = [load_known(path) for path in paths]
    accepted = {key: reason for file in files for key, reason in file.regressions.items()}
    return Known([entry for file in files for entry in file.faults], accepted)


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
