"""The parties' outputs for one case, and who stands apart."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from ...core.case import Array
from ...core.results import Evidence
from .values import Index, as_floats, describe, is_real, spread

Mask = NDArray[np.bool_]
_COMPARED = 10_000


@dataclass
class Party:
    name: str
    values: Array
    wrong: Mask | None = None
    unwritten: Mask | None = None

    @cached_property
    def faulty(self) -> Mask:
        """The wrong and the unwritten elements."""
        masks = [mask for mask in (self.wrong, self.unwritten) if mask is not None]
        return np.asarray(reduce(np.logical_or, masks) if masks else np.zeros(self.values.shape, bool))

    @cached_property
    def wrong_positions(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.faulty)

    @property
    def form(self) -> str:
        return describe(self.values)

    def mark(self, index: Index) -> str:
        if self.unwritten is not None and self.unwritten[index]:
            return "unwritten"
        return "wrong" if self.wrong is not None and self.wrong[index] else ""


class Comparison:
    def __init__(self, evidence: Evidence, base: Evidence | None = None) -> None:
        self.evidence = evidence
        self.base = _party("base", base.got, base.wrong, base.unwritten) if base else None
        self.target = _party("target", evidence.got, evidence.wrong, evidence.unwritten)
        self.reference = _party("reference", evidence.expected)
        self.oracle = _party("onnxruntime", evidence.oracle, evidence.oracle_wrong)
        self.parties = [party for party in (self.base, self.target, self.reference, self.oracle) if party]
        self.shape = (self.reference or self.parties[0]).values.shape if self.parties else ()
        self.aligned = [party for party in self.parties if party.values.shape == self.shape]
        self.misshapen = [party for party in self.parties if party.values.shape != self.shape]
        suspects = (self.target, self.oracle, self.base)
        self.suspect = next(
            (
                each
                for each in suspects
                if each and each.values.shape == self.shape and each.wrong_positions.size
            ),
            None,
        )
        """Whose wrong elements the tables and figures are built round."""

    @cached_property
    def bounds(self) -> tuple[Array, Array] | None:
        low, high = self.evidence.low, self.evidence.high
        if low is None or high is None or not self.reference or not is_real(self.reference.values):
            return None
        return np.broadcast_to(low, self.shape), np.broadcast_to(high, self.shape)

    def shares(self, party: Party, index: Index) -> NDArray[np.float64] | None:
        """Errors as shares of the bound on their side of the reference. NaN where that has no meaning."""
        if not self.bounds or not self.reference:
            return None
        arrays = (party.values, self.reference.values, *self.bounds)
        got, expected, low, high = (as_floats(array[index]) for array in arrays)
        error = got - expected
        return np.where(error == 0, 0, np.abs(error / (np.where(error > 0, high, low) - expected)))

    def odd_one_out(self, target_name: str) -> tuple[str, str]:
        """The party that stands apart, if one does, and a sentence that says so."""
        target, oracle = self.target, self.oracle
        if not self.reference:
            return "", ""
        if oracle and self._differs(oracle) and not (target and self._differs(target)):
            if not target:
                return "", "onnxruntime differs from the reference, and there is no output from the target."
            return "onnxruntime", "onnxruntime is the odd one out: the target agrees with the reference."
        if not target:
            return "", "There is no output from the target."
        if not self._differs(target):
            return "", "The target's output agrees with the reference."
        if not oracle:
            return "", "The target differs from the reference; onnxruntime gave no second opinion."
        return self._among_three(target, oracle, target_name)

    def _among_three(self, target: Party, oracle: Party, target_name: str) -> tuple[str, str]:
        if not self._differs(oracle):
            return "target", "The target is the odd one out: onnxruntime agrees with the reference."
        if not self._alike(target, oracle):
            return "", "No two agree: the target and onnxruntime differ from the reference in different ways."
        if target_name.partition(":")[0] == "ort":
            return "", "The target is onnxruntime itself, so their agreement is no second opinion."
        return (
            "reference",
            "The reference is the odd one out: the target and onnxruntime agree with each other.",
        )

    def _differs(self, party: Party) -> bool:
        return bool(party.wrong_positions.size or (self.reference and party.form != self.reference.form))

    def _alike(self, first: Party, second: Party) -> bool:
        """Whether both are wrong in the same places, by amounts that differ less than the bound is wide."""
        if first.form != second.form or not np.array_equal(first.wrong_positions, second.wrong_positions):
            return False
        if not first.wrong_positions.size:
            return True
        positions = spread(first.wrong_positions, _COMPARED)
        one, other = np.take(first.values, positions), np.take(second.values, positions)
        if not self.bounds:
            return one.tolist() == other.tolist() if one.dtype == object else one.tobytes() == other.tobytes()
        low, high = (as_floats(np.take(bound, positions)) for bound in self.bounds)
        width = np.nan_to_num(high - low)
        return bool(np.isclose(as_floats(one), as_floats(other), rtol=0, atol=width, equal_nan=True).all())


def _party(
    name: str, values: Array | None, wrong: Mask | None = None, unwritten: Mask | None = None
) -> Party | None:
    return None if values is None else Party(name, np.asarray(values), wrong, unwritten)
