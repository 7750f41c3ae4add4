"""onnxruntime's vote on a case. It checks the reference, and never changes a target's verdict."""

from pathlib import Path

from ..operators import OPERATORS
from ..results.model import Traits, Vote
from ..targets.base import Outcome, Output, Refusal, Target
from .judge import Judge, Question
from .known import load_known
from .record import Finding
from .traits import call_of

KNOWN_FAULTS = Path(__file__).with_name("oracle_faults.toml")


class Oracle:
    def __init__(self, target: Target) -> None:
        self._judge = Judge(target, ours=False)
        self._known = load_known(KNOWN_FAULTS).faults

    def vote(self, question: Question, traits: Traits) -> tuple[Vote, Finding]:
        if question.objection is not None:
            return "abstained", Finding("not run", message="there is no reference")
        finding = self._judge.assess(question, self._outcome(question))
        if finding.verdict != "failed":
            return ("agreed" if finding.verdict == "passed" else "abstained"), finding
        for entry in self._known:
            if entry.covers(question.case.op, "agreement", finding.symptom, traits):
                finding.verdict, finding.message = "known", entry.reason
                return "known fault", finding
        return "disagreed", finding

    def _outcome(self, question: Question) -> Outcome:
        outcome = self._judge.target.run(question.call)
        numbered = isinstance(outcome, Refusal) and OPERATORS[question.case.op].numbered(question.case)
        if not numbered:
            return outcome
        case, elements = numbered
        numbers = self._judge.target.run(call_of(case))
        if not isinstance(numbers, Output):
            return outcome
        return Output(elements.take(numbers.array.reshape(-1), mode="clip").reshape(numbers.array.shape))
