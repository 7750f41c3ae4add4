"""Puts a trial to a target, and gives the verdict."""

from dataclasses import replace
from functools import cached_property

from .. import references
from ..core.case import Call, Case
from ..core.dtypes import DType
from ..core.outcomes import Misbehaviour, NotRun, Outcome, Output, Refusal
from ..core.results import Evidence
from ..core.trial import Trial
from ..operators import OPERATORS
from ..operators.traits import any_call, call_of
from ..references import Expectation
from ..targets.base import Target
from .capture_script import capture_script
from .compare import compare
from .finding import Finding


def has_house_bound(dtype: DType) -> bool:
    """House rules tighten the bound only where our kernels compute in float64."""
    return dtype.itemsize >= 4 and dtype.name != "float32"


class SolvedTrial:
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

    def __call__(self, solved: SolvedTrial) -> Finding:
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
        if isinstance(outcome, NotRun | Misbehaviour):
            return _plain_finding(outcome)
        if isinstance(outcome, Refusal):
            return self._refused(solved, outcome)
        try:
            if solved.objection is not None:
                raise solved.objection
            expectation = solved.expectation(self._ours or self._strict)
        except references.Undefined as error:
            return Finding("not run", message=f"there is no reference: {error}")
        finding = compare(solved.case, expectation, outcome.array, self._ours)
        finding.launched = outcome.launched
        return finding

    def _refused(self, solved: SolvedTrial, refusal: Refusal) -> Finding:
        if self._ours and refusal.kind != "unsupported" and solved.objection is not None:
            # Without a reference, the out that was offered is a guess.
            return Finding("not run", message=f"there is no reference: {solved.objection}")
        if self._ours and not (refusal.kind == "unsupported" and solved.beyond_our_kernels):
            return Finding("failed", "refused a valid case", refusal.message)
        if not self._ours and solved.objection is None:
            case = solved.case
            for ruling in references.house_rulings(case.op, case.opset, case.attributes, case.inputs):
                if ruling.refusable:
                    return Finding("disputed", ruling.name, f"refused: {refusal.message}")
        return Finding("declined", message=refusal.message)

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
        evidence = Evidence(got=outcome.array)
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
        return Finding("not run", message=outcome.reason)
    evidence = Evidence(got=outcome.array, unwritten=outcome.unwritten)
    return Finding("failed", outcome.symptom, outcome.message, evidence=evidence)
