"""Turns failures into faults: the target's, and onnxruntime's."""

import time
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Literal

from ..core.predicates import Predicate
from ..core.results import Fault
from ..core.text import case_text
from ..core.trial import Check, Trial
from ..generate.plan import PROFILES
from ..judge.known import Known
from ..operators.registry import operator_of
from ..targets.spec import TargetSpec
from .fault_groups import Group, separate
from .pool import Pool
from .progress import Progress
from .record import Record
from .saved import save_failure
from .settings import Settings


@dataclass(frozen=True)
class Triage:
    settings: Settings
    pool: Pool
    progress: Progress
    known: Known
    device: str
    """As `--device` takes it, for the commands that are printed."""
    target_device: str
    """As the target names it, and a known fault's `device` does."""

    def examine(self, trials: list[Trial]) -> list[Record]:
        return list(self.pool.map("examine", [(trial,) for trial in trials]))

    def faults(
        self, op: str, check: Check, failures: list[Record], records: list[Record]
    ) -> list[tuple[Fault, Group]]:
        """The distinct faults behind `failures`, shrunk and saved, each with its records."""
        by_symptom: dict[object, list[Record]] = defaultdict(list)
        for record in failures:
            # Under the gate, one lost dtype is both declined and, on cases that a ruling touches, disputed.
            by_symptom[
                record.finding.symptom if record.verdict == "failed" else record.verdict == "not run"
            ].append(record)
        passes = [record for record in records if record.verdict == "passed"]
        seconds = PROFILES[self.settings.profile].shrink_seconds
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
        faults = [(fault_of(group, "failed"), group) for some in found for group in some]
        for fault, _ in faults:
            fault.folder = (
                save_failure(self.settings.out, fault, self.settings, self.target_device)
                if self.settings.out
                else ""
            )
            fault.command = self.settings.command(self.device, fault.folder, op)
        return sorted(faults, key=lambda pair: -pair[0].count)

    def oracle_faults(self, op: str, records: list[Record]) -> list[Fault]:
        by_symptom = defaultdict(list)
        for record in records:
            if record.oracle is not None:
                by_symptom[record.oracle.symptom].append(record)
        faults = []
        for alike in by_symptom.values():
            smallest = min(alike, key=lambda record: (record.size, record.id))
            assert smallest.oracle is not None
            trial = self.pool.call("recall", smallest)
            fault = fault_of(Group(trial, replace(smallest, finding=smallest.oracle), {}, alike), "failed")
            as_target = replace(self.settings, target=TargetSpec("ort"), sanitize=False, strict=False)
            faults.append(replace(fault, id=f"oracle-{fault.id}", command=as_target.command("auto", "", op)))
        return faults


def fault_of(group: Group, verdict: Literal["failed", "known"]) -> Fault:
    trial, finding = group.witness, group.record.finding
    return Fault(
        id=trial.id,
        op=operator_of(trial.case).name,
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
