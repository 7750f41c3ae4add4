"""The (version, dtype, mode) cells of an operator, as the installed onnx defines them."""

from typing import NamedTuple

from ..core import schema
from ..core.dtypes import dtype_name
from ..core.predicates import Traits
from ..operators import OPERATORS

OUTPUT_ROLE = "dtype"


class CellKey(NamedTuple):
    version: int
    role: str
    dtype: str
    mode: str


def cells(op: str) -> list[CellKey]:
    """Every output dtype in every mode, and every dtype of each other input: not every combination."""
    operator, found = OPERATORS[op], []
    for version in schema.versions(op):
        for dtype in schema.dtypes(op, version, None):
            found += [CellKey(version, OUTPUT_ROLE, dtype_name(dtype), m) for m in operator.modes(version)]
        for role, position in operator.dtype_roles.items():
            found += [CellKey(version, role, dtype_name(t), "") for t in schema.dtypes(op, version, position)]
    return found


def cells_of(op: str, traits: Traits) -> list[CellKey]:
    """The cells that a case counts toward."""
    version = int(traits["version"])
    return [
        CellKey(version, role, str(traits[role]), str(traits.get("mode", "")) if role == OUTPUT_ROLE else "")
        for role in (OUTPUT_ROLE, *OPERATORS[op].dtype_roles)
        if role in traits
    ]
