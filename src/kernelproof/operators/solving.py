"""Asks a case's reference."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from ..core.case import Call, Case, OutputSpec
from ..core.errors import OperatorError
from ..core.trial import Trial
from ..references import Invalid, Undefined
from ..references.reference import Solution
from .blame import blamed
from .registry import operator_of
from .tensors import FLOAT32
from .tiling import output_tiles

Objection = Invalid | Undefined


@dataclass(frozen=True)
class _Content:
    """Equal for cases that differ only in how they are placed. Holding the case keeps the ids unique."""

    key: tuple[object, ...]
    case: Case = field(compare=False)


def solve(case: Case) -> Solution:
    """Raises `Invalid` or `Undefined` for a case that has no outputs."""
    key = case.op, case.domain, case.opset, id(case.attributes), id(case.inputs), case.outputs
    solution = _solve(_Content(key, case))
    if case.placement.tiles:
        output_tiles(case)
    return solution


@lru_cache(maxsize=4)
def _solve(content: _Content) -> Solution:
    case, operator = content.case, operator_of(content.case)
    with blamed(operator, "reference", case, allowed=(Invalid, Undefined)):
        return operator.reference.solve(case.opset, case.attributes, case.inputs, case.outputs)


def objection_to(case: Case) -> Objection | None:
    try:
        solve(case)
    except (Invalid, Undefined) as error:
        return error
    return None


def survives_edit(edited: Case, original: Call) -> bool:
    """Whether a case that we edited blindly is valid, and not far larger than the original.

    A reference need not foresee every such case. And one more entry in a shape can square the output,
    for which a target would be blamed when it ran out of time or memory.
    """
    try:
        return objection_to(edited) is None and call_of(edited).elements <= 4 * original.elements + 2**14
    except OperatorError:
        return False


def call_of(case: Case) -> Call:
    operator = operator_of(case)
    outputs = tuple(OutputSpec(result.shape, result.dtype) for result in solve(case).results)
    tiles = output_tiles(case) if case.placement.tiles else ()
    return Call(case, outputs, operator.repeats, operator.shape_from_data, tiles)


def any_call(trial: Trial) -> Call:
    """The trial's case, with the outputs of its valid parent or, failing that, stand-ins."""
    valid = trial.parent or trial.case
    stand_in = Call(valid, (OutputSpec((), FLOAT32),), has_reference=False)
    call = stand_in if objection_to(valid) else call_of(valid)
    count = sum(trial.case.outputs)
    return replace(call, case=trial.case, outputs=(call.outputs + call.outputs[-1:] * count)[:count])
