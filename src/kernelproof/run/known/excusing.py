"""Which failures the known-faults file excuses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from ...core.printable import hanging
from ...core.results import Fault
from ...core.trial import Check
from ...judge.finding import LATER, Finding
from ...judge.known import KnownFault
from ...judge.known_extent import DrawnCases
from ..record import Record
from ..triage.faults import fault_of
from ..triage.groups import Group
from ..triage.shrinking import Witness
from ..triage.triage import Triage
from .loose_entries import hides_every_output, looseness, within
from .sampling import sample_of

Bar = Callable[[Record, Record], bool]
"""Whether an entry with the first record as its witness may not excuse the second."""


@dataclass(eq=False)
class Excuse:
    """An entry that is in force."""

    entry: KnownFault
    witness: Record
    taken: list[Record] = field(default_factory=list)
    growth: str = ""
    """How the fault has outgrown the entry."""
    has_lost_cases: bool = False
    """A case that it lists as spared now fails."""
    warning: str = ""
    is_confirmed: bool = True
    """The witness of an erratic fault need not fail each time."""

    @property
    def fault(self) -> Fault:
        entry = self.entry
        group = Group(
            Witness(entry.witness, self.witness), entry.where, self.taken, entry.cause, entry.erratic
        )
        return replace(fault_of(group, "known"), reason=entry.reason)

    def failures(self, records: list[Record]) -> list[Record]:
        """Whichever entry takes them, so that an extent holds when an overlapping fault is mended."""
        return [
            record
            for record in records
            if record.verdict in ("failed", "known") and self.entry.covers(record.finding, record.traits)
        ]

    def unexcused(self, records: list[Record]) -> list[Record]:
        return [record for record in self.failures(records) if record.verdict == "failed"]

    def take(self, records: list[Record]) -> None:
        for record in records:
            record.finding.verdict = "known"
        self.taken += records


@dataclass(frozen=True)
class Excuses:
    sample: DrawnCases
    each: list[Excuse]
    problems: list[str]

    @property
    def faults(self) -> list[Fault]:
        return [one.fault for one in self.each if one.taken or not one.growth]

    @property
    def growths(self) -> list[str]:
        return [
            f"{one.entry.label} has grown: {one.growth}. Mend that, or record it with --write-known."
            for one in self.each
            if one.growth
        ]

    @property
    def warnings(self) -> list[str]:
        return [f"{one.entry.label} {one.warning}" for one in self.each if one.warning]


def excuse(triage: Triage, op: str, check: Check, records: list[Record], bar: Bar | None = None) -> Excuses:
    """Mark as known the failures that an entry covers, as far as it did when it was recorded."""
    found = Excuses(sample_of(records, triage.settings, triage.target_device), [], [])
    for entry, witness in _entries(triage, op, check):
        if _holds(entry, witness):
            found.each.append(Excuse(entry, witness))
        elif entry.erratic:
            found.each.append(Excuse(entry, _as_recorded(entry, witness), is_confirmed=False))
        elif problem := _stale(triage, entry, witness):
            found.problems.append(problem)
    # An entry with a cause says more of a failure than one without.
    for one in sorted(found.each, key=lambda one: not one.entry.cause):
        own = _own_failures(triage, one, found.sample, records)
        one.take([r for r in own if r.verdict == "failed" and not (bar and bar(one.witness, r))])
        one.warning = looseness(one.entry, found.sample, records, one.taken)
        if not (one.is_confirmed or one.taken):
            one.warning = "showed on no case of this run, nor on its witness. If it is mended, delete it."
    for one in found.each:
        # What it seemed to grow by may all belong to other entries.
        if one.growth and not (one.has_lost_cases or one.unexcused(records)):
            one.growth = ""
    if triage.settings.write_known:
        _stretch(triage, found, records)
    found.problems.extend(_unexplained_deaths(triage))
    return found


def _unexplained_deaths(triage: Triage) -> list[str]:
    """On the file's own cases. An entry that is erratic, or damages the process, would explain them."""
    deaths = triage.take_deaths()
    entries = triage.known.in_force(triage.target_device, triage.settings.sanitize)
    if any(entry.erratic or entry.witness.then for entry in entries):
        return []
    start = "the process died on a case of the known-faults file, which a fresh one survived"
    return [f"{start}: {death.finding.message}" for _, death in deaths]


def _holds(entry: KnownFault, witness: Record) -> bool:
    return witness.verdict == "failed" and entry.is_shown_by(witness.finding)


def _as_recorded(entry: KnownFault, witness: Record) -> Record:
    """Under the gate it is an old fault, so that it accepts nothing which passed on the base."""
    finding = Finding("failed", entry.symptom, "Its witness did not fail so this time.")
    return replace(witness, finding=finding, base=witness.base and finding)


