"""onnxruntime's vote on a case. It checks the reference, and never changes a target's verdict."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from ..core.case import Case, Placement
from ..core.outcomes import Output
from ..core.predicates import Traits
from ..core.results import Vote
from ..operators.blame import blamed
from ..operators.record import Operator
from ..operators.registry import FAMILY_OF
from ..operators.solving import call_of
from ..targets.base import Target
from .finding import Finding
from .judge import Judge
from .known import KnownFault, load_known
from .solved import SolvedTrial

KNOWN_FAULTS = Path(__file__).with_name("oracle_faults")
"""Where onnxruntime's CPU provider is wrong: a known-faults file for each family."""


@cache
def oracle_rules(family: str) -> list[KnownFault]:
    path = KNOWN_FAULTS / f"{family}.toml"
    return load_known(path).faults if path.exists() else []


class Oracle:
    def __init__(self, target: Target) -> None:
        self._judge = Judge(target, ours=False)
        self._still_fails: dict[str, bool] = {}

    def vote(self, solved: SolvedTrial, traits: Traits, own: Finding | None = None) -> tuple[Vote, Finding]:
        """`own` is onnxruntime's verdict as the target. Only a failure there is asked for again."""
        if solved.objection is not None:
            return "abstained", Finding("not run", message="there is no reference")
        if solved.case.placement.sampled:
            return "abstained", Finding("not run", message="the case is too large to be worth a second run")
        finding = self._finding(solved, own)
        if finding.verdict != "failed":
            return ("agreed" if finding.verdict == "passed" else "abstained"), finding
        for entry in oracle_rules(FAMILY_OF[solved.operator.name]):
            if entry.op == solved.operator.name and entry.covers(finding, traits) and self._holds(entry):
                finding.verdict, finding.message = "known", entry.reason
                return "known fault", finding
        return "disagreed", finding

    def _holds(self, entry: KnownFault) -> bool:
        """A rule excuses nothing in a release of onnxruntime that gets its witness right."""
        if entry.label not in self._still_fails:
            self._still_fails[entry.label] = self._judge(SolvedTrial(entry.witness)).symptom == entry.symptom
        return self._still_fails[entry.label]

    def _finding(self, solved: SolvedTrial, own: Finding | None) -> Finding:
        """On one tile, since that is all that the reference computes."""
        plain = replace(solved.case, placement=Placement())
        if own is None or own.verdict == "failed":
            outcome = self._judge.target.run(replace(solved.call, case=plain, tiles=()))
            own = self._judge.assess(solved, outcome)
        output = self._through_numbers(solved.operator, plain) if own.is_refusal else None
        return self._judge.assess(solved, output) if output else own

    def _through_numbers(self, operator: Operator, case: Case) -> Output | None:
        """onnxruntime can still say where elements go, if it lacks their dtype."""
        with blamed(operator, "numbered", case):
            if not (numbered := operator.numbered(case)):
                return None
        stand_in, elements = numbered
        numbers = self._judge.target.run(call_of(stand_in))
        if not isinstance(numbers, Output):
            return None
        return Output(
            tuple(elements.take(at.reshape(-1), mode="clip").reshape(at.shape) for at in numbers.arrays)
        )
