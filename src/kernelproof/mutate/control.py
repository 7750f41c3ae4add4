"""The unmutated kernels, which have to pass all that a mutant is put to."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..core.case import Case
from ..core.errors import SetupError
from ..core.outcomes import NotRun
from ..core.text import case_text
from ..core.trial import Trial
from ..generate.draws import generate
from ..generate.plan import Draws
from ..generate.sweeps import Goal, Sweep, planned_trials, sweep_cases
from ..judge.finding import Finding
from ..judge.judge import Judge
from ..judge.solved import SolvedTrial
from .official import OfficialTest
from .service import DoesNotCompile
from .subject import Subject


@dataclass(frozen=True)
class Launched:
    """What a trial did in the control."""

    trial: Trial
    entries: tuple[str, ...]
    seconds: float
    is_to_replace: bool
    """It was drawn at random, and declined."""


class Control:
    def __init__(self, subject: Subject, ours: bool) -> None:
        self._subject, self._ours, self._judge = subject, ours, Judge(subject, ours)

    def trials(self, draws: Draws) -> Iterator[Launched]:
        """As `check` has them, with its stand-ins for the large cases that the kernels decline."""
        if not isinstance(sweep := draws.recipe, Sweep):
            yield from (self._run(trial, draws.is_random)[0] for trial in generate(draws))
            return
        met: set[Goal] = set()
        refused = False
        for goals, trial in planned_trials(draws.op, sweep, draws.seed, draws.claims):
            launched, finding = self._run(trial)
            refused |= finding.is_refusal and bool(goals)
            met |= set() if finding.is_refusal else goals
            yield launched
        for _, case in sweep_cases(draws.op, sweep, draws.seed, met, self._runs) if refused else ():
            yield self._run(Trial("agreement", case))[0]

    def passed(self, official: list[OfficialTest]) -> list[OfficialTest]:
        """Other kernels may decline one, or lie within our bounds and outside ONNX's tolerance."""
        passed = []
        for test in official:
            if test.accepts(outcome := self._subject.run_plainly(test)):
                passed.append(test)
            elif self._ours and not isinstance(outcome, NotRun):
                raise _failed(f"ONNX's {test.name} fails")
        return passed

    def require_pass(self, solved: SolvedTrial, option: str = "") -> Finding:
        try:
            finding = self._judge(solved)
        except DoesNotCompile as error:
            raise _failed(str(error), option) from error
        if finding.verdict == "failed":
            raise _failed(f"{finding.symptom} on {case_text(solved.case)}\n{finding.message}", option)
        return finding

    def _run(self, trial: Trial, is_random: bool = False) -> tuple[Launched, Finding]:
        finding = self.require_pass(SolvedTrial(trial))
        is_to_replace = is_random and finding.verdict == "declined"
        return Launched(trial, finding.launched, self._subject.spent, is_to_replace), finding

    def _runs(self, case: Case) -> bool:
        return not self._run(Trial("agreement", case))[1].is_refusal


def _failed(what: str, option: str = "") -> SetupError:
    return SetupError(
        f"the unmutated kernels fail, so a score would mean nothing: {what}\n"
        f"Mend them until 'kernelproof check --device host{option}' passes."
    )
