"""Puts a trial to a target, and gives the verdict."""

from dataclasses import replace
from functools import cached_property

from .. import references
from ..cases.case import Call, Case
from ..cases.dtypes import DType
from ..cases.trial import Trial
from ..operators import OPERATORS
from ..references import Expectation
from ..results.model import Evidence
from ..targets.base import Misbehaviour, NotRun, Outcome, Output, Refusal, Target
from .capture_script import capture_script
from .compare import compare
from .record import Finding
from .traits import any_call, call_of


def has_house_bound(dtype: DType) -> bool:
    """House rules tighten the bound only where our kernels compute in float64."""
    return dtype.itemsize >= 4 and dtype.name != "float32"


class Question:
    """A trial with the reference's answers, worked out once for all who are asked."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.case = trial, trial.case
        self._expectations: dict[bool, Expectation] = {}

    @cached_property
    def call(self) -> Call:
        return any_call(self.trial)

    @cached_property
    def objection(self) -> references.Invalid | references.Undefined | None:
        try:
            call_of(self.case)
        except (references.Invalid, references.Undefined) as error:
            return error
        return None

    def expectation(self, house: bool) -> Expectation:
        house = house and has_house_bound(self.call.output.dtype)
        if house not in self._expectations:
            case = self.case
            self._expectations[house] = references.expect(
                case.op, case.opset, case.attributes, case.inputs, house=house
            )
        return self._expectations[house]

    @property
    def beyond_our_kernels(self) -> bool:
        if isinstance(self.objection, references.Undefined):
            return True
        operator, output = OPERATORS[self.case.op], call_of(self.case).output
        return not operator.takes_dtype(output.dtype) or len(output.shape) > operator.most_axes


class Judge:
    def __init__(self, target: Target, ours: bool, strict: bool = False) -> None:
        self.target = target
        self._ours, self._strict = ours, strict

    def __call__(self, question: Question) -> Finding:
        if question.trial.check == "rejection":
            finding = self._rejection(question)
        elif isinstance(question.objection, references.Invalid):
            finding = Finding("not run", message=f"the case is invalid: {question.objection}")
        elif question.trial.check == "capture" and question.objection is None:
            finding = self.assess(question, self.target.capture(capture_script(question.case)))
        else:
            finding = self.assess(question, self.target.run(question.call))
        if finding.verdict == "disputed" and self._strict:
            return replace(finding, verdict="failed", symptom=f"against the ruling on {finding.symptom}")
        return finding

    def assess(self, question: Question, outcome: Outcome) -> Finding:
        """The verdict on what a valid case gave."""
        if isinstance(outcome, NotRun | Misbehaviour):
            return _plain_finding(outcome)
        if isinstance(outcome, Refusal):
            return self._refused(question, outcome)
        try:
            if question.objection is not None:
                raise question.objection
            expectation = question.expectation(self._ours or self._strict)
        except references.Undefined as error:
            return Finding("not run", message=f"there is no reference: {error}")
        finding = compare(question.case, expectation, outcome.array, self._ours)
        finding.launched = outcome.launched
        return finding

    def _refused(self, question: Question, refusal: Refusal) -> Finding:
        if self._ours and refusal.kind != "unsupported" and question.objection is not None:
            # Without a reference, the out that was offered is a guess.
            return Finding("not run", message=f"there is no reference: {question.objection}")
        if self._ours and not (refusal.kind == "unsupported" and question.beyond_our_kernels):
            return Finding("failed", "refused a valid case", refusal.message)
        if not self._ours and question.objection is None:
            case = question.case
            for ruling in references.house_rulings(case.op, case.opset, case.attributes, case.inputs):
                if ruling.refusable:
                    return Finding("disputed", ruling.name, f"refused: {refusal.message}")
        return Finding("declined", message=refusal.message)

    def _rejection(self, question: Question) -> Finding:
        trial, objection = question.trial, question.objection
        due = _refusal_due(question)
        if due is None:
            return Finding("not run", message="the case is valid, so there is nothing to refuse")
        if due == "unsupported" and not self._ours:
            return Finding("not run", message="valid ONNX, which only our own kernels have to refuse")
        outcome = self.target.reject(question.call)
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
        evidence = Evidence(got=outcome.array)
        if not self._ours and isinstance(objection, references.Invalid) and objection.house:
            return Finding("disputed", trial.defect or "invalid input", message, evidence=evidence)
        return Finding("failed", f"accepted {due} input{about}", message, evidence=evidence)

    def _runs(self, case: Case) -> bool:
        outcome = self.target.run(call_of(case))
        return isinstance(outcome, Output)


def _refusal_due(question: Question) -> str | None:
    flaw = question.case.placement.flaw
    if isinstance(question.objection, references.Invalid):
        return "invalid"
    if flaw:
        return "unsupported" if flaw.startswith("strided") else "invalid"
    return "unsupported" if question.beyond_our_kernels else None


def _plain_finding(outcome: NotRun | Misbehaviour) -> Finding:
    if isinstance(outcome, NotRun):
        return Finding("not run", message=outcome.reason)
    evidence = Evidence(got=outcome.array, unwritten=outcome.unwritten)
    return Finding("failed", outcome.symptom, outcome.message, evidence=evidence)
