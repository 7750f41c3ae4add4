"""`--write-known`: makes entries of new faults, and measures the extent of old ones."""

from dataclasses import replace
from pathlib import Path

from ...core.results import Fault
from ...core.signature import MAIN_ROLE
from ...core.trial import Trial
from ...judge.known import KnownFault
from ...judge.known_extent import DrawnCases
from ...judge.known_writer import RECORDED, write_known
from ...operators.traits import traits_of
from ..record import Record
from ..triage.groups import Group
from ..triage.triage import Triage
from .excusing import Excuse, Excuses
from .loose_entries import within
from .recorded_predicate import recorded_predicate

_BY_TIMING = ("hang", "exhausted memory")
"""Which limit a runaway case meets first, if any, depends on the machine."""
_MOST_SPARED = 8
_LARGEST_SPARED = 2048
"""In elements, since each is written into the file."""


def record_faults(
    triage: Triage,
    path: Path,
    excuses: Excuses,
    groups: list[tuple[Fault, Group]],
    records: list[Record],
    more: list[Record],
) -> list[Fault]:
    """Write the file, and mark as known the failures that it now covers. Returns the new faults.

    `records` are the run's own, in which extents are measured. `more` only help to settle the predicates.
    """
    sample = excuses.sample
    old = [
        one
        for one in excuses.each
        if one.entry.path == path and (one.entry.extents or one.warning or one.growth)
    ]
    measured = [_measured(triage, one, sample, records) for one in old]
    by_chance = {g.witness.trial.defect for f, g in groups if f.erratic or f.symptom.startswith(_BY_TIMING)}
    new = [Excuse(_entry(*pair, records + more, by_chance - {""}), pair[1].witness.record) for pair in groups]
    own = {id(record) for record in records}
    for one, (_, group) in zip(new, groups, strict=True):
        one.take([member for member in group.members if id(member) in own])
    write_known(path, [_measured(triage, one, sample, records) for one in new], measured)
    for one in old:
        one.warning = f"has grown, and is recorded anew: {one.growth}." if one.growth else ""
        one.growth = ""
    for one in excuses.each:
        # What an entry of another file has grown by now has entries of its own.
        if not one.has_lost_cases:
            one.growth = ""
    return [
        replace(fault, verdict="known", reason=RECORDED, where=one.entry.where, count=len(one.taken))
        for one, (fault, _) in zip(new, groups, strict=True)
    ]


def _entry(fault: Fault, group: Group, records: list[Record], erratic_defects: set[str]) -> KnownFault:
    witness = group.witness.trial
    return KnownFault(
        "",
        fault.op,
        fault.symptom,
        RECORDED,
        recorded_predicate(group, records),
        witness,
        sanitize=fault.symptom.startswith("sanitizer"),
        cause=fault.cause,
        erratic=fault.erratic or fault.symptom.startswith(_BY_TIMING) or witness.defect in erratic_defects,
    )


def _measured(triage: Triage, one: Excuse, sample: DrawnCases, records: list[Record]) -> KnownFault:
    entry, inside = one.entry, within(one.entry, records)
    failed = {record.case_id for record in one.failures(records)}
    extents = [
        extent
        for extent in entry.extents
        if not (sample.repeats(extent) or (one.growth and extent.on == sample.on))
    ]
    extent = sample.extent(failed, failed | {record.id for record in inside})
    extents.append(replace(extent, failing="") if entry.erratic else extent)
    spared = entry.spared
    if (one.growth or not spared) and not entry.erratic:
        spared = tuple(triage.pool.map("recall", [(r,) for r in _spared(entry.witness, inside)]))
    return replace(
        entry, extents=tuple(sorted(extents, key=lambda e: (e.on, e.run, e.digest))), spared=spared
    )


def _spared(witness: Trial, inside: list[Record]) -> list[Record]:
    """Small cases that passed: one of the witness's dtype, and then as unlike each other as can be."""
    left = [r for r in inside if r.verdict == "passed" and r.size <= _LARGEST_SPARED]
    left = sorted((r for r in left if not r.traits.get("empty")), key=lambda r: (r.size, r.id))
    dtype, chosen = traits_of(witness).get(MAIN_ROLE), list[Record]()
    seen: set[object] = set()

    def novelty(record: Record) -> tuple[bool, int]:
        is_first = not chosen and record.traits.get(MAIN_ROLE) == dtype
        return is_first, len({*record.traits.items(), record.size} - seen)

    while left and len(chosen) < _MOST_SPARED:
        chosen.append(max(left, key=novelty))
        left = [record for record in left if record is not chosen[-1]]
        seen |= {*chosen[-1].traits.items(), chosen[-1].size}
    return chosen
