"""Puts a trial to a target, and gives the verdict."""

from collections.abc import Container
from dataclasses import replace

from .. import references
from ..core.case import Placement
from ..core.outcomes import Misbehaviour, NotRun, Outcome, Output, Refusal
from ..core.results import Evidence
from ..core.text import case_text
from ..core.trial import Trial
from ..references.rulings import NO_QUOTIENT, REPEATED_INDEX
from ..targets.base import NO_CAPTURE, Target
from .caller import Caller
from .clues import NO_CLUES, place_clues
from .compare import compare
from .diagnosis import causes_of
from .finding import OF_PARENT, Finding
from .solved import SolvedTrial

_OTHER_FORM = ("wrong shape", "wrong dtype")
"""No fault where there is no reference, since the outputs that were offered are then a guess."""
_DIVIDES = NO_QUOTIENT, "a divisor is 0, at which the host device stops a kernel that a GPU would finish"
_INVITED = {
    "sanitizer: global memory race": (
        REPEATED_INDEX,
        "two indices meet, so even a right kernel has a race there",
    ),
    "division by zero": _DIVIDES,
    "sanitizer: integer-divide-by-zero": _DIVIDES,
}
"""The symptoms that a right kernel may show on a case under a ruling."""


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
        self._ours, self._strict, self._has = ours, strict, has
        self.caller = Caller(target, constants)
        self._with_failing_parents: set[str] = set()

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
            finding = self._capture(solved)
        else:
            finding = self._agreement(solved)
        if finding.verdict == "disputed" and self._strict:
            return replace(finding, verdict="failed", symptom=f"against the ruling on {finding.symptom}")
        return finding

    def _once(self, solved: SolvedTrial) -> Finding:
        return self._diagnosed(solved, self.assess(solved, self.caller.run(solved.call)))

    def _diagnosed(self, solved: SolvedTrial, finding: Finding) -> Finding:
        if finding.symptom == "wrong values":
            finding.causes = causes_of(
                solved, finding, self._ours, lambda s: self.assess(s, self.caller.run(s.call))
            )
        return finding

    def _capture(self, solved: SolvedTrial) -> Finding:
        if not self.target.may_capture:
            return _plain_finding(NO_CAPTURE)
        finding = self.assess(solved, self.caller.capture(solved.case))
        if finding.verdict == "failed":
            plain = self._once(solved)
            finding.is_echo = plain.symptom == finding.symptom
            finding.causes = plain.causes if finding.is_echo else ()
        return finding

    def _agreement(self, solved: SolvedTrial) -> Finding:
        call = self.caller.with_later_runs(solved)
        outcome = self.caller.run(call)
        finding = self._diagnosed(solved, self.assess(solved, outcome))
        if finding.verdict != "passed" or not isinstance(outcome, Output):
            return finding
        self.caller.note_pass(solved.call)
        for number, (case, answer) in enumerate(zip(call.later, outcome.later, strict=True), 2):
            own = solved if case.id == solved.case.id else SolvedTrial(Trial("agreement", case))
            later = self.assess(own, answer)
            if later.verdict == "disputed" and isinstance(answer, Output) and not solved.operator.repeats:
                # The order of its terms may decide whether a run needs the other reading.
                finding = replace(later, message=f"run {number}: {later.message}", evidence=finding.evidence)
            # What goes wrong in a fresh model too is no matter of state, and the other cases look for it.
            elif later.verdict != "passed" and (
                isinstance(answer, Misbehaviour) or self._once(own).verdict == "passed"
            ):
                what = (
                    later.symptom
                    if later.verdict == "failed"
                    else "wrong values"
                    if isinstance(answer, Output)
                    else "refusal"
                )
                message = f"run {number} of one prepared model, on {case_text(case)}\n{later.message}"
                return Finding("failed", f"{what} on a later run", message)
        return finding

    def assess(self, solved: SolvedTrial, outcome: Outcome) -> Finding:
        """The verdict on what a valid case gave."""
        if isinstance(outcome, Misbehaviour) and solved.objection and outcome.symptom in _OTHER_FORM:
            return Finding("not run", message=f"there is no reference: {solved.objection}")
        if isinstance(outcome, Misbehaviour) and (excuse := _excuse(solved, outcome)):
            return Finding("not run", message=excuse)
        if isinstance(outcome, NotRun) and outcome.output:
            finding = self.assess(solved, outcome.output)
            return finding if finding.verdict == "failed" else _plain_finding(outcome)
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
        if not self._ours and solved.objection is None and not refusal.by_types:
            for ruling in solved.rulings():
                if ruling.refusable:
                    return Finding(
                        "disputed", ruling.name, f"refused: {refusal.message}", raised=refusal.raised
                    )
        return Finding("declined", message=refusal.message, raised=refusal.raised)

    def _rejection(self, solved: SolvedTrial) -> Finding:
        trial, due = solved.trial, _refusal_due(solved)
        if due is None:
            return Finding("not run", message="the case is valid, so there is nothing to refuse")
        if due == "unsupported" and not self._ours:
            return Finding("not run", message="valid ONNX, which only our own kernels have to refuse")
        valid = SolvedTrial(Trial("agreement", trial.parent)) if trial.parent else None
        # A look beforehand costs less than a fresh process for each failing parent.
        before = self._once(valid) if valid and valid.case.op in self._with_failing_parents else None
        outcome = self.caller.reject(solved.call)
        if isinstance(outcome, NotRun):
            return _plain_finding(outcome)
        finding = self._answer_to_defect(solved, outcome, due)
        if valid is None:
            return finding
        was_accepted = isinstance(outcome, Output) and finding.verdict == "failed"
        parent = self._parent(valid, trial.defect, was_accepted, before)
        if parent.verdict in ("declined", "not run") and not (
            isinstance(outcome, Misbehaviour) and outcome.fatal
        ):
            message = "the target does not run the valid case that this one came from"
            return Finding("not run", message=message, gave_up=parent.gave_up)
        # Where the valid case is enough to kill the target, the defect is not why this one did.
        inherited = finding.is_death and parent.is_echo and (parent.is_death or parent.is_erratic)
        if parent.verdict == "failed" and (finding.verdict != "failed" or inherited):
            return parent
        return replace(finding, graded=parent.graded)

    def _answer_to_defect(
        self, solved: SolvedTrial, outcome: Output | Refusal | Misbehaviour, due: str
    ) -> Finding:
        trial, objection = solved.trial, solved.objection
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

    def _parent(
        self, solved: SolvedTrial, defect: str, was_accepted: bool, before: Finding | None
    ) -> Finding:
        """The valid case runs after the invalid one, to show that the refusal left the target whole."""
        outcome = self.caller.run(solved.call)
        finding = self.assess(solved, outcome)
        if finding.verdict == "passed":
            self.caller.note_pass(solved.call)
        if finding.verdict != "failed" or was_accepted:
            return Finding("declined") if isinstance(outcome, Refusal) else finding
        if (fresh := before) is None or fresh.verdict != "failed":
            self.target.restart()
            fresh = self._once(solved)
        # The invalid case shows the placement. Here it would make equal runs look different.
        case = replace(solved.case, placement=Placement())
        if fresh.verdict != "failed":
            message = f"on the valid {case_text(case)}\n{finding.message}"
            return Finding(
                "failed", f"{finding.symptom} after a refusal ({defect})", message, is_death=finding.is_death
            )
        self._with_failing_parents.add(case.op)
        return replace(
            fresh,
            symptom=fresh.symptom + OF_PARENT,
            message=f"on the valid {case_text(case)}\n{fresh.message}",
            evidence=(),
            graded=0,
            is_echo=True,
            is_erratic=differs(solved, finding, fresh),
        )


def differs(solved: SolvedTrial, first: Finding, second: Finding) -> bool:
    """Whether two runs of one trial went in different ways."""
    if (first.verdict, first.symptom) != (second.verdict, second.symptom):
        return True
    is_repeatable = first.plain_symptom == "wrong values" and solved.operator.repeats
    return is_repeatable and first.message != second.message


def _excuse(solved: SolvedTrial, outcome: Misbehaviour) -> str:
    ruling, excuse = _INVITED.get(outcome.symptom, (None, ""))
    return excuse if ruling and solved.objection is None and ruling in solved.rulings() else ""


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
    clues = NO_CLUES if outcome.unwritten is None else place_clues(outcome.unwritten)
    return Finding(
        "failed", outcome.symptom, outcome.message, evidence=evidence, clues=clues, is_death=outcome.fatal
    )
