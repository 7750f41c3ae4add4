"""What the agreement cases show of each version, dtype and mode."""

from collections import Counter
from dataclasses import dataclass, field

from ..core.results import VERDICTS, Cell, gravest, without_numbers
from ..generate.cells import CellKey, cells, cells_of
from ..generate.plan import Draws
from .reasons import refusal_of
from .record import Record


@dataclass
class _Member:
    record: Record
    keys: list[CellKey]
    """It counts toward one cell of each role."""
    reason: int | None
    refusal: tuple[str, str] | None
    """Equal for refusals that say the same."""
    blamed: list[CellKey] = field(default_factory=list)
    """Those of its cells that may be why it was refused."""

    @property
    def answered(self) -> bool:
        return self.refusal is None and self.record.verdict != "not run"


def cells_of_records(
    op: str, records: list[Record], positions: list[int | None], every_cell: bool
) -> list[Cell]:
    """`positions` has, for each record, the place of its reason in the section."""
    members = [_member(op, *pair) for pair in zip(records, positions, strict=True)]
    found: dict[CellKey, list[_Member]] = {key: [] for key in cells(op)} if every_cell else {}
    for member in members:
        for key in member.keys:
            found.setdefault(key, []).append(member)
    answered = {key for member in members if member.answered for key in member.keys}
    versions = {key.version for key in answered}
    _blame([member for member in members if member.refusal], answered, versions)
    declines = {member.refusal for member in members if member.record.verdict == "declined"}
    return [_cell(key, own, declines, key.version in versions) for key, own in found.items()]


def _member(op: str, record: Record, reason: int | None) -> _Member:
    keys = cells_of(op, record.traits)
    # A case that has no reference has no traits to tell its cell by.
    if not keys and isinstance(record.origin, Draws) and record.origin.cell:
        keys = [record.origin.cell]
    message = refusal_of(record)
    refusal = None if message is None else (record.finding.raised, without_numbers(message, op))
    return _Member(record, keys, reason, refusal)


def _blame(refused: list[_Member], answered: set[CellKey], versions: set[int]) -> None:
    """Of a case's cells without any answer, prefer one that draws the same refusal by itself."""
    for member in refused:
        member.blamed = [key for key in member.keys if key not in answered]
    doubtful = [member for member in refused if member.blamed and member.blamed[0].version in versions]
    alone = {
        (member.blamed[0]._replace(version=0), member.refusal)
        for member in doubtful
        if len(member.blamed) == 1
    }
    taken = {(key.role, key.dtype) for key in answered}
    for member in doubtful:
        member.blamed = (
            [key for key in member.blamed if (key._replace(version=0), member.refusal) in alone]
            or [key for key in member.blamed if (key.role, key.dtype) not in taken]
            or member.blamed
        )


def _cell(
    key: CellKey, members: list[_Member], declines: set[tuple[str, str] | None], version_answers: bool
) -> Cell:
    verdicts = Counter(member.record.verdict for member in members)
    cell = Cell(*key, {verdict: verdicts[verdict] for verdict in VERDICTS if verdicts[verdict]})
    if not members:
        return cell
    cell.reasons = sorted(Counter(member.reason for member in members if member.reason is not None).items())
    cell.symptoms = dict(Counter(one.record.finding.symptom for one in members if one.reason is None))
    cell.symptoms.pop("", None)
    own = [member for member in members if key in member.blamed or not member.blamed]
    # A ruling happens to touch these, and the target refuses them for something else.
    anyway = sum(
        member.record.verdict == "disputed" and (member.refusal in declines or not version_answers)
        for member in own
    )
    shown = Counter(member.record.verdict for member in own)
    shown.update({"disputed": -anyway, "declined": anyway})
    cell.state, notes = gravest(shown) or "not judged", []
    if cell.state == "declined" and anyway:
        notes.append("The cases that count as disputed were refused too.")
    if cell.state == "passed" and not any(member.record.finding.graded for member in own):
        cell.state = "not judged"
        notes.append("Every output was empty.")
    if others := {other for member in members if key not in member.blamed for other in member.blamed}:
        notes.append(f"Refused cases say nothing of this cell where they also had {_named(others)}.")
    cell.note = " ".join(notes)
    return cell


def _named(keys: set[CellKey]) -> str:
    return " or ".join(sorted({f"{key.role.replace('_', ' ')} {key.dtype}" for key in keys}))
