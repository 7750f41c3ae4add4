"""What a run judged and what it did not, in the words that every format shares."""

import re
from dataclasses import dataclass, field

from ..core.coverage import percent_text
from ..core.gate_results import GateResults
from ..core.results import Reason, Results, deciding, unjudged_notes, without_numbers
from ..core.text import some_of
from .wording import plural

_MOST_DECLINES = 5
_MOST_UNJUDGED_NOTES = 8
_DELIBERATE = ("", "NotImplementedError", "NotImplemented", "SkipTest")
"""Refusals of other types may be accidents, so they come first."""


@dataclass
class DeclineGroup:
    """The declines with one message from one line of the target."""

    smallest: Reason
    count: int = 0
    ops: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        text = reason_text(self.smallest)
        if len(self.ops) > 1:
            text = _without_names(text, self.ops)
        return f"{some_of(self.ops, 3)} ({plural(self.count, 'case')}): {text}"


def _without_names(text: str, ops: list[str]) -> str:
    return re.sub(rf"\b(?:{'|'.join(map(re.escape, ops))})\b", "<operator>", text)


def reason_text(reason: Reason) -> str:
    if reason.refusal:
        return f"{reason.text} (refused: {reason.refusal})"
    # An exception without a message has its type for one.
    if reason.raised.partition(" ")[0] == reason.text:
        return reason.raised
    return f"{reason.text} ({reason.raised})" if reason.raised else reason.text


def main_declines(results: Results) -> list[DeclineGroup]:
    groups: dict[tuple[str, str], DeclineGroup] = {}
    for section in results.sections:
        for reason in section.reasons:
            if reason.verdict == "declined" and reason.case:
                message = _without_names(without_numbers(reason.text, section.op), [section.op])
                group = groups.setdefault((reason.raised, message), DeclineGroup(reason))
                group.smallest = min(group.smallest, reason, key=lambda one: one.size)
                group.count += reason.count
                group.ops += [section.op] * (section.op not in group.ops)
    ordered = sorted(groups.values(), key=lambda one: -one.count)
    # One line with many messages must not crowd out a rare exception from another.
    commonest = {one.smallest.raised: one for one in reversed(ordered)}
    ordered.sort(
        key=lambda one: (
            commonest[one.smallest.raised] is not one,
            one.smallest.raised.partition(" ")[0] in _DELIBERATE,
        )
    )
    return ordered[:_MOST_DECLINES]


def other_declines(results: Results) -> int:
    return results.counts["declined"] - sum(group.count for group in main_declines(results))


def judged_text(results: Results) -> str:
    """Such as `judged 98.5% of the cases, 6 of 7 operators, 8 of 2,463 nodes`."""
    coverage, model = results.coverage, results.model_coverage
    parts = [
        f"{percent_text(coverage.judged, coverage.cases)} of the cases",
        f"{coverage.operators - len(coverage.not_judged):,} of {plural(coverage.operators, 'operator')}",
    ]
    if model is not None:
        parts.append(f"{model.judged:,} of {plural(model.nodes, 'node')}")
    return f"judged {', '.join(parts)}"


def gate_judged_text(gate: GateResults) -> str:
    unseen = f"; {plural(len(gate.not_judged), 'change')} not judged" * bool(gate.not_judged)
    return judged_text(gate.target) + unseen


def not_checked(results: Results) -> list[str]:
    """The gate's results do not hold the notes on operators, and a check's do."""
    notes = unjudged_notes(results.sections)
    others = [text for text in results.not_checked if text not in notes]
    if len(notes) > _MOST_UNJUDGED_NOTES:
        ops = results.coverage.not_judged
        notes = [f"no non-empty output of {plural(len(ops), 'operator')} was judged: {', '.join(ops)}"]
    return [*others, *notes]


def unproven(results: Results) -> dict[str, str]:
    """The operators whose passed cases prove nothing, with the words to show in place of a pass."""
    not_judged = results.coverage.not_judged
    return {
        op: "not judged" if op in not_judged else "always wrong"
        for op, own in deciding(results.sections).items()
        if not any(section.graded for section in own)
    }


def warnings(results: Results) -> list[str]:
    not_judged = results.coverage.not_judged
    wrong = [op for op in unproven(results) if op not in not_judged]
    if len(wrong) > _MOST_UNJUDGED_NOTES:
        wrong = [", ".join(wrong)]
    return [
        *(f"{each.op} {each.check}: {warning}" for each in results.sections for warning in each.warnings),
        *(f"{op}: no non-empty output was right" for op in wrong),
    ]


def skipped_nodes(results: Results) -> list[str]:
    """A line for each reason, those that concern few operators first."""
    by_reason: dict[str, dict[str, int]] = {}
    for op, skipped in results.model_coverage.not_judged.items() if results.model_coverage else ():
        by_reason.setdefault(skipped.reason, {})[op] = skipped.count
    return [
        f"{plural(sum(ops.values()), 'node')} ({reason}): "
        + some_of([f"{count:,} {op}" for op, count in ops.items()], 12)
        for reason, ops in sorted(by_reason.items(), key=lambda item: len(item[1]))
    ]
