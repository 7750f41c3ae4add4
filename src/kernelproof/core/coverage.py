"""How much of what a run set out to check was judged."""

from dataclasses import dataclass


@dataclass
class Coverage:
    cases: int
    judged: int
    """Those that passed, failed or were known."""
    share: float
    operators: int
    not_judged: dict[str, str]
    """The operators of which no non-empty output was judged, and what became of their cases."""


@dataclass
class SkippedNodes:
    count: int
    reason: str


@dataclass
class ModelCoverage:
    nodes: int
    """With those of subgraphs, and those of a function once for each call."""
    judged: int
    """Nodes of which a non-empty output was judged."""
    not_judged: dict[str, SkippedNodes]
    """By operator, the commonest first."""


def percent_text(part: int, whole: int) -> str:
    """Rounded down, so that only everything reads as 100%."""
    tenths = 1000 * part // max(whole, 1)
    return "<0.1%" if part and not tenths else f"{tenths / 10:g}%"
