"""Asks a user's rule about one call, and turns its answer into a launch plan."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from ...core.case import Array
from ...core.dtypes import CODES
from ...core.errors import SetupError
from ...core.user_code import raised_at
from ...devices import Program
from ...devices.plan import KernelLaunch, LaunchPlan, Scratch, TensorSpec
from ...devices.source.reached_code import ReachedCode
from ...devices.source.text import code_of
from ...devices.tensor import from_storage
from ...rules import Decline, DeviceTensor, Measurement, Plan, Source
from ...rules.launches import MEMORY, SourceLaunch
from ...rules.tensors import as_shape
from ..rules import MeasuredPlan
from .claims import RuleClaim
from .offer import Offer


class Planning:
    def __init__(self, claim: RuleClaim, programs: Mapping[Source, Program], offer: Offer) -> None:
        self._file, self._rule, self._programs = claim.file, claim.rule, programs
        self._offer, self._offered = offer, [TensorSpec(out.shape, out.dtype) for out in offer.outs]
        self._hides_shapes = claim.operator.shape_from_data
        self._call = offer.for_rule(claim)

    def plan(self) -> LaunchPlan | MeasuredPlan:
        return self._ask(partial(self._rule.plan, self._call))

    def _ask(self, question: Callable[[], object]) -> LaunchPlan | MeasuredPlan:
        try:
            with self._file.running():
                return self._translated(question())
        except Decline:
            raise
        except (Exception, SystemExit) as error:
            if not self._hides_shapes and not any(math.prod(shape) for shape, _ in self._offered):
                return LaunchPlan(self._offered, [])  # Host code returns before it divides by a length of 0.
            raise SetupError(
                f"{raised_at(error) or self._rule.place}: {type(error).__name__}: {error}\n"
                f"The rule was asked about {self._offer}. Mend it, or raise Decline for such calls"
            ) from error

    def _translated(self, answer: object) -> LaunchPlan | MeasuredPlan:
        if isinstance(answer, Measurement):
            return self._measured(answer)
        if isinstance(answer, Plan):
            if len(answer.shapes) != len(self._offered):
                raise ValueError(f"the Plan has {len(answer.shapes)} shapes for {len(self._offered)} outputs")
            pairs = zip(answer.shapes, self._offered, strict=True)
            outputs = [TensorSpec(as_shape(shape), dtype) for shape, (_, dtype) in pairs]
            return LaunchPlan(outputs, self._launches(answer.launches))
        if self._hides_shapes:
            raise ValueError("the outputs' shapes depend on the data, so return Plan(launches, shapes)")
        return LaunchPlan(self._offered, self._launches(answer))

    def _measured(self, measurement: Measurement) -> MeasuredPlan:
        result = measurement.result
        if not (isinstance(result, DeviceTensor) and isinstance(result.address, Scratch)):
            raise TypeError("the result of a Measurement should be scratch memory")

        def then(raw: Array) -> LaunchPlan | MeasuredPlan:
            return self._ask(partial(measurement.then, from_storage(raw, result.shape, CODES[result.dtype])))

        return MeasuredPlan(self._launches(measurement.launches), result.address, then)

    def _launches(self, answer: Any) -> list[KernelLaunch]:
        given = list(answer) if hasattr(answer, "__iter__") else [answer]
        for one in given:
            if not isinstance(one, SourceLaunch):
                raise TypeError(f"a rule should return a launch or a list of them, not {one!r:.80}")
            if one.source not in (MEMORY, *self._rule.sources):
                raise ValueError(f"the rule launches {one.entry} of a Source that its @rule does not name")
            if name := _unfilled_constant(self._programs[one.source], one.entry):
                raise Decline(
                    f"{one.entry} reads the __constant__ variable {name}, which only host code can fill: "
                    "give it a value in the file, pass it as an argument, or build with 'kernelproof cxx'"
                )
        return [
            KernelLaunch(
                self._programs[one.source], one.entry, one.grid, one.block, one.arguments, one.shared_bytes
            )
            for one in given
            if 0 not in one.grid
        ]


@cache
def _unfilled_constant(program: Program, entry: str) -> str:
    """It would read as zeros, and a right kernel would fail."""
    code = "\n".join(map(code_of, ReachedCode(program, [entry]).files.values()))
    found = re.search(r"\b__constant__\b[^;=(){}#]*?(\w+)\s*(?:\[[^;=]*\])?\s*;", code)
    return found[1] if found else ""
