"""The (version, dtype, mode) cells of an operator, as its signatures define them."""

from typing import NamedTuple

from ..core.dtypes import DType, dtype_name
from ..core.predicates import Traits
from ..core.signature import MAIN_ROLE, signature_at
from ..operators.blame import blamed
from ..operators.registry import OPERATORS


class CellKey(NamedTuple):
    version: int
    role: str
    dtype: str
    mode: str


def modes(op: str, version: int, dtype: DType) -> list[str]:
    with blamed(OPERATORS[op], "modes"):
        first, *others = OPERATORS[op].modes(version, dtype)
        return [first, *others]


def cells(op: str) -> list[CellKey]:
    """Every main dtype in every mode, and every dtype of each other role: not every combination."""
    return [
        CellKey(signature.version, role, dtype_name(dtype), mode)
        for signature in OPERATORS[op].reference.signatures
        for role, port in signature.roles.items()
        for dtype in port.dtypes
        for mode in (modes(op, signature.version, dtype) if role == MAIN_ROLE else [""])
    ]


def cells_of(op: str, traits: Traits) -> list[CellKey]:
    """The cells that a case counts toward."""
    version, reference = int(traits["version"]), OPERATORS[op].reference
    signature = signature_at(reference.op, version, reference.domain)
    return [
        CellKey(version, role, str(traits[role]), str(traits.get("mode", "")) if role == MAIN_ROLE else "")
        for role in (signature.roles if signature else ())
        if role in traits
    ]
