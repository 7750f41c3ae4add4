"""Turns failures into faults: the target's, and onnxruntime's."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...core.predicates import Predicate, matches
from ...core.results import Fault
from ...core.trial import Check, Trial
from ...generate.plan import PROFILES
from ...judge.finding import LATER, OF_PARENT, UNREPEATED
from ...judge.known import Known
from ...targets.spec import TargetSpec
from ..pool import Pool
from ..progress import Progress
from ..record import Death, Record
from ..saved import save_failure
from ..settings import Settings
from ..visibility import hidden_traits, visible
from .faults import fault_of
from .groups import Group, most_promising_first, separate
from .predicates import common_to, flags_of, generalise, without_implied
from .shrinking import NOT_CONFIRMED, Witness

_REJECTIONS_SHARE = 0.25
"""Of the attempts. A target that checks nothing has a fault for each defect."""
_RARE = 0.1
_OF_STRAY_MEMORY = re.compile(r"killed by SIG(?:SEGV|BUS)|corrupt|(?:free|malloc)\(\): ")
_MOST_CANDIDATES = 3
"""For a witness, if the first do not fail again in a fresh process."""


@dataclass(frozen=True)
class Kind:
    """Failures of different kinds are different faults."""

    symptom: object
    cause: str = ""
    is_echo: bool = False


@dataclass
class Triage:
    settings: Settings
    pool: Pool
    progress: Progress
    known: Known
    device: str
    """As `--device` takes it, for the commands that are printed."""
    target_device: str
    """As the target names it, and a known fault's `device` does. It may become `host` during a run."""
    witnesses: dict[str, Witness] = field(default_factory=dict)
    """By id, those that are as small as they will get."""
    _deaths: list[tuple[Record, Death]] = field(default_factory=list, init=False)
    """Those that nothing has been blamed for yet, each with its victim."""

    @property
    def attempts(self) -> int:
        return PROFILES[self.settings.profile].attempts

    def examine(self, trials: list[Trial]) -> list[Record]:
        records = list(self.pool.map("examine", [(trial,) for trial in trials]))
        self.keep_deaths(records)
        return records

    def keep_deaths(self, records: list[Record]) -> None:
        for record in records:
            if record.death:
                self._deaths.append((record, record.death))
                record.death = None

    def take_deaths(self) -> list[tuple[Record, Death]]:
        deaths = self._deaths.copy()
        self._deaths.clear()
        return deaths

    def shrink(self, record: Record, avoid: list[Predicate], attempts: float) -> Witness:
        witness: Witness = self.witnesses.get(record.id) or self.pool.call("shrink", record, avoid, attempts)
        return witness

    def faults(
        self,
        op: str,
        check: Check,
        failures: list[Record],
        records: list[Record],
        plain: Sequence[Fault] = (),
    ) -> list[tuple[Fault, Group]]:
        """The distinct faults behind `failures`, shrunk and saved. Agreement has found the `plain` ones."""
        if failures:
            self.progress.status(f"{op} {check}: shrinking {len(failures):,} failures")
        kinds = _by_kind(failures).items()
        found = self.pool.spread(lambda item: self._groups(check, item[0], item[1], records, plain), kinds)
        groups = [group for some in found for group in some]
        if check != "rejection":
            _share_erratic(groups, len(records))
        faults = [(fault_of(group, "failed"), group) for group in groups]
        for fault, _ in faults:
            self.save(fault)
        return sorted(faults, key=lambda pair: -pair[0].count)

    def save(self, fault: Fault) -> None:
        if out := self.settings.out:
            fault.folder = save_failure(out, fault, self.settings, self.target_device)
        fault.command = self.settings.command(self.device, fault.folder, fault.op)

    def _groups(
        self, check: Check, kind: Kind, alike: list[Record], records: list[Record], plain: Sequence[Fault]
    ) -> list[Group]:
        hidden, first = hidden_traits(self.settings), alike[0].finding
        is_of_defect = check == "rejection" and not first.symptom.endswith(OF_PARENT)
        defects = {record.traits.get("defect") for record in alike}
        peers = [r for r in records if r.verdict == "passed" and r.traits.get("defect") in defects]
        attempts = self.attempts * (_REJECTIONS_SHARE if check == "rejection" else 1)
        # With no pass to tell it from, a crash or a hang is not worth the time that each retry costs.
        attempts *= not first.is_death or any(record.verdict == "passed" for record in records)
        # An invalid case should not carry another fault along from the valid one.
        avoid = [fault.where for fault in plain if is_of_defect and fault.where and not fault.cause]
        groups = []
        for fault in plain if kind.is_echo else ():
            if echoes := [record for record in alike if record.is_part_of(fault)]:
                witness = self.shrink(min(echoes, key=lambda record: (record.size, record.id)), [], 0)
                groups.append(Group(replace(witness, notes=()), fault.where, echoes, fault.cause))
                alike = [record for record in alike if not record.is_part_of(fault)]
        if alike and first.symptom != LATER and (kind.cause or is_of_defect or first.symptom == UNREPEATED):
            witness = self._first_confirmed(most_promising_first(alike, hidden), avoid, attempts)
            traits = visible(witness.record.traits, hidden | {"defect"})
            groups.append(Group(witness, common_to(alike, traits, peers), alike, kind.cause))
        elif first.symptom == LATER:
            groups += self._damage_groups(alike, records)
        else:
            apart = separate(alike, peers, lambda record, avoid: self.shrink(record, avoid, attempts), hidden)
            groups += [replace(group, where=without_implied(group.where, records)) for group in apart]
        for group in groups:
            group.is_erratic = any(r.finding.is_erratic for r in (group.witness.record, *group.members))
        return groups

    def _first_confirmed(self, candidates: list[Record], avoid: list[Predicate], attempts: float) -> Witness:
        candidates.sort(key=lambda record: any(matches(where, record.traits) for where in avoid))
        for record in candidates[:_MOST_CANDIDATES]:
            if NOT_CONFIRMED not in (witness := self.shrink(record, avoid, attempts)).notes:
                break
        return witness

    def _damage_groups(self, alike: list[Record], records: list[Record]) -> list[Group]:
        groups: list[Group] = []
        for record in most_promising_first(alike, hidden_traits(self.settings)):
            if group := next((group for group in groups if matches(group.where, record.traits)), None):
                group.members.append(record)
            else:
                witness = self.shrink(record, [], self.attempts)
                groups.append(Group(witness, self.damaging(witness, records), [record]))
        return groups

    def damaging(self, witness: Witness, records: list[Record]) -> Predicate:
        """A case that passes may do damage too, so passes narrow it only if the culprit fails by itself."""
        if witness.trial.defect:
            return {"defect": [witness.trial.defect]}
        traits = visible(witness.record.traits, hidden_traits(self.settings))
        where = flags_of(traits)
        if traits.get("rank_0"):  # Trimming never takes a case's last axis, so it was found without one.
            where["rank_0"] = [True]
        alone = self.pool.call("examine", replace(witness.trial, then=()), True)
        alike = [
            r for r in records if r.finding.symptom == alone.finding.symptom and matches(where, r.traits)
        ]
        if alone.verdict == "failed" and alike:
            where |= generalise(traits, alike, [record for record in records if record.verdict == "passed"])
        return without_implied(where, records)

    def oracle_faults(self, op: str, records: list[Record]) -> list[Fault]:
        """None where the target is the second opinion itself, whose failures are listed already."""
        by_symptom = defaultdict(list)
        for record in records if not self.settings.target.is_the_oracle else ():
            if record.oracle is not None:
                by_symptom[record.oracle.symptom].append(replace(record, finding=record.oracle))
        faults = []
        for alike in by_symptom.values():
            smallest = min(alike, key=lambda record: (record.size, record.id))
            fault = fault_of(
                Group(Witness(self.pool.call("recall", smallest), smallest), {}, alike), "failed"
            )
            as_target = replace(self.settings, target=TargetSpec("ort"), sanitize=False, strict=False)
            faults.append(replace(fault, id=f"oracle-{fault.id}", command=as_target.command("auto", "", op)))
        return faults


