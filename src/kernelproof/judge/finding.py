"""The verdict on one trial, and its grounds."""

from dataclasses import dataclass

from ..core.results import Evidence, Verdict
from .clues import NO_CLUES, Clues

OF_PARENT = " in the valid parent"
"""Ends the symptom of a rejection whose valid case fails by itself."""
LATER = "crash later"
"""The symptom of a trial that the process survives, and whose `then` it does not."""
UNREPEATED = "crash that does not repeat"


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
    loose: float = 0
    """For a pass, the share of the elements that are not graded, or whose bound is wider than their value."""
    raised: str = ""
    """For a refusal, the exception's type and where it was raised."""
    gave_up: bool = False
    """It was not run because of earlier crashes or hangs."""
    causes: tuple[str, ...] = ()
    """For wrong values, the names of the causes that account for them."""
    clues: Clues = NO_CLUES
    is_echo: bool = False
    """A failure under capture or rejection that a plain run of the valid case shows too."""
    is_erratic: bool = False
    """Another run of the case went otherwise."""
    is_death: bool = False
    """The target's process ended, or had to be."""

    @property
    def plain_symptom(self) -> str:
        return self.symptom.removesuffix(OF_PARENT)

    @property
    def is_refusal(self) -> bool:
        return self.verdict in ("declined", "disputed") and not self.graded
