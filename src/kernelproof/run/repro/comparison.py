"""The lines of a script that hold a target's outputs to the reference."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from textwrap import indent

import numpy as np

from ...core.case import Array, Tiles, tiled_shape
from ...core.dtypes import STRING, DType, is_float, is_integer, value_bits
from ...core.results import Fault
from ...judge.solved import SolvedTrial
from ...references import Undefined
from ...references.expectation import bits_differ
from ...references.reference import Solution
from ...references.rulings import Readings
from .allowed import Allowed, allowed_by
from .literals import array_source, call_source, words_source

_LONGEST_WHOLE = 8_000
"""Characters. Of an output that takes more, only some elements are compared."""
_MOST_PROBED = 1 << 14
_SOME = 12


@dataclass(frozen=True)
class Comparer:
    """A function of the script. Outputs that are judged alike share one."""

    parameters: tuple[str, ...]
    terms: tuple[str, ...]
    """An element is right where any of these holds."""
    report: tuple[str, ...]
    """What is printed of the wrong element at `i`."""
    takes_text: bool
    in_parts: bool


class Comparisons:
    def __init__(self, fault: Fault, strict: bool, takes_other_readings: bool) -> None:
        self._fault, self._strict, self._takes_other_readings = fault, strict, takes_other_readings
        self.comparers: dict[Comparer, str] = {}
        """Each with its name."""

    def source(self, solved: SolvedTrial) -> str:
        """Statements that judge `outputs`. Empty if the reference has no values for the case."""
        try:
            chosen = self._answer_of_run(solved)
            solution, lines = _in_one_order(solved, chosen)
            calls = self._calls(solved, solution)
            may_differ = solution is chosen and chosen is not solved.solution
            if may_differ and (best := self._calls(solved, solved.solution)) != calls:
                calls = f"try:\n{indent(calls, '    ')}\nexcept SystemExit:\n{indent(best, '    ')}"
        except Undefined:
            return ""
        return "\n".join([*lines, calls])

    def _calls(self, solved: SolvedTrial, solution: Solution) -> str:
        return "\n".join(self._call(solved, solution, index) for index in range(len(solution.results)))

    def _answer_of_run(self, solved: SolvedTrial) -> Solution:
        """Of several right answers, the one that the run judged the target by, as it may choose so again."""
        witness, got = self._fault.witness, [one.got for one in self._fault.evidence if one.got is not None]
        is_own = witness is not None and witness.case.id == solved.case.id
        return solved.nearest_to(got) if is_own else solved.solution

    def _call(self, solved: SolvedTrial, solution: Solution, index: int) -> str:
        shape, tiles = solution.results[index].shape, solved.call.tiles[index] if solved.call.tiles else ()
        inputs = [array for array in solved.case.inputs if array is not None]

        def allowed(at: Array | None) -> Allowed:
            return allowed_by(
                [solution.expect(index, own, at) for own in self._readings(solution, index)], inputs
            )

        size, sample = math.prod(shape), solved.positions(index)
        suspects = self._suspects(solution, index)
        # Without the places that went wrong, a few elements could miss the fault.
        may_thin = not tiles and solution.is_unique and (suspects or not self._is_about_values)
        found, at = None, sample
        if not may_thin or (sample is None and (size <= _MOST_PROBED or _is_exact(solution, index))):
            found = allowed(sample)
        if found is None or (may_thin and sum(map(len, _arguments(found, ()).values())) > _LONGEST_WHOLE):
            at = np.unique([*suspects, *np.linspace(0, size - 1, _SOME).astype(np.int64)])
            found = allowed(at)
        arguments = _arguments(found, tiles)
        if at is not None:
            arguments = {
                "shape": repr(tiled_shape(shape, tiles) or shape),
                "at": array_source(at),
            } | arguments
        comparer = _comparer(found, tuple(arguments))
        name = self.comparers.setdefault(comparer, _numbered("compare", len(self.comparers)))
        return call_source(name, [f"outputs[{index}]", *(f"{key}={text}" for key, text in arguments.items())])

    @property
    def _is_about_values(self) -> bool:
        return "elements are wrong" in self._fault.message or self._fault.symptom.startswith("wrong values")

    def _readings(self, solution: Solution, index: int) -> list[Readings]:
        """Every set under which the judge would let an element through."""
        rulings = solution.rulings(index) if self._takes_other_readings else []
        contested = [ruling for ruling in rulings if ruling.has_other_reading]
        every = (frozenset(some) for n in range(len(contested) + 1) for some in combinations(contested, n))
        return list(dict.fromkeys([solution.readings(index, self._strict), *(every if contested else ())]))

    def _suspects(self, solution: Solution, index: int) -> list[int]:
        """Flat indices of elements that were wrong in the run."""
        found, shape = [], solution.results[index].shape
        for listed in re.findall(r" at \[([\d, ]+)\]", self._fault.message):
            place = tuple(map(int, listed.split(",")))
            if len(place) == len(shape) and all(at < length for at, length in zip(place, shape, strict=True)):
                found.append(int(np.ravel_multi_index(place, shape)))
        for evidence in self._fault.evidence[index : index + 1]:
            if evidence.wrong is not None and evidence.wrong.shape == shape and evidence.wrong.any():
                wrong = self._indefensible(solution, index, evidence.got, np.flatnonzero(evidence.wrong))
                found += wrong[np.linspace(0, wrong.size - 1, 2 * _SOME).astype(np.int64)].tolist()
        return found

    def _indefensible(self, solution: Solution, index: int, got: Array | None, at: Array) -> Array:
        """Another reading may allow nearly all the wrong elements, and the script takes that one too."""
        if got is None or got.dtype != solution.results[index].dtype:
            return at
        masks = [
            solution.expect(index, own, at).wrong(got.take(at)) for own in self._readings(solution, index)
        ]
        return kept if (kept := at[np.all(masks, axis=0)]).size else at


def _is_exact(solution: Solution, index: int) -> bool:
    return solution.expect(index, frozenset(), np.zeros(1, np.int64)).low is None


def _numbered(name: str, index: int) -> str:
    return f"{name}_{index + 1}" if index else name


def _arguments(allowed: Allowed, tiles: Tiles) -> dict[str, str]:
    arrays = {"expected": allowed.value}
    for index, (low, high) in enumerate(allowed.ranges):
        arrays |= {_numbered("low", index): low, _numbered("high", index): high}
    arrays |= {_numbered("other", index): other for index, other in enumerate(allowed.others)}
    if allowed.any_nan is not None and not _is_where_nan_is_due(allowed):
        arrays["any_nan"] = allowed.any_nan
    if allowed.ungraded is not None:
        arrays["any_value"] = allowed.ungraded
    tiles = (*tiles, 1) if tiles and allowed.in_parts else tiles
    return {name: array_source(array, tiles) for name, array in arrays.items()}


def _is_where_nan_is_due(allowed: Allowed) -> bool:
    with np.errstate(all="ignore"):
        same = allowed.any_nan == np.isnan(allowed.value)
    return bool(np.all(same if allowed.ungraded is None else same | allowed.ungraded))


def _comparer(allowed: Allowed, parameters: tuple[str, ...]) -> Comparer:
    dtype = allowed.value.dtype
    ranges = [(_numbered("low", n), _numbered("high", n)) for n in range(len(allowed.ranges))]
    others = [_numbered("other", n) for n in range(len(allowed.others))]
    with np.errstate(all="ignore"):
        inside = [(low <= allowed.value) & (allowed.value <= high) for low, high in allowed.ranges]
    exact = others if inside and np.any(inside, axis=0).all() else ["expected", *others]
    terms = [f"({low} <= got) & (got <= {high})" for low, high in ranges]
    terms += [_same_bits(name, dtype) for name in exact]
    if allowed.any_nan is not None:
        terms.append(f"np.isnan(got) & {'any_nan' if 'any_nan' in parameters else 'np.isnan(expected)'}")
    if allowed.ungraded is not None:
        terms.append("any_value")
    got, expected = (_element(name, dtype, with_bits=bool(exact)) for name in ("got", "expected"))
    choices = [f"{{{low}[i]!s}} to {{{high}[i]!s}}" for low, high in ranges]
    choices += [_element(name, dtype, with_bits=False) for name in others]
    place = "flat index {at[i[0]]}" if "at" in parameters else "{list(i)}"
    report = (f"at {place}: got {got},", f"expected {expected}", *(f"or {choice}" for choice in choices))
    return Comparer(parameters, tuple(terms), report, dtype == STRING, allowed.in_parts)


def _same_bits(name: str, dtype: DType) -> str:
    if dtype.kind in "iuO":
        return f"got == {name}"
    if dtype.kind == "c":
        words = f"np.uint{4 * dtype.itemsize}"
        same = (f"(got.{part}.view({words}) == {name}.{part}.view({words}))" for part in ("real", "imag"))
        return " & ".join(same)
    words = words_source(dtype)
    if dtype.kind != "b" and value_bits(dtype) in (2, 4):
        return f"(got.view({words}) ^ {name}.view({words})) & {2 ** value_bits(dtype) - 1:#x} == 0"
    return f"got.view({words}) == {name}.view({words})"


def _element(name: str, dtype: DType, with_bits: bool) -> str:
    """Part of an f-string."""
    if dtype == STRING:
        return f"{{{name}[i]!r}}"
    if with_bits and dtype.kind == "c":
        return f"{{{name}[i]!s}} (bytes {{{name}[i].tobytes().hex()}})"
    if with_bits and (is_float(dtype) or dtype.kind == "b"):
        return f"{{{name}[i]!s}} ({{{name}.view({words_source(dtype)})[i]:#x}})"
    return f"{{{name}[i]!s}}"


def _in_one_order(solved: SolvedTrial, chosen: Solution) -> tuple[Solution, list[str]]:
    """Where any order along an axis is right: the sorted answer, and lines that sort a target's."""
    solution = solved.solution
    if solution.is_unique:
        return solution, []
    best = _values(chosen)
    keys = [index for index, array in enumerate(best) if is_integer(array.dtype)]
    for axis in range(best[0].ndim) if len({array.shape for array in best}) == 1 else ():
        rolled = [np.roll(array, 1, axis) for array in best]
        if _are_same(rolled, best) or not _are_same(rolled, _values(solution.nearest_to(rolled))):
            continue
        for key in (*reversed(keys), 0):
            order = np.argsort(best[key], axis)
            ordered = [np.take_along_axis(array, order, axis) for array in best]
            if (np.diff(ordered[key], axis=axis) != 0).all():
                return solution.nearest_to(ordered), [
                    f"# Any order along axis {axis} is right.",
                    f"if all(output.shape == {solved.call.full_outputs[0].shape} for output in outputs):",
                    f"    order = np.argsort(outputs[{key}], axis={axis})",
                    f"    outputs = [np.take_along_axis(output, order, axis={axis}) for output in outputs]",
                ]
    return chosen, ["# ONNX may allow other answers too."]


def _values(solution: Solution) -> list[Array]:
    return [solution.expect(index, frozenset()).value for index in range(len(solution.results))]


def _are_same(first: Sequence[Array], second: Sequence[Array]) -> bool:
    return not any(bits_differ(*pair).any() for pair in zip(first, second, strict=True))
