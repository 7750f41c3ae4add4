"""`--write-known` draws more cases than the run has, so that what it records holds on other seeds too."""

from collections.abc import Callable
from dataclasses import replace

from ...generate.plan import PROFILES, Profile
from ...judge.finding import Finding
from ..record import Record
from ..settings import Settings

Judging = Callable[[Profile, int], list[Record]]
"""Draws and judges one check of one operator, from a profile and a seed."""
_APART = 1_000_003
_PER_DEFECT = 60


def settling_records(settings: Settings, records: list[Record], judging: Judging) -> list[Record]:
    """Those besides the run's own `records`."""
    has_failed = any(record.verdict == "failed" for record in records)
    again = _mark_unsteady(records, judging(PROFILES[settings.profile], settings.seed)) if has_failed else []
    return again + _more_records(settings, records, judging)


def _mark_unsteady(records: list[Record], again: list[Record]) -> list[Record]:
    """Of two runs of the same cases. Returns the failures of the second that the first did not show."""
    first, others = {record.id: record.finding for record in records}, []
    for record in again:
        before = first.get(record.id)
        if record.verdict != "not run" and (before is None or _outcome(before) != _outcome(record.finding)):
            record.finding.is_erratic = True
            others += [record] * (record.verdict == "failed")
            if before is not None:
                before.is_erratic = True
    return others


def _outcome(finding: Finding) -> str:
    return finding.symptom if finding.verdict in ("failed", "known") else ""


def _more_records(settings: Settings, records: list[Record], judging: Judging) -> list[Record]:
    """One round of `ci`'s size looks for rare faults. Where there is any, more follow."""
    own, found = PROFILES[settings.profile], {record.id: record for record in records}
    has_large_fault = any(
        r.verdict == "failed" and (r.traits.get("huge") or r.traits.get("very_long")) for r in records
    )
    profile = replace(PROFILES["ci"], sweeps=int(has_large_fault))
    is_judged = any(record.verdict != "not run" for record in records)
    for number in range(own.settling if is_judged else 0):
        if number and not any(record.verdict == "failed" for record in found.values()):
            break
        found = {
            record.id: record for record in judging(profile, settings.seed - _APART * (number + 1))
        } | found
    if own.settling and (unseen := _refused_so_far(list(found.values()))):
        last = replace(profile, per_defect=_PER_DEFECT * own.settling, defects=unseen)
        found = {record.id: record for record in judging(last, settings.seed + _APART)} | found
    mine = {record.id for record in records}
    return [record for record in found.values() if record.id not in mine]


def _refused_so_far(records: list[Record]) -> frozenset[str]:
    """A target that lets one defect through often lets a few cases of the others through too."""
    failed, passed = (
        {
            str(r.traits["defect"])
            for r in records
            if "defect" in r.traits and r.verdict == verdict and not r.finding.is_echo
        }
        for verdict in ("failed", "passed")
    )
    return frozenset(passed - failed if failed else ())
