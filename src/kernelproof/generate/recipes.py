"""Strategies for whole trials, put together from an operator's record."""

from dataclasses import replace
from functools import cache

from .. import references
from ..core import schema
from ..core.case import Case, Placement
from ..core.dtypes import BY_NAME, DType, dtype_name, is_float
from ..core.trial import Check, Trial
from ..operators import OPERATORS
from ..operators.choices import Choices
from ..operators.record import CaseKind, Operator
from .cells import OUTPUT_ROLE, CellKey

_EVERYDAY = {"float32": 12, "float16": 6, "bfloat16": 4, "int64": 3, "float64": 3, "uint8": 3, "int32": 2}
"""Weights of output dtypes; the others have 1. Shrinking moves toward the first."""
_LARGE_INPUT = 5000
"""Above this, full blocks run on the launcher's own path. Another may take a block for each element."""


@cache
def _output_dtypes(op: str, version: int) -> list[tuple[DType, int]]:
    """A dtype that our kernels decline gets its cells' cases and no more."""
    allowed = [dtype for dtype in schema.dtypes(op, version, None) if OPERATORS[op].takes_dtype(dtype)]
    everyday = [(BY_NAME[name], weight) for name, weight in _EVERYDAY.items() if BY_NAME[name] in allowed]
    weights = everyday + [(dtype, 1) for dtype in allowed if dtype_name(dtype) not in _EVERYDAY]
    return [
        (dtype, weight * (3 if OPERATORS[op].rounds and is_float(dtype) else 1)) for dtype, weight in weights
    ]


def _input_dtype(choices: Choices, allowed: tuple[DType, ...], output: DType) -> DType:
    """Mostly the type that models use, which is also the one that most targets take."""
    usual = next(dtype for dtype in (BY_NAME["int64"], output, BY_NAME["float32"]) if dtype in allowed)
    if not choices.rarely(3):
        return usual
    return choices.weighted(*((dtype, 3 if dtype == BY_NAME["float32"] else 1) for dtype in allowed))


def _kind(choices: Choices, operator: Operator, cell: CellKey | None) -> CaseKind:
    op = operator.name
    if cell is None:
        known = [version for version in schema.versions(op) if version in references.KNOWN_VERSIONS[op]]
        version = choices.pick([known[-1], *known[::-1]])  # Twice the newest, which alone has every dtype.
    else:
        version = cell.version
    opset = choices.pick(schema.opsets(op, version)) if choices.rarely(4) else version
    if cell is not None and cell.role == OUTPUT_ROLE:
        dtype, mode = BY_NAME[cell.dtype], cell.mode
    elif cell is not None:
        # An input that usually follows the output's dtype does so here too.
        follows = BY_NAME["int64"] not in schema.dtypes(op, version, operator.dtype_roles[cell.role])
        dtype, mode = BY_NAME[cell.dtype if follows else "float32"], operator.modes(version)[0]
    else:
        dtype, mode = choices.weighted(*_output_dtypes(op, version)), choices.pick(operator.modes(version))
    input_dtypes = {
        role: _input_dtype(choices, schema.dtypes(op, version, position), dtype)
        for role, position in operator.dtype_roles.items()
    }
    if cell is not None and cell.role != OUTPUT_ROLE:
        input_dtypes[cell.role] = BY_NAME[cell.dtype]
    return CaseKind(opset, version, dtype, mode, input_dtypes)


def placed(choices: Choices, case: Case) -> Case:
    operator = OPERATORS[case.op]
    on_host: tuple[int, ...] = ()
    if operator.shape_inputs and choices.one_in(2):
        on_host = operator.shape_inputs + (operator.value_inputs if choices.one_in(2) else ())
    placement = Placement(
        input_offset=choices.between(1, 15) if choices.one_in(3) else 0,
        out_offset=choices.between(1, 15) if choices.one_in(3) else 0,
        host_inputs=tuple(sorted(index for index in on_host if case.input(index) is not None)),
        # A cap also makes blocks small, so a high one gives more blocks than a block has threads.
        max_blocks=choices.pick([1, 2, 3, 1000, 1000]) if choices.one_in(2) else None,
        wide_indices=choices.one_in(5),
        # Left alone, a launcher sends most small cases down one path.
        path=choices.between(0, 6),
    )
    if placement.max_blocks is None and case.given(0).size > _LARGE_INPUT:
        placement = replace(placement, path=0)
    return Case(case.op, case.opset, case.attributes, case.inputs, placement)


def valid(op: str, check: Check, cell: CellKey | None, choices: Choices) -> Trial:
    operator = OPERATORS[op]
    return Trial(check, placed(choices, operator.valid(choices, _kind(choices, operator, cell))))


def long_axis(op: str, choices: Choices) -> Trial:
    operator = OPERATORS[op]
    assert operator.long is not None
    return Trial("agreement", operator.long(choices, _kind(choices, operator, None)))


def defective(op: str, defect: str, choices: Choices) -> Trial | None:
    parent = valid(op, "agreement", None, choices).case
    case = OPERATORS[op].defects[defect](choices, parent)
    return None if case is None else Trial("rejection", case, parent, defect)
