"""From the records of one check of one operator to its counts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable

from ..core.results import (
    JUDGED,
    SHARE_BINS,
    VERDICTS,
    Cell,
    NodeResult,
    Reason,
    Section,
    Verdict,
    without_numbers,
)
from ..core.signature import MAIN_ROLE, signatures
from ..generate.cells import CellKey, cells, cells_of
from ..generate.plan import Draws
from ..operators.registry import OPERATORS
from .record import Record

_MOST_REASONS = 8


def counted(verdicts: Iterable[Verdict]) -> dict[Verdict, int]:
    counts = Counter(verdicts)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def summarise(op: str, check: str, records: list[Record], every_cell: bool = True) -> Section:
    generated = sorted(record.id for record in records if isinstance(record.origin, Draws))
    section = Section(op, check, counted(record.verdict for record in records))
    section.cases_digest = hashlib.sha256(" ".join(generated).encode()).hexdigest()[:16]
    section.reasons = _reasons(records)
    graded = Counter(record.verdict for record in records if record.finding.graded)
    section.graded, section.graded_wrong = graded["passed"], graded["failed"] + graded["known"]
    if abandoned := sum(record.finding.gave_up for record in records):
        section.problems.append(f"gave up on {abandoned:,} cases of {op} after crashes or hangs")
    section.votes = dict(Counter(record.vote for record in records if record.vote))
    section.launched = sorted({entry for record in records for entry in record.finding.launched})
    if shares := [record.finding.share for record in records if record.finding.share is not None]:
        bins = Counter(min(int(share * SHARE_BINS), SHARE_BINS - 1) for share in shares)
        section.worst_share, section.share_histogram = max(shares), [bins[n] for n in range(SHARE_BINS)]
    if check == "agreement":
        section.cells = _cells(op, records, every_cell)
        section.reasons += [Reason("not run", why, 0) for why in _unjudged_versions(op) if every_cell]
    by_node = defaultdict(list)
    for record in records:
        by_node[record.nodes].append(record)
    section.nodes = [_node_result(names, found) for names, found in by_node.items() if names]
    return section


def _node_result(names: tuple[str, ...], records: list[Record]) -> NodeResult:
    judged = any(record.finding.graded and record.verdict in JUDGED for record in records)
    return NodeResult(list(names), counted(record.verdict for record in records), judged)


def _reasons(records: list[Record]) -> list[Reason]:
    """Messages from one line that differ only in numbers are one reason, shown by its smallest case."""
    reasons: dict[tuple[Verdict, str, str], Reason] = {}
    for record in sorted(records, key=lambda record: (record.size, len(record.text), record.id)):
        if (finding := record.finding).verdict not in JUDGED:
            text = finding.symptom or " ".join(finding.message.split())[:300]
            raised = finding.raised if finding.verdict == "declined" else ""
            reason = Reason(finding.verdict, text, 0, raised, record.text, record.size)
            reasons.setdefault((finding.verdict, raised, without_numbers(text)), reason).count += 1
    kept = []
    for verdict in VERDICTS:
        found = sorted(
            (r for r in reasons.values() if r.verdict == verdict), key=lambda reason: -reason.count
        )
        # One line with many messages must not crowd out a rare exception from another.
        commonest = {reason.raised: reason for reason in reversed(found)}
        found.sort(key=lambda reason: commonest[reason.raised] is not reason)
        kept += found[:_MOST_REASONS]
        if rest := found[_MOST_REASONS:]:
            kept.append(Reason(verdict, f"{len(rest)} other reasons", sum(reason.count for reason in rest)))
    return kept


def _cells(op: str, records: list[Record], every_cell: bool) -> list[Cell]:
    found: dict[CellKey, list[Verdict]] = {key: [] for key in cells(op)} if every_cell else {}
    for record in records:
        for key in cells_of(op, record.traits) or _drawn_for(record):
            found.setdefault(key, []).append(record.verdict)
    listed = [Cell(*key, counted(verdicts)) for key, verdicts in found.items()]
    unjudged = [v for versions in _unjudged_versions(op).values() for v in versions if every_cell]
    return listed + [Cell(version, MAIN_ROLE, "float32", "", {"not run": 0}) for version in unjudged]


def _drawn_for(record: Record) -> list[CellKey]:
    """A case that has no reference has no traits to tell its cell by."""
    return [record.origin.cell] if isinstance(record.origin, Draws) and record.origin.cell else []


def _unjudged_versions(op: str) -> dict[str, list[int]]:
    """By why they are not judged."""
    reference = OPERATORS[op].reference
    reviewed = set(reference.versions)
    installed = {found.version for found in signatures(reference.op, reference.domain)}
    groups = {"not in the installed onnx": reviewed - installed, "not reviewed": installed - reviewed}
    return {
        f"{op} {' and '.join(map(str, sorted(versions)))}: {why}": sorted(versions)
        for why, versions in groups.items()
        if versions
    }
