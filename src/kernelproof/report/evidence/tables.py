"""Tensors as tables: the start of an input, and windows on the outputs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...core.case import Array
from .comparison import Comparison, Party
from .values import Index, around, bits_text, describe, index_text, spaced, spread, unravel, value_text

_ROW_LENGTH = 16
_WHOLE_PLANE = 100
_WINDOW = (8, 6)
_LISTED_ROW_LENGTH = 64
_CANDIDATES = 1024
_WRONG_ROWS = 6
_LOOK_ALIKE = {"-0.0": "0.0", "-0": "0", "-nan": "nan"}


@dataclass
class Entry:
    text: str
    mark: str = ""
    """`wrong`, `unwritten`, or `contested` where another party is wrong."""
    bits: str = ""


@dataclass
class Listing:
    """The start of a tensor, with all axes but the last folded into rows."""

    name: str
    form: str
    size: int
    rows: list[tuple[str, list[Entry]]]

    @property
    def shown(self) -> int:
        return sum(len(entries) for _, entries in self.rows)


@dataclass(frozen=True)
class Excerpt:
    """A part of one plane of an output, a plane being its last two axes."""

    shape: Index
    plane: Index
    rows: range
    columns: range

    def index(self, row: int, column: int) -> Index:
        return (*self.plane, row, column)[max(0, 2 - len(self.shape)) :]

    @property
    def indices(self) -> set[Index]:
        return {self.index(row, column) for row, column in product(self.rows, self.columns)}

    @property
    def whole(self) -> bool:
        return (len(self.rows), len(self.columns)) == plane_shape(self.shape)

    @property
    def label(self) -> str:
        spans = zip((self.rows, self.columns), plane_shape(self.shape), strict=True)
        parts = [":" if len(span) == length else f"{span.start}:{span.stop}" for span, length in spans]
        return index_text([*self.plane, *parts][max(0, 2 - len(self.shape)) :])


@dataclass
class WrongElement:
    index: str
    entries: list[Entry]
    allowed: str
    share: str


def plane_shape(shape: Index) -> Index:
    return (1, 1, *shape)[-2:]


def listing(name: str, array: Array, limit: int) -> Listing:
    result = Listing(name, describe(array), array.size, [])
    if array.size:
        columns = range(min(plane_shape(array.shape)[1], _LISTED_ROW_LENGTH))
        for row in range(min(math.prod(array.shape[:-1]), max(1, limit // (len(columns) + 1)))):
            lead = unravel(row, array.shape[:-1])
            entries = [_lone_entry(array, (*lead, column)[: array.ndim]) for column in columns]
            result.rows.append((",".join(map(str, lead)), entries))
    return result


def _lone_entry(array: Array, index: Index) -> Entry:
    text = value_text(array, index)
    return Entry(text, bits=bits_text(array, index) if "nan" in text else "")


def windows(comparison: Comparison) -> Iterator[Excerpt]:
    """By interest: round the first wrong element, the last, the others, then clean planes."""
    shape = comparison.shape
    if not comparison.aligned or not math.prod(shape):
        return
    wrong = spread(comparison.suspect.wrong_positions, _CANDIDATES).tolist() if comparison.suspect else []
    covered: set[Index] = set()
    planes: set[Index] = set()
    for position in [*wrong[:1], *wrong[-1:], *wrong]:
        if (index := unravel(position, shape)) not in covered:
            window = _window_round(index, shape)
            covered |= window.indices
            planes.add(window.plane)
            yield window
    for position in range(math.prod(shape[:-2])):
        if (plane := unravel(position, shape[:-2])) not in planes:
            yield _window_round((*plane, 0, 0), shape)


def _window_round(index: Index, shape: Index) -> Excerpt:
    height, width = plane_shape(shape)
    row, column = (0, 0, *index)[-2:]
    if height * width <= _WHOLE_PLANE and max(height, width) <= _ROW_LENGTH:
        most_rows, most_columns = height, width
    else:
        most_rows, most_columns = _WINDOW if height > 1 else (1, _ROW_LENGTH // 2)
    return Excerpt(shape, index[:-2], around(row, height, most_rows), around(column, width, most_columns))


def window_entries(parties: list[Party], window: Excerpt) -> list[list[list[Entry]]]:
    """By party, row and column."""
    cells = [
        [_entries(parties, window.index(row, column)) for column in window.columns] for row in window.rows
    ]
    return [[[entries[party] for entries in row] for row in cells] for party in range(len(parties))]


def wrong_elements(comparison: Comparison) -> list[WrongElement]:
    """A few wrong elements beside their bounds. Nothing where bits must match."""
    suspect, bounds = comparison.suspect, comparison.bounds
    if not suspect or not bounds:
        return []
    rows = []
    for number in spaced(suspect.wrong_positions.size, _WRONG_ROWS):
        index = unravel(suspect.wrong_positions[number], comparison.shape)
        share = float(np.asarray(comparison.shares(suspect, index)))
        measurable = math.isfinite(share) and share > 0 and suspect.mark(index) != "unwritten"
        allowed = " to ".join(dict.fromkeys(value_text(bound, index) for bound in bounds))
        entries = _entries(comparison.aligned, index)
        rows.append(WrongElement(index_text(index), entries, allowed, f"{share:.3g}" if measurable else ""))
    return rows


def _entries(parties: list[Party], index: Index) -> list[Entry]:
    entries = [Entry(value_text(party.values, index), party.mark(index)) for party in parties]
    if not any(entry.mark for entry in entries):
        return entries
    written = [
        (entry, party) for entry, party in zip(entries, parties, strict=True) if entry.mark != "unwritten"
    ]
    looks = [_LOOK_ALIKE.get(entry.text, entry.text) for entry, _ in written]
    bits = [bits_text(party.values, index) for _, party in written]
    if len(set(zip(looks, bits, strict=True))) > len(set(looks)):
        for (entry, _), pattern in zip(written, bits, strict=True):
            entry.bits = pattern
    for entry in entries:
        entry.mark = entry.mark or "contested"
    return entries