def _entries(triage: Triage, op: str, check: Check) -> list[tuple[KnownFault, Record]]:
    """Those that apply here, each with what its witness does now."""
    here = triage.known.in_force(triage.target_device, triage.settings.sanitize)
    entries = [entry for entry in here if (entry.op, entry.witness.check) == (op, check)]
    return list(zip(entries, triage.examine([entry.witness for entry in entries]), strict=True))


def set_aside_echoes(
    triage: Triage,
    op: str,
    check: Check,
    records: list[Record],
    reported: Sequence[Fault] = (),
    bar: Bar | None = None,
) -> set[str]:
    """Capture and rejection say nothing of a case whose plain run shows a known fault of agreement.

    Nor does a rejection whose parent shows one that agreement has `reported`. Returns the ids of those cases,
    which become "not run".
    """
    failures = [record for record in records if record.verdict == "failed" and check != "agreement"]

    def showing(entry: KnownFault) -> list[Record]:
        # A case that damages the process may die on its own second call.
        is_damaging = entry.symptom == LATER and bool(entry.where.keys() - {"version"})
        echoes = (record for record in failures if record.finding.is_echo or is_damaging)
        return [record for record in echoes if entry.covers(record.finding, record.traits)]

    aside = []
    for fault in reported:
        if fault.witness and (check == "rejection" or fault.verdict == "known"):
            entry = KnownFault("", op, fault.symptom, "", fault.where, fault.witness)
            aside += showing(replace(entry, cause=fault.cause, erratic=fault.erratic))
    for entry, witness in _entries(triage, op, "agreement") if failures else ():
        holds = entry.erratic or _holds(entry, witness)
        if (
            holds
            and showing(entry)
            and not Excuse(entry, witness).failures(triage.examine(list(entry.spared)))
        ):
            aside += [record for record in showing(entry) if not (bar and bar(witness, record))]
    source = "the valid case that it came from" if check == "rejection" else "the case"
    for record in aside:
        record.finding = Finding("not run", message=f"{source} fails in agreement")
    return {record.id for record in aside}


def _own_failures(triage: Triage, one: Excuse, sample: DrawnCases, records: list[Record]) -> list[Record]:
    """Those that the entry's extent allows. If there are others, its `growth` says so."""
    entry, failures = one.entry, one.failures(records)
    if (before := sample.failed_before(entry.extents)) is not None:
        if new := sum(record.id not in before for record in failures):
            one.growth = f"it now fails {new:,} of the recorded cases that it did not fail then"
        return [record for record in failures if record.id in before]
    failed, matched = (
        {record.case_id for record in failures},
        {record.id for record in within(entry, records)},
    )
    # The spared cases are the same on every seed, so they show wide growth however few cases are drawn.
    if lost := len(one.failures(triage.examine(list(entry.spared)))):
        one.growth, one.has_lost_cases = f"{lost} of its {len(entry.spared)} 'spared' cases now fail", True
    elif entry.extents and sample.outgrows(entry.extents, failed, matched):
        then = " and ".join(f"{extent.failed:,} of {extent.matched:,}" for extent in entry.extents)
        one.growth = (
            f"{len(failed):,} of its {len(matched):,} cases fail, and {then} did when it was recorded"
        )
    elif not entry.extents and hides_every_output(entry, failures, records):
        one.growth = "it names no trait that narrows it, and in the dtypes that fail no output is right"
    return [] if one.growth else failures


def _stretch(triage: Triage, found: Excuses, records: list[Record]) -> None:
    """Under `--write-known`, an entry of that file takes what it has grown by, and is then recorded anew."""
    for one in found.each:
        if one.entry.path == triage.settings.write_known:
            one.take(one.unexcused(records))


def _stale(triage: Triage, entry: KnownFault, witness: Record) -> str:
    if witness.verdict in ("passed", "declined"):
        return (
            f"{entry.label} is stale: its witness is now {witness.verdict} on {triage.target_device}. "
            "Delete the entry, or give it the 'device' on which it still fails."
        )
    if witness.verdict == "failed" and not triage.settings.sanitize:
        if (shown := witness.finding.symptom) == entry.symptom:
            return (
                f"{entry.label}: its 'cause' is {entry.cause!r}, but the witness is now wrong in another way."
            )
        return f"{entry.label}: its 'symptom' is {entry.symptom!r}, but the witness shows {shown!r}."
    if witness.verdict == "not run" and "dtype" not in witness.traits:
        triage.progress.line(hanging(f"{entry.label} is not applied: {witness.finding.message}"))
    return ""
