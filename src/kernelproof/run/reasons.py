"""Why the cases of one check were declined, disputed or not run."""

from collections import defaultdict

from ..core.results import JUDGED, VERDICTS, Reason, without_numbers
from .record import Record

_REFUSED = "refused: "
"""Begins the message of a case that is disputed because the target refused it."""


def refusal_of(record: Record) -> str | None:
    """The target's message, if it refused the case."""
    message = record.finding.message
    if record.verdict == "disputed" and message.startswith(_REFUSED):
        return " ".join(message.removeprefix(_REFUSED).split())
    return " ".join(message.split()) if record.verdict == "declined" else None


def reasons_of(op: str, records: list[Record]) -> tuple[list[Reason], list[int | None]]:
    """Every reason, and for each record the position of its own among them.

    Messages from one line that differ only in sizes are one reason, shown by its smallest case.
    """
    alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for number, record in enumerate(records):
        if record.verdict not in JUDGED:
            own = _reason(record, 1)
            texts = (without_numbers(text, op) for text in (own.text, own.refusal))
            alike[own.verdict, own.raised, *texts].append(number)
    found = [
        (_reason(min((records[n] for n in numbers), key=_smallness), len(numbers)), numbers)
        for numbers in alike.values()
    ]
    found.sort(key=lambda pair: (-pair[0].count, pair[0].size, pair[0].text, pair[0].refusal))
    # One line with many messages must not crowd out a rare exception from another.
    commonest = {(reason.verdict, reason.raised): reason for reason, _ in reversed(found)}
    found.sort(
        key=lambda pair: (
            VERDICTS.index(pair[0].verdict),
            commonest[pair[0].verdict, pair[0].raised] is not pair[0],
        )
    )
    positions = {number: position for position, (_, numbers) in enumerate(found) for number in numbers}
    return [reason for reason, _ in found], [positions.get(number) for number in range(len(records))]


def _smallness(record: Record) -> tuple[int, int, str]:
    return record.size, len(record.text), record.id


def _reason(record: Record, count: int) -> Reason:
    finding = record.finding
    text = finding.symptom or finding.message
    raised = finding.raised if finding.verdict == "declined" else ""
    refusal = (refusal_of(record) or "") if finding.verdict == "disputed" else ""
    return Reason(finding.verdict, text, count, raised, record.text, record.size, refusal)
