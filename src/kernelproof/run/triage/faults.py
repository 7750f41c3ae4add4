"""A group of failures as the fault that is reported."""

from typing import Literal

from ...core.results import Fault
from ...core.text import case_text
from ...judge.causes import CAUSES
from ...judge.clues import sentences
from ...judge.finding import LATER
from ...operators.registry import operator_of
from .groups import Group


def fault_of(group: Group, verdict: Literal["failed", "known"]) -> Fault:
    trial, finding = group.witness.trial, group.witness.record.finding
    shared = [cause for cause in finding.causes if all(cause in r.finding.causes for r in group.members)]
    return Fault(
        id=trial.id,
        op=operator_of(trial.case).name,
        check=trial.check,
        verdict=verdict,
        symptom=finding.symptom or finding.verdict,
        count=len(group.members),
        where=group.where,
        case=case_text(trial.case),
        message=finding.message,
        nodes=sorted({name for nodes in {member.nodes for member in group.members} for name in nodes}),
        witness=trial,
        evidence=finding.evidence,
        diagnosis=" ".join(_diagnosis(group)),
        cause=group.cause,
        other_causes=tuple(cause for cause in shared if cause != group.cause),
        erratic=group.is_erratic,
        is_echo=finding.is_echo,
        notes=list(group.witness.notes),
    )


def _diagnosis(group: Group) -> list[str]:
    finding = group.witness.record.finding
    if finding.symptom == LATER:
        return ["This case leaves the process damaged, and it dies on a later call."]
    if group.cause:
        return [CAUSES[group.cause].sentence]
    if finding.is_erratic and finding.plain_symptom == "wrong values":
        return ["The result changes from run to run, as after a race or a read of stray memory."]
    return sentences(
        finding.clues, [record.finding.clues for record in group.members or [group.witness.record]]
    )
