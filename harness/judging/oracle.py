"""onnxruntime's vote on a case. It checks the reference, and never changes a target's verdict."""

from pathlib import Path

from ..operators import OPERATORS
from ..results.model import Traits, Vote
from ..targets.base import Outcome, Output, Refusal, Target
from .judge import Judge, Question
from .known import KnownFault, load_known
from .record import Finding
from .traits import call_of

KNOWN_FAULTS = Path(__file__).with_name("oracle_faults.toml")


class Oracle:
    def __init__(self, target: Target) -> None:
        self._judge = Judge(target, ours=False)
        self._known = load_known(KNOWN_FAULTS).faults
        self._still_fails: dict[str, bool] = {}

    def vote(self, question: Question, traits: Traits) -> tuple[Vote, Finding]:
        if question.objection is not None:
            return "abstained", Finding("not run", message="there is no reference")
        finding = self._judge.assess(question, self._outcome(question))
        if finding.verdict != "failed":
            return ("agreed" if finding.verdict == "passed" else "abstained"), finding
        for entry in self._known:
            if entry.covers(question.case.op, "agreement", finding.symptom, traits) and self._holds(entry):
                finding.verdict, finding.message = "known", entry.reason
                return "known fault", finding
        return "disagreed", finding

    def _holds(self, entry: KnownFault) -> bool:
        """A rule excuses nothing in a release of onnxruntime that gets its witness right."""
        if entry.label not in self._still_fails:
            self._still_fails[entry.label] = self._judge(Question(entry.witness)).symptom == entry.symptom
        return self._still_fails[entry.label]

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
