"""Users' own CUDA files as a target. What their rules say decides how buffers are placed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ...core.case import Call
from ...core.outcomes import CaptureScript, Misbehaviour, NotRun, Outcome, Output, Refusal
from ...rules import Decline
from ...rules.declaring import DeclaredRule
from ..cuda_files import FileKernels
from ..cuda_files.offer import ALLOCATION_ALIGNMENT
from .memory import Binding
from .outputs import decode
from .refusals import refusal_of
from .replay import ReplayTest
from .running import run_twice
from .target import DeviceCodeTarget

_ALIGNMENT_ADVICE = (
    "Buffers are aligned only to their elements. If the kernel may assume more, as after cudaMalloc, say "
    "alignment=16 in its rule"
)
_REPEATS_ADVICE = "If the kernel may add in any order, as with atomicAdd, say repeats=False in its rule"


class FilesTarget(DeviceCodeTarget):
    def __init__(self, kernels: FileKernels) -> None:
        super().__init__(kernels)
        kernels.upload = self._guarded.memory.constant

    def run(self, call: Call) -> Outcome:
        return self._under_rule(call, partial(self._run, call))

    def capture(self, script: CaptureScript) -> Outcome:
        return self._under_rule(script.final, partial(self._capture, script))

    def _under_rule(self, call: Call, check: Callable[[DeclaredRule], Outcome]) -> Outcome:
        if not call.has_reference:
            return NotRun("there is no reference, so no output shapes can be offered to the rule")
        try:
            rule = self._guarded.create(call.case).claim_for(call).rule
        except Decline as reason:
            return Refusal("unsupported", f"{call.case.op}: {reason}", by_types=True)
        except self._guarded.refusals as error:
            return Refusal("unsupported", str(error))
        self._guarded.memory.alignment = rule.alignment
        outcome = check(rule)
        if isinstance(outcome, Misbehaviour):
            if "misaligned" in outcome.symptom and rule.alignment < 16:
                return replace(outcome, message=f"{outcome.message}\n{_ALIGNMENT_ADVICE}")
            if outcome.symptom == "runs differ":
                return replace(outcome, message=f"{outcome.message}\n{_REPEATS_ADVICE}")
        return outcome

    def _run(self, call: Call, rule: DeclaredRule) -> Outcome:
        call = _fitted(call, rule)
        outcome = self._twice(call)
        # On a GPU both runs place their buffers alike, and there are no guard pages.
        if isinstance(outcome, Misbehaviour) and self._guarded.device.name == "host":
            if outcome.symptom == "runs differ" and self._differs_by_alignment(call, rule):
                return self._twice(replace(call, repeats=False))
            if outcome.symptom == "write out of bounds":
                return replace(outcome, message="\n".join([outcome.message, *self._stray_access(call)]))
        return outcome

    def _differs_by_alignment(self, call: Call, rule: DeclaredRule) -> bool:
        """The two runs are aligned differently, for which a right kernel may add in another order."""
        self._guarded.memory.alignment = ALLOCATION_ALIGNMENT
        aligned = self._twice(call)
        self._guarded.memory.alignment = rule.alignment
        # A difference that does not come back came from state that the kernel keeps.
        return isinstance(aligned, Output) and not isinstance(self._twice(call), Output)

    def _stray_access(self, call: Call) -> list[str]:
        """A guard band cannot tell who wrote to it. A guard page in its place names line and thread."""
        flush = replace(call, case=call.case.with_placement(input_offset=0, out_offset=0))
        self._guarded.memory.all_flush = True
        # A costly call begins with the guard pages after its buffers, and another with those before them.
        outcomes = [self._twice(replace(flush, is_costly=after)) for after in (True, False)]
        self._guarded.memory.all_flush = False
        faults = (one for one in outcomes if isinstance(one, Misbehaviour) and one.symptom == "memory fault")
        return [one.message for one in faults][:1]

    def _twice(self, call: Call) -> Outcome:
        return self._guarded.attempt(lambda: run_twice(self._guarded, call, house_rules=False))

    def _capture(self, script: CaptureScript, rule: DeclaredRule) -> Outcome:
        on_host = {*script.shape_inputs, *script.final.case.placement.host_inputs}
        final, earlier, other = (_fitted(call, rule) for call in (script.final, script.earlier, script.other))
        test = _RuleReplay(self._guarded, replace(script, final=final, earlier=earlier, other=other))
        return self._guarded.attempt(partial(test.run_with, on_host))


class _RuleReplay(ReplayTest):
    def run_with(self, on_host: set[int]) -> Outcome:
        """A rule may read the inputs that a runtime would have on the host. They stay the same at replay."""
        script, kernel = self._script, self._guarded.create(self._case)
        try:
            earlier = self._bind(script.earlier, set())
            self._eager(kernel, earlier)
            if script.final.shape_from_data:
                return NotRun("the outputs' shapes depend on the data, so no call can be captured")
            if obstacle := kernel.capture_obstacle(on_host):
                return NotRun(obstacle)
            result = self._replay(kernel, earlier, self._bind(script.other, set()))
        except self._guarded.refusals as error:
            return refusal_of(self._guarded, error, self._case.op)
        return Output(decode(script.final, result), self._entries, tuple(self._runs.reruns))

    def _run_other(self, kernel: Any, other: Binding) -> None:
        """A rule that takes only some shapes is still checked on those."""
        with suppress(*self._guarded.refusals):
            super()._run_other(kernel, other)


def _fitted(call: Call, rule: DeclaredRule) -> Call:
    """Every input lies in guarded memory, since the rule may pass any as a pointer."""
    return replace(call, case=call.case.with_placement(host_inputs=()), repeats=call.repeats and rule.repeats)
