"""The version, opset, dtypes and mode of a case, which are drawn before its operator's strategy starts."""

from collections.abc import Mapping, Sequence
from functools import cache

from ..core.dtypes import BY_NAME, DType, dtype_name, is_float
from ..core.signature import MAIN_ROLE, Port
from ..operators.choices import Choices
from ..operators.record import CaseKind, Operator
from ..operators.tensors import FLOAT32, INT64
from .cells import CellKey, modes

_EVERYDAY = {"float32": 12, "float16": 6, "bfloat16": 4, "int64": 3, "float64": 3, "uint8": 3, "int32": 2}
"""Weights of main dtypes; the others have 1. Shrinking moves toward the first."""
Taken = Sequence[tuple[int, Mapping[str, frozenset[DType]]]]
"""Versions that a target takes, oldest first, each with the dtypes of some type variables."""


def draw_kind(choices: Choices, operator: Operator, cell: CellKey | None, taken: Taken = ()) -> CaseKind:
    reviewed = operator.reference.signatures
    if taken:
        wanted, only = choices.pick([taken[-1], *taken[::-1]])
        signature = next(found for found in reviewed if found.version == wanted).narrowed(only)
    elif cell is None:
        signature = choices.pick([reviewed[-1], *reviewed[::-1]])  # Twice the newest, which has most dtypes.
    else:
        signature = next(found for found in reviewed if found.version == cell.version)
    version, roles = signature.version, dict(signature.roles)
    opset = choices.pick(signature.opsets) if choices.rarely(4) else version
    main = roles.pop(MAIN_ROLE)
    weights = _weighted_dtypes(main, operator.rounds)
    if cell is None:
        dtype = choices.weighted(*weights)
        mode = choices.pick(modes(operator.name, version, dtype))
    elif cell.role == MAIN_ROLE:
        dtype, mode = BY_NAME[cell.dtype], cell.mode
    else:
        # An input that usually follows the main dtype does so here too.
        follows = INT64 not in roles[cell.role].dtypes and BY_NAME[cell.dtype] in main.dtypes
        dtype = BY_NAME[cell.dtype] if follows else weights[0][0]
        mode = modes(operator.name, version, dtype)[0]
    types = {port.variable: _other_dtype(choices, port.dtypes, dtype) for port in roles.values()}
    if cell is not None and cell.role != MAIN_ROLE:
        types[roles[cell.role].variable] = BY_NAME[cell.dtype]
    return CaseKind(signature, opset, types | {main.variable: dtype}, mode)


@cache
def _weighted_dtypes(port: Port, rounds: bool) -> list[tuple[DType, int]]:
    weights = [(BY_NAME[name], weight) for name, weight in _EVERYDAY.items() if BY_NAME[name] in port.dtypes]
    weights += [(dtype, 1) for dtype in port.dtypes if dtype_name(dtype) not in _EVERYDAY]
    return [(dtype, weight * (3 if rounds and is_float(dtype) else 1)) for dtype, weight in weights]


def _other_dtype(choices: Choices, allowed: tuple[DType, ...], main: DType) -> DType:
    """Mostly the type that models use, which is also the one that most targets take."""
    usual = next(dtype for dtype in (INT64, main, FLOAT32, *allowed) if dtype in allowed)
    if not choices.rarely(3):
        return usual
    return choices.weighted(*((dtype, 3 if dtype == FLOAT32 else 1) for dtype in allowed))