def _by_kind(failures: list[Record]) -> dict[Kind, list[Record]]:
    """A failure that several causes would account for goes to the one that accounts for most."""
    counts = Counter(cause for record in failures for cause in record.finding.causes)
    kinds = defaultdict(list)
    for record in failures:
        finding = record.finding
        # Under the gate, one lost dtype is both declined and, on cases that a ruling touches, disputed.
        symptom = finding.symptom if record.verdict == "failed" else record.verdict == "not run"
        cause = max(finding.causes, key=lambda cause: counts[cause], default="")
        kinds[Kind(symptom, cause, finding.is_echo)].append(record)
    return kinds


def _share_erratic(groups: list[Group], cases: int) -> None:
    """Outside our guards, stray memory gives a wrong value on one run and a crash on the next."""
    for source in groups:
        finding = source.witness.record.finding
        # A predicate that fits many passing cases would take in any other fault too.
        is_narrow = source.rate > 0.5 or len(source.members) < _RARE * source.rate * cases
        if (source.is_erratic or _OF_STRAY_MEMORY.search(finding.message)) and source.where and is_narrow:
            for group in groups:
                inside = all(matches(source.where, r.traits) for r in (group.witness.record, *group.members))
                if inside and not group.cause and group.witness.record.finding.symptom != finding.symptom:
                    group.where, group.is_erratic, source.is_erratic = source.where, True, True
