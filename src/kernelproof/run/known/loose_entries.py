"""Known entries that could excuse more than anyone has seen."""

from ...core.predicates import matches
from ...core.signature import MAIN_ROLE
from ...generate.cells import cells
from ...judge.known import KnownFault
from ...judge.known_extent import DrawnCases
from ..record import Record

_NEARLY_ALL = 0.75
"""Of an operator's versions and dtypes. A recorded list of "every dtype" lacks those that were not drawn."""
_FEWEST_FAILURES = 8
_REMEDY = "Run with --write-known on its file to record its extent."


def within(entry: KnownFault, records: list[Record]) -> list[Record]:
    """The cases on which the entry could excuse a failure. A rejection's symptom may name its defect."""
    defect = entry.witness.defect if f"({entry.witness.defect})" in entry.symptom else None
    return [r for r in records if matches(entry.where, r.traits) and defect in (None, r.traits.get("defect"))]


def looseness(entry: KnownFault, sample: DrawnCases, records: list[Record], taken: list[Record]) -> str:
    """A warning, to follow the entry's label."""
    if entry.extents:
        partial = any(extent.failed < extent.matched for extent in entry.extents)
        if partial and not sample.drawn_in and any(record.id != entry.witness.id for record in taken):
            return "also matches cases that passed, and saved cases cannot show whether it has grown."
        return ""
    if passed := sum(record.verdict == "passed" for record in within(entry, records)):
        return f"is loose: it also matches {passed:,} cases that passed, and would excuse them. {_REMEDY}"
    return f"is loose: its 'where' fits nearly any case. {_REMEDY}" if _says_nothing(entry) else ""


def hides_every_output(entry: KnownFault, failures: list[Record], records: list[Record]) -> bool:
    """An entry that says nothing stands for a scattered fault: one that takes whole dtypes is another."""
    if entry.witness.check != "agreement" or len(failures) < _FEWEST_FAILURES or not _says_nothing(entry):
        return False
    hit = {record.traits.get(MAIN_ROLE) for record in failures}
    return not any(
        record.verdict == "passed" and record.finding.graded and record.traits.get(MAIN_ROLE) in hit
        for record in within(entry, records)
    )


def _says_nothing(entry: KnownFault) -> bool:
    fits = [
        matches(entry.where, {"version": cell.version, MAIN_ROLE: cell.dtype, "mode": cell.mode})
        for cell in cells(entry.op)
        if cell.role == MAIN_ROLE
    ]
    return sum(fits) > _NEARLY_ALL * len(fits)
