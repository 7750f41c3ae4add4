"""Phrases that every format shares."""

from ..core.predicates import predicate_text
from ..core.results import Fault

INCOMPLETE = "The run stopped before it had judged every case, so the counts are partial."


def clip(text: str, limit: int = 2000) -> str:
    """Drop the middle of a long text, since a traceback names its cause at the end."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} [… {len(text) - 2 * half:,} characters left out …] {text[-half:]}"


def plural(count: int, noun: str, several: str = "") -> str:
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"


def unit(check: str) -> str:
    """What a check counts."""
    return "variant" if check == "compile" else "case"


def share(value: float | None) -> str:
    if value is None:
        return ""
    return "<1%" if 0 < value < 0.01 else f"{value:.0%}"


def where(fault: Fault | None) -> str:
    return clip(f"where {predicate_text(fault.where)}", 400) if fault and fault.where else ""


def some_of(names: list[str], limit: int = 10) -> str:
    listed = ", ".join(clip(name, 200) for name in names[:limit])
    return listed if len(names) <= limit else f"{listed} and {len(names) - limit:,} more"
