"""Makes a call in the form that the target takes, and finds out whether a refusal has wrecked it."""

from dataclasses import replace

from ..core.case import Call, Case
from ..core.outcomes import Misbehaviour, Outcome, Output, Refusal
from ..operators.registry import operator_of
from ..targets.base import Target
from ..targets.prepared import Spoiled
from .more_calls import capture_script, later_cases
from .solved import SolvedTrial

_LARGEST_CANARY = 10_000


class Caller:
    def __init__(self, target: Target, constants: bool) -> None:
        self._target, self._constants = target, constants
        self._canary: Call | None = None
        """A small call that the target has answered."""
        self._canary_passed = False
        self.unchecked_refusals = 0
        """Those that came before there was one."""

    @property
    def has_canary(self) -> bool:
        return self._canary is not None

    def with_later_runs(self, solved: SolvedTrial) -> Call:
        placement = solved.case.placement
        is_plain = solved.objection is None and not (placement.tiles or placement.sampled)
        if not (self._target.prepares_models and placement.run_again and is_plain):
            return solved.call
        return replace(solved.call, later=later_cases(self._fitted(solved.case)))

    def run(self, call: Call) -> Outcome:
        call = replace(call, case=self._fitted(call.case))
        outcome = self._target.run(call)
        if isinstance(outcome, Output) and not self._canary and _does_some_work(call):
            self._canary = replace(call, later=())
        return self._doubted(outcome)

    def note_pass(self, call: Call) -> None:
        """A case that was answered wrongly may crash the next time, for which a refusal would be blamed."""
        if not self._canary_passed and _does_some_work(call):
            self._canary, self._canary_passed = replace(call, case=self._fitted(call.case)), True

    def reject(self, call: Call) -> Outcome:
        return self._doubted(self._target.reject(replace(call, case=self._fitted(call.case))))

    def capture(self, case: Case) -> Outcome:
        script = capture_script(case)
        outcome = self._target.capture(script)
        if isinstance(outcome, Spoiled):
            self._target.restart()
        if isinstance(outcome, Output) and not self._canary and _does_some_work(script.final):
            self._canary = replace(script.final, case=self._fitted(with_constants(case)))
        return self._doubted(outcome)

    def _fitted(self, case: Case) -> Case:
        placement, target = case.placement, self._target
        if not target.prepares_models:
            placement = replace(placement, constant_inputs=(), symbolic=False)
        # A kernel in our own memory ignores those, and the same case keeps its cached answers.
        same = placement == case.placement or target.is_guarded
        fitted = case if same else replace(case, placement=placement)
        return with_constants(fitted) if self._constants or placement.constants else fitted

    def _doubted(self, outcome: Outcome) -> Outcome:
        """A device fault in any words leaves the target unable to do what it did before."""
        if not isinstance(outcome, Refusal) or outcome.ran_nothing or self._target.is_guarded:
            return outcome
        if self._canary is None:
            self.unchecked_refusals += 1
            return outcome
        again = self._target.run(self._canary)
        if not isinstance(again, Refusal | Misbehaviour):
            return outcome
        self._target.restart()
        message = (
            f"{outcome.message}\nAfter that it could not run a case that it had run before: {again.message}"
        )
        return Misbehaviour("broken after a refusal", message, fatal=True)


def with_constants(case: Case) -> Case:
    """No input that decides a shape is fed."""
    given = operator_of(case).given_shape_inputs(case)
    on_host = tuple(sorted({*case.placement.host_inputs, *given}))
    return case.with_placement(constants=True, constant_inputs=given, host_inputs=on_host)


def _does_some_work(call: Call) -> bool:
    return call.elements < _LARGEST_CANARY and all(0 not in spec.shape for spec in call.outputs)
