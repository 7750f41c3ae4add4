"""An operator's cells, laid out as dtype by version and mode."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..core.results import Cell, Verdict

_GRAVEST_FIRST: tuple[Verdict, ...] = ("failed", "known", "disputed", "declined", "not run", "passed")
_FAMILIES = ("float", "bfloat", "int", "uint", "complex")


@dataclass
class Matrix:
    role: str
    modes: dict[int, list[str]]
    """By version."""
    rows: dict[str, list[Cell | None]]
    """By dtype. None where that version does not have the dtype."""


def gravest(counts: Mapping[Verdict, int]) -> str:
    """The verdict that stands for several cases: passed only when all of them passed."""
    return next((verdict for verdict in _GRAVEST_FIRST if counts.get(verdict)), "empty")


def matrices(cells: list[Cell]) -> list[Matrix]:
    roles = sorted({cell.role for cell in cells}, key=lambda role: (role != "dtype", role))
    return [_matrix(role, [cell for cell in cells if cell.role == role]) for role in roles]


def _matrix(role: str, cells: list[Cell]) -> Matrix:
    found = {(cell.dtype, cell.version, cell.mode): cell for cell in cells}
    columns = sorted({(cell.version, cell.mode) for cell in cells})
    modes: dict[int, list[str]] = {}
    for version, mode in columns:
        modes.setdefault(version, []).append(mode)
    dtypes = sorted({cell.dtype for cell in cells}, key=_dtype_order)
    return Matrix(
        role, modes, {dtype: [found.get((dtype, *column)) for column in columns] for dtype in dtypes}
    )


def _dtype_order(name: str) -> tuple[int, int, str]:
    match = re.match(rf"({'|'.join(_FAMILIES)})(\d+)", name)
    return (_FAMILIES.index(match[1]), -int(match[2]), name) if match else (len(_FAMILIES), 0, name)
