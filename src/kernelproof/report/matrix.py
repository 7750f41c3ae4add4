"""An operator's cells, laid out as dtype by version and mode."""

import re
from dataclasses import dataclass

from ..core.printable import printable
from ..core.results import Cell, Section, counts_text
from ..core.text import clip
from .gaps import reason_text

_FAMILIES = ("float", "bfloat", "int", "uint", "complex")


@dataclass
class Matrix:
    role: str
    modes: dict[int, list[str]]
    """By version."""
    rows: dict[str, list[Cell | None]]
    """By dtype. None where that version does not have the dtype."""


class CellExplanations:
    """What the cells of a section say when opened. Most say the same, so each text is kept once."""

    def __init__(self, section: Section) -> None:
        self._reasons = section.reasons
        self._texts: dict[str, int] = {}
        self._entries: dict[tuple[tuple[int, int], ...], int] = {}

    def number(self, cell: Cell) -> int:
        lines = [(0, cell.note)] * bool(cell.note)
        lines += [(count, f"wrong: {symptom}") for symptom, count in cell.symptoms.items()]
        for position, count in cell.reasons:
            reason = self._reasons[position]
            lines.append((count, f"{reason.verdict}: {reason_text(reason)}"))
        entry = tuple((count, self._texts.setdefault(text, len(self._texts))) for count, text in lines)
        return self._entries.setdefault(entry, len(self._entries))

    @property
    def data(self) -> dict[str, object]:
        """An entry is a list of counts, each with the position of its text."""
        return {"texts": [printable(clip(text)) for text in self._texts], "entries": list(self._entries)}


def cell_title(cell: Cell) -> str:
    counts = counts_text(cell.counts)
    return counts if cell.counts.keys() <= {cell.state} and not cell.note else f"{cell.state} ({counts})"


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
