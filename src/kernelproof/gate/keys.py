"""The keys by which `[[regression]]` entries accept a fault."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

from ..core.predicates import matches, predicate_from, predicate_text
from ..core.results import Fault
from ..core.signature import MAIN_ROLE
from ..run.record import Record


def description(fault: Fault) -> str:
    where = f" where {predicate_text(fault.where)}" if fault.where else ""
    return f"{fault.check}: {fault.symptom}{where}"


def plain_key(fault: Fault) -> str:
    return f"{fault.op} {description(fault)}"


def key_of(
    fault: Fault, members: list[Record], records: list[Record], accepted: Collection[str]
) -> tuple[str, str]:
    """The key that accepts the fault, or else the one that would, and a warning if that is a loose one."""
    plain, fingerprint = plain_key(fault), _fingerprint(fault, members)
    exact = plain if _is_tight(fault, members, records) else f"{plain} {fingerprint}"
    # The predicate's wording depends on how far shrinking got, and the cases do not.
    if named := [key for key in accepted if key.endswith(fingerprint)]:
        return named[0], ""
    for key in sorted(accepted, key=lambda key: key != plain):
        if (worded := _as_worded(key, fault, members)) is None:
            continue
        if _is_tight(worded, members, records):
            return key, ""
        if all(matches(worded.where, r.traits) == matches(fault.where, r.traits) for r in records):
            return key, (
                f"the [[regression]] key {key!r} is loose: it would also accept cases that pass now. "
                f"Replace it with {exact!r}"
            )
    return exact, ""


def _as_worded(key: str, fault: Fault, members: list[Record]) -> Fault | None:
    """The fault as the key describes it, if it does. Another release may have used other traits for it."""
    start, _, terms = key.partition(" where ")
    worded = replace(fault, where=predicate_from(terms))
    fits = key == plain_key(fault) or all(matches(worded.where, member.traits) for member in members)
    return worded if fits and start == plain_key(replace(fault, where={})) else None


def _fingerprint(fault: Fault, members: list[Record]) -> str:
    cases = " ".join([fault.op, fault.symptom, *sorted({member.id for member in members})])
    return f"[cases {hashlib.sha256(cases.encode()).hexdigest()[:10]}]"


def _is_tight(fault: Fault, members: list[Record], records: list[Record]) -> bool:
    """Whether its description fits no passing case, and says more than which operator fails."""
    defects = {member.traits.get("defect") for member in members}
    if fault.check == "rejection" and len(defects) == 1 and f"({min(map(str, defects))})" in fault.symptom:
        records = [record for record in records if record.traits.get("defect") in defects]
    elif all(matches(fault.where, record.traits) for record in records if MAIN_ROLE in record.traits):
        return False
    return not any(record.verdict == "passed" and matches(fault.where, record.traits) for record in records)
