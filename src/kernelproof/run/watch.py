"""Puts trials to one target, and makes sure that a death of its process is blamed on the right one."""

from collections import Counter, deque
from dataclasses import replace
from itertools import chain, islice

from ..core.errors import SetupError
from ..core.outcomes import Misbehaviour
from ..core.text import case_text
from ..core.trial import Trial
from ..generate.draws import generate
from ..generate.plan import endless
from ..judge.finding import LATER, Finding
from ..judge.judge import Judge
from ..judge.solved import SolvedTrial
from ..operators.registry import find
from ..operators.solving import any_call
from .record import Death
from .remote import RemoteTarget

_MOST_REMEMBERED, _MOST_REMEMBERED_BYTES = 500, 32 << 20
_ENOUGH_REPEATS = {"hang": 1, "": 8}
"""Once so many of an operator's deaths have repeated, and none has not, the others are believed."""


class Watch:
    def __init__(self, target: RemoteTarget, judge: Judge) -> None:
        self._target, self._judge = target, judge
        self._history: deque[tuple[Trial, int]] = deque()
        """What the present process has been given, with the bytes of each."""
        self._life = self._bytes = 0
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._is_doubtful = False

    def put(self, solved: SolvedTrial) -> tuple[Finding, Death | None]:
        """After a death, the finding is that of a fresh process. The death is given too if that lived."""
        finding, death = (self._with_aftermath(solved), None) if solved.trial.then else self._blamed(solved)
        if launched := self._target.take_launched(solved.case.op):
            finding.launched = tuple(sorted(launched))
        return finding, death

    def _blamed(self, solved: SolvedTrial) -> tuple[Finding, Death | None]:
        earlier, finding = self._earlier(), self._finding(solved)
        kind = solved.operator.name, "hang" * finding.symptom.startswith("hang")
        is_believed = not self._is_doubtful and self._repeats[kind] >= _ENOUGH_REPEATS[kind[1]]
        death = None
        if finding.is_death and earlier and not is_believed:
            history = [*(trial for trial, _ in earlier), solved.trial]
            with self._target.persisting():
                self._target.restart()
                died, finding = finding, self._finding(solved)
            self._repeats[kind] += 1
            if not finding.is_death:
                death, self._is_doubtful = Death(replace(died, evidence=()), history), True
        self._remember(solved.trial)
        return finding, death

    def _earlier(self) -> deque[tuple[Trial, int]]:
        if self._life != self._target.life:
            self._history, self._life, self._bytes = deque(), self._target.life, 0
        return self._history

    def _remember(self, trial: Trial) -> None:
        history = self._earlier()
        if not self._target.is_fresh:
            history.append((trial, size := sum(a.nbytes for a in trial.case.inputs if a is not None)))
            self._bytes += size
        while len(history) > 1 and (len(history) > _MOST_REMEMBERED or self._bytes > _MOST_REMEMBERED_BYTES):
            self._bytes -= history.popleft()[1]

    def _with_aftermath(self, solved: SolvedTrial) -> Finding:
        self._target.restart()
        finding, then = self._judge(solved), solved.trial.then
        if unknown := [case.op for case in then if not find(case.op, case.domain)]:
            raise SetupError(
                f"a stored case goes on with {unknown[0]}, which is unknown here: give its --plugin"
            )
        for number, case in enumerate(() if finding.is_death else then, 1):
            call = solved.call if case.id == solved.case.id else any_call(Trial("agreement", case))
            outcome = self._judge.caller.run(call)
            if isinstance(outcome, Misbehaviour) and outcome.fatal:
                which = "the same case" if call is solved.call else case_text(case)
                message = f"It died on call {number} after this one, which was {which}\n{outcome.message}"
                return Finding("failed", LATER, message, is_erratic=True, is_death=True)
        self._target.restart()
        return finding

    def _finding(self, solved: SolvedTrial) -> Finding:
        """A refusal that wrecks the target shows only on a case that it has answered before, so find one."""
        judge = self._judge
        before, finding = judge.caller.unchecked_refusals, judge(solved)
        count = judge.caller.unchecked_refusals
        # Ever more seldom, since a target that refuses everything may be slow to start.
        if count.bit_length() == before.bit_length():
            return finding
        self._target.restart()
        for trial in chain.from_iterable(map(generate, islice(endless(solved.operator.name, count), 2))):
            judge(SolvedTrial(trial))
            if judge.caller.has_canary:
                return judge(solved)
        return finding
