"""A trial with the reference's answers, worked out once for all who are asked."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property

from ..core.case import Array, Call
from ..core.dtypes import STRING
from ..core.sampling import judged_positions
from ..core.trial import Trial
from ..operators.blame import blamed
from ..operators.registry import operator_of
from ..operators.solving import Objection, any_call, objection_to, solve
from ..references import Expectation, Ruling, Undefined
from ..references.reference import Solution
from ..references.rulings import Readings


class SolvedTrial:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.case = trial, trial.case
        self.operator = operator_of(trial.case)
        self._expectations: dict[tuple[int, Readings], Expectation] = {}

    @cached_property
    def call(self) -> Call:
        return any_call(self.trial)

    @cached_property
    def objection(self) -> Objection | None:
        return objection_to(self.case)

    @cached_property
    def solution(self) -> Solution:
        """Raises the objection, if there is one."""
        return solve(self.case)

    def asking(self) -> AbstractContextManager[None]:
        """Goes round whatever runs the reference's code."""
        return blamed(self.operator, "reference", self.case, allowed=(Undefined,))

    def nearest_to(self, got: Sequence[Array]) -> Solution:
        """Of several right answers, the one that a target's outputs are judged by."""
        forms = [(array.shape, array.dtype) for array in got]
        with self.asking():
            fits = forms == [(result.shape, result.dtype) for result in self.solution.results]
            return self.solution.nearest_to(got) if fits else self.solution

    def expectations(self, house: bool, solution: Solution | None = None) -> list[Expectation]:
        """For each output. Raises `Undefined` where there is nothing to hold a target to."""
        solution = solution or self.solution
        kept = self._expectations if solution is self.solution else {}
        keys = [(index, solution.readings(index, house)) for index in range(len(solution.results))]
        with self.asking():
            kept |= {key: solution.expect(*key, self.positions(key[0])) for key in keys if key not in kept}
        return [kept[key] for key in keys]

    def positions(self, index: int) -> Array | None:
        """Those elements of an output that are judged, or None for all."""
        return judged_positions(self.case, self.solution.results[index].shape)

    def rulings(self) -> list[Ruling]:
        with self.asking():
            return self.solution.rulings()

    @property
    def has_house_bound(self) -> bool:
        """Whether our own kernels are held to a tighter bound than other targets."""
        return self.objection is None and any(result.open_to_others for result in self.solution.results)

    @property
    def beyond_our_kernels(self) -> bool:
        if isinstance(self.objection, Undefined):
            return True
        if any(
            item is not None and item.dtype == STRING for item in (*self.case.inputs, *self.solution.results)
        ):
            return True
        with blamed(self.operator, "may_decline", self.case):
            return self.operator.may_decline(self.case)
