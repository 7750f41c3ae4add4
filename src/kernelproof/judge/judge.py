"""Puts a trial to a target, and gives the verdict."""

from collections.abc import Container
from dataclasses import replace

from .. import references
from ..core.case import Case
from ..core.outcomes import Misbehaviour, NotRun, Outcome, Output, Refusal
from ..core.results import Evidence
from ..core.trial import Trial
from ..operators.solving import call_of
from ..targets.base import Target
from .capture_script import capture_script
from .compare import compare
from .finding import Finding
from .solved import SolvedTrial

_OTHER_FORM = ("wrong shape", "wrong dtype")
"""No fault where there is no reference, since the outputs that were offered are then a guess."""


class Judge:
    def __init__(
        self,
        target: Target,
        ours: bool,
        strict: bool = False,
        has: Container[str] | None = None,
        constants: bool = False,
    ) -> None:
        """`has` holds the target's operators, if it says which they are."""
        self.target = target
        self._ours, self._strict, self._has, self._constants = ours, strict, has, constants

    def lacks(self, op: str) -> bool:
        return self._has is not None and op not in self._has

    def __call__(self, solved: SolvedTrial) -> Finding:
        if self.lacks(solved.operator.name):
            return Finding("declined", message=f"the target lacks the operator {solved.operator.name}")
        if solved.trial.check == "rejection":
            finding = self._rejection(solved)
        elif isinstance(solved.objection, references.Invalid):
            finding = Finding("not run", message=f"the case is invalid: {solved.objection}")
        elif solved.trial.check == "capture" and solved.objection is None:
            finding = self.assess(solved, self.target.capture(capture_script(solved.case)))
        else:
            finding = self.assess(solved, self.target.run(solved.call))
        if finding.verdict == "disputed" and self._strict:
            return replace(finding, verdict="failed", symptom=f"against the ruling on {finding.symptom}")
        return finding

    def assess(self, solved: SolvedTrial, outcome: Outcome) -> Finding:
        """The verdict on what a valid case gave."""
        if isinstance(outcome, Misbehaviour) and solved.objection and outcome.symptom in _OTHER_FORM:
            return Finding("not run", message=f"there is no reference: {solved.objection}")
        if isinstance(outcome, NotRun | Misbehaviour):
            return _plain_finding(outcome)
        if isinstance(outcome, Refusal):
            return self._refused(solved, outcome)
        try:
            finding = self._compared(solved, outcome)
        except references.Undefined as error:
            return Finding("not run", message=f"there is no reference: {error}")
        finding.launched = outcome.launched
        return finding

    def _compared(self, solved: SolvedTrial, output: Output) -> Finding:
        """The gravest verdict on any of the runs."""
        rules = self._ours or self._strict, self._ours
        finding = compare(solved, output.arrays, *rules)
        for rerun in output.reruns:
            if finding.verdict == "failed":
                break
            own = solved if rerun.case.id == solved.case.id else SolvedTrial(Trial("agreement", rerun.case))
            again = compare(own, rerun.arrays, *rules)
            if again.verdict != "passed":
                evidence = again.evidence if own is solved else finding.evidence
                finding = replace(again, message=f"{rerun.occasion}: {again.message}", evidence=evidence)
        return finding

    def _refused(self, solved: SolvedTrial, refusal: Refusal) -> Finding:
        if self._ours and refusal.kind != "unsupported" and solved.objection is not None:
            # Without a reference, the out that was offered is a guess.
            return Finding("not run", message=f"there is no reference: {solved.objection}")
        if self._ours and not (refusal.kind == "unsupported" and solved.beyond_our_kernels):
            return Finding("failed", "refused a valid case", refusal.message)
        if not self._ours and solved.objection is None:
            for ruling in solved.rulings():
                if ruling.refusable:
                    return Finding(
                        "disputed", ruling.name, f"refused: {refusal.message}", raised=refusal.raised
                    )
        return Finding("declined", message=refusal.message, raised=refusal.raised)

    def _rejection(self, solved: SolvedTrial) -> Finding:
        trial, objection = solved.trial, solved.objection
        due = _refusal_due(solved)
        if due is None:
            return Finding("not run", message="the case is valid, so there is nothing to refuse")
        if due == "unsupported" and not self._ours:
            return Finding("not run", message="valid ONNX, which only our own kernels have to refuse")
        outcome = self.target.reject(solved.call)
        if isinstance(outcome, NotRun):
            return _plain_finding(outcome)
        if trial.parent is not None and not self._runs(trial.parent):
            return Finding(
                "not run", message="the target does not run the valid case that this one came from"
            )
        about = f" ({trial.defect})" if trial.defect else ""
        if isinstance(outcome, Misbehaviour):
            return _plain_finding(replace(outcome, symptom=outcome.symptom + about))
        if isinstance(outcome, Refusal):
            if self._ours and outcome.kind != due:
                message = f"refused as {outcome.kind}, but the case is {due}: {outcome.message}"
                return Finding("failed", f"wrong kind of error{about}", message)
            return Finding("passed")
        message = f"gave an output, though the case is {due}: {objection or trial.defect}"
        evidence = tuple(Evidence(got=array) for array in outcome.arrays)
        if not self._ours and isinstance(objection, references.Invalid) and objection.house:
            return Finding("disputed", trial.defect or "invalid input", message, evidence=evidence)
        return Finding("failed", f"accepted {due} input{about}", message, evidence=evidence)

    def _runs(self, case: Case) -> bool:
        outcome = self.target.run(call_of(case))
        return isinstance(outcome, Output)


def _refusal_due(solved: SolvedTrial) -> str | None:
    flaw = solved.case.placement.flaw
    if isinstance(solved.objection, references.Invalid):
        return "invalid"
    if flaw:
        return "unsupported" if flaw.startswith("strided") else "invalid"
    return "unsupported" if solved.beyond_our_kernels else None


def _plain_finding(outcome: NotRun | Misbehaviour) -> Finding:
    if isinstance(outcome, NotRun):
        return Finding("not run", message=outcome.reason, gave_up=outcome.gave_up)
    earlier = (Evidence() for _ in range(outcome.output))
    evidence = (*earlier, Evidence(got=outcome.array, unwritten=outcome.unwritten))
    return Finding("failed", outcome.symptom, outcome.message, evidence=evidence)
