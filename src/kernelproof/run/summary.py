"""From the records of one check of one operator to its counts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from ..core.results import JUDGED, SHARE_BINS, VERDICTS, Cell, NodeResult, Reason, Section, Verdict
from ..core.signature import MAIN_ROLE, signatures
from ..generate.plan import Draws
from ..operators.registry import OPERATORS
from .cell_states import cells_of_records
from .reasons import reasons_of
from .record import Record

_TOO_MANY_FOR_CHANCE = 20
"""Fewer cases may all have been declined for their shapes or attributes."""


def counted(verdicts: Iterable[Verdict]) -> dict[Verdict, int]:
    counts = Counter(verdicts)
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def summarise(op: str, check: str, records: list[Record], every_cell: bool = True) -> Section:
    drawn = {(r.drawn_id or r.id, r.nodes) for r in records if isinstance(r.origin, Draws)}
    generated = sorted(name for name, _ in drawn)
    section = Section(op, check, counted(record.verdict for record in records))
    section.cases_digest = hashlib.sha256(" ".join(generated).encode()).hexdigest()[:16]
    section.reasons, positions = reasons_of(op, records)
    graded = Counter(record.verdict for record in records if record.finding.graded)
    section.graded, section.graded_wrong = graded["passed"], graded["failed"] + graded["known"]
    if abandoned := sum(record.finding.gave_up for record in records):
        section.problems.append(f"gave up on {abandoned:,} cases of {op} after crashes or hangs")
    section.votes = dict(Counter(record.vote for record in records if record.vote))
    section.launched = sorted({entry for record in records for entry in record.finding.launched})
    if shares := [record.finding.share for record in records if record.finding.share is not None]:
        bins = Counter(min(int(share * SHARE_BINS), SHARE_BINS - 1) for share in shares)
        section.worst_share, section.share_histogram = max(shares), [bins[n] for n in range(SHARE_BINS)]
    if loose := [record.finding.loose for record in records if record.verdict == "passed"]:
        section.loose_share = round(fmean(loose), 4)
    if check == "agreement":
        section.cells = cells_of_records(op, records, positions, every_cell)
        _add_declined_layouts(section, records)
        if every_cell:
            _add_unjudged_versions(section)
    by_node = defaultdict(list)
    for record in records:
        by_node[record.nodes].append(record)
    section.nodes = [_node_result(names, found) for names, found in by_node.items() if names]
    return section


def _node_result(names: tuple[str, ...], records: list[Record]) -> NodeResult:
    judged = any(record.finding.graded and record.verdict in JUDGED for record in records)
    return NodeResult(list(names), counted(record.verdict for record in records), judged)


def _add_declined_layouts(section: Section, records: list[Record]) -> None:
    """Row-major cases that pass must not vouch for a layout that the target only says it takes."""
    declined = Counter(part for record in records if record.verdict == "declined" for part in record.layouts)
    ran = [r for r in records if r.verdict != "declined" and (r.finding.graded or r.verdict != "passed")]
    for part in sorted(declined.keys() - {part for record in ran for part in record.layouts}) if ran else ():
        text = f"{section.op} is said to take {part}, but all {declined[part]:,} such cases were declined"
        (section.problems if declined[part] >= _TOO_MANY_FOR_CHANCE else section.warnings).append(text)


def _add_unjudged_versions(section: Section) -> None:
    reference = OPERATORS[section.op].reference
    reviewed = set(reference.versions)
    installed = {found.version for found in signatures(reference.op, reference.domain)}
    groups = {"not in the installed onnx": reviewed - installed, "not reviewed": installed - reviewed}
    for why, versions in groups.items():
        if versions:
            text = f"{section.op} {' and '.join(map(str, sorted(versions)))}: {why}"
            section.reasons.append(Reason("not run", text, 0))
            section.cells += [
                Cell(version, MAIN_ROLE, "float32", "", {"not run": 0}, "not run", text)
                for version in sorted(versions)
            ]
