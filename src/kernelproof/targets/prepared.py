"""Targets that prepare a model, and then run it on one set of inputs after another."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from onnx import ModelProto

from ..core.case import Array, Call, Case
from ..core.dtypes import STRING
from ..core.errors import SetupError
from ..core.onnx_form import feeds, to_model
from ..core.outcomes import CaptureScript, Misbehaviour, NotRun, Outcome, Output, Refusal
from ..core.text import case_text
from .base import Target

Prepared = Callable[[dict[str, Array]], Any]
POISONS = (0xFF, 0x00)
"""Of the outputs, in two replays. No element is right under both unless it was written, even a bool."""
SECOND_REPLAY = "in a second replay"


class Spoiled(NotRun):
    """The attempt was no fault, but may have left the process unfit for another case."""


def for_graph(script: CaptureScript) -> CaptureScript:
    """A graph is for fixed shapes, so the inputs that decide them are constants."""

    def fixed(call: Call) -> Call:
        return replace(
            call, case=call.case.with_placement(constant_inputs=script.shape_inputs, symbolic=False)
        )

    return replace(script, final=fixed(script.final), earlier=fixed(script.earlier))


class ModelTarget(Target):
    @abstractmethod
    def prepare(self, model: ModelProto) -> Prepared: ...

    @abstractmethod
    def meaning_of(self, error: Exception) -> Refusal | Misbehaviour: ...

    def feeds_for(self, case: Case) -> dict[str, Array]:
        return feeds(case)

    def run(self, call: Call) -> Outcome:
        model = to_model(call)
        try:
            prepared = self.prepare(model)
        except SetupError:
            raise
        except Exception as error:
            return self.meaning_of(error)
        first = self._answer(prepared, call.case)
        if not isinstance(first, Output):
            return first
        later = []
        for case in call.later:
            later.append(outcome := self._answer(prepared, case))
            if isinstance(outcome, Misbehaviour) and outcome.fatal:
                occasion = f"\non run {len(later) + 1} of one prepared model, on {case_text(case)}"
                return replace(outcome, message=outcome.message + occasion, occasion=occasion)
        return replace(first, later=tuple(later))

    def _answer(self, prepared: Prepared, case: Case) -> Outcome:
        try:
            outputs = prepared(self.feeds_for(case))
        except Exception as error:
            return self.meaning_of(error)
        count = sum(case.outputs)
        is_list = isinstance(outputs, list | tuple) and len(outputs) == count
        if not is_list or not all(isinstance(output, np.ndarray | np.generic) for output in outputs):
            due = "one NumPy array" if count == 1 else f"{count} NumPy arrays"
            return Misbehaviour("wrong kind of answer", f"expected a list of {due}, got {outputs!r:.200}")
        order: Literal["C", "K"] = "C" if case.placement.layouts else "K"  # The answer may be a view too.
        # A runtime may use an output's memory again in its next run.
        arrays = (np.array(output, copy=case.placement.run_again or None, order=order) for output in outputs)
        return Output(tuple(array.astype(STRING) if array.dtype.kind == "U" else array for array in arrays))
