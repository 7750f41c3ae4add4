"""The verdict on one trial, and its grounds."""

from dataclasses import dataclass

from ..core.results import Evidence, Verdict

OF_PARENT = " in the valid parent"
"""Ends the symptom of a rejection whose valid case fails by itself."""


@dataclass(slots=True)
class Finding:
    verdict: Verdict
    symptom: str = ""
    """For a failure, the few fixed words that it is grouped by."""
    message: str = ""
    share: float | None = None
    evidence: tuple[Evidence, ...] = ()
    """For each output, as far as there is any."""
    launched: tuple[str, ...] = ()
    graded: int = 0
    """How many elements of the outputs were held to the reference."""
    raised: str = ""
    """For a refusal, the exception's type and where it was raised."""
    gave_up: bool = False
    """It was not run because of earlier crashes or hangs."""
