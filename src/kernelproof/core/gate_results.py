"""The content of `gate.json`."""

from dataclasses import dataclass, field
from typing import Literal

from .results import TRANSIENT, Evidence, Fault, Results, Verdict

Aspect = Literal["correctness", "accuracy", "compilation", "speed"]
ASPECTS: tuple[Aspect, ...] = ("correctness", "accuracy", "compilation", "speed")


@dataclass
class Change:
    """One way in which the target differs from the base."""

    key: str
    """Names it in a `[[regression]]` entry of the known-faults file."""
    aspect: Aspect
    direction: Literal["worse", "better", "inconclusive"]
    op: str
    summary: str
    base: str
    """The base's side, in a few words."""
    target: str
    accepted: str = ""
    """The reason from the known-faults file. An accepted regression does not fail the gate."""
    fault: Fault | None = None
    """For a correctness regression, the smallest case, with the target's evidence."""
    base_evidence: tuple[Evidence, ...] = field(default=(), metadata=TRANSIENT)


@dataclass
class SpeedComparison:
    workload: str
    op: str
    base_us: float
    target_us: float
    """Medians."""
    verdict: Literal["slower", "faster", "same", "inconclusive"]


@dataclass
class GateResults:
    base: Results
    target: Results
    changes: list[Change]
    not_run: dict[Aspect, str] = field(default_factory=dict)
    """Aspects that could not be compared here, and why."""
    not_judged: list[str] = field(default_factory=list)
    """Differences between the two that the gate cannot see the effect of."""
    timings: list[SpeedComparison] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What fails the gate without being a change, such as nothing having been compared."""

    @property
    def regressions(self) -> list[Change]:
        return [change for change in self.changes if change.direction == "worse" and not change.accepted]

    @property
    def verdict(self) -> Verdict:
        return "failed" if self.regressions or self.problems else "passed"
