"""Outputs of one axis as curves, and their errors beside the bound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .comparison import Comparison, Party
from .values import as_floats, is_real, spaced, spread

WIDTH, HEIGHT = 400, 140
_SAMPLES, _MARKS = 120, 24
Series = tuple[NDArray[np.intp], NDArray[np.float64]]


@dataclass
class Chart:
    title: str
    low: float
    high: float
    last: int
    lines: dict[str, str]
    """SVG paths by party."""
    band: str
    marks: list[str]
    """Where the wrong elements are, as `x y`."""
    sampled: bool


def charts(comparison: Comparison) -> list[Chart]:
    parties = [each for each in comparison.parties if each.values.ndim == 1 and is_real(each.values)]
    last = max((party.values.size for party in parties), default=0) - 1
    if last < 0:
        return []
    suspect, reference = comparison.suspect, comparison.reference
    wrong = spread(suspect.wrong_positions, _MARKS) if suspect else np.empty(0, np.intp)
    positions = np.union1d(spaced(last + 1, _SAMPLES), wrong)
    marked = suspect.name if suspect else ""
    values = {party.name: _series(party, positions) for party in parties}
    result = [_chart("Values", values, last, marked, wrong)]
    if reference and reference.name in values and reference.values.size == last + 1:
        expected = values.pop(reference.name)[1]
        errors = {name: (at, ys - expected[: len(ys)]) for name, (at, ys) in values.items()}
        for name, bound in zip(("low", "high"), comparison.bounds or (), strict=False):
            errors[name] = positions, as_floats(bound[positions]) - expected
        result.append(_chart("Difference from the reference", errors, last, marked, wrong))
    return result


def _series(party: Party, positions: NDArray[np.intp]) -> Series:
    positions = positions[positions < party.values.size]
    values = as_floats(party.values[positions])
    if party.unwritten is not None:
        values[party.unwritten[positions]] = np.nan
    return positions, values


def _chart(title: str, series: dict[str, Series], last: int, marked: str, wrong: NDArray[np.intp]) -> Chart:
    if not last:
        # Shrinking often ends at one element, which is drawn as a level line.
        series = {name: (np.arange(2 * len(ys)), ys.repeat(2)) for name, (_, ys) in series.items()}
    every = np.concatenate([[0.0], *(values[np.isfinite(values)] for _, values in series.values())])
    low, high = float(every.min()), float(every.max())
    # Halves, so that the span of two huge values stays finite.
    half_span = high / 2 - low / 2 or 1.0

    def point(position: int, value: float) -> str:
        height = (value / 2 - low / 2) / half_span if np.isfinite(value) else 0
        return f"{position / max(last, 1) * WIDTH:.1f} {(1 - height) * HEIGHT:.1f}"

    def path(positions: NDArray[np.intp], values: NDArray[np.float64]) -> str:
        finite = np.isfinite(values)
        return "".join(
            f"L{point(positions[at], values[at])}"
            if at and finite[at - 1]
            else f"M{point(positions[at], values[at])}h0"
            for at in np.flatnonzero(finite)
        )

    lines = {name: path(*each) for name, each in series.items() if name not in ("low", "high")}
    band = ""
    if "low" in series:
        edge = [*zip(*series["low"], strict=True), *reversed([*zip(*series["high"], strict=True)])]
        band = " ".join(point(position, value) for position, value in edge if np.isfinite(value))
    marks = [point(*each) for each in zip(*series.get(marked, ([], [])), strict=True) if each[0] in wrong]
    return Chart(title, low, high, last, lines, band, marks, last >= _SAMPLES)
