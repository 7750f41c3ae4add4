"""What every target does. Targets live in worker processes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from ..core.case import Call
from ..core.outcomes import CaptureScript, NotRun, Outcome
from .large_calls import run_at_full_size

NO_CAPTURE = NotRun("the target offers no way to capture")
WITHOUT_GPU = ("host", "cpu")
"""The devices that are known to use none."""


@dataclass(frozen=True)
class TargetInfo:
    device: str
    """`cuda`, `host`, or the target's own word for where it runs."""
    device_detail: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    scope: str = ""
    """What a result for this target does not cover."""


class Target(ABC):
    """Constructors raise `SetupError` for what the user has to mend."""

    prepares_models = False
    """Whether it can run one prepared model several times."""
    is_guarded = False
    """Whether it runs on one of our devices, where every fault is seen."""
    may_capture = True
    """False spares the making of a script that it would not run."""

    @abstractmethod
    def info(self) -> TargetInfo: ...

    @abstractmethod
    def run(self, call: Call) -> Outcome:
        """Run a valid case."""

    def run_large(self, call: Call) -> Outcome:
        """`run`, for a case that may be tiled or sampled. The answer holds only what has to be judged."""
        return run_at_full_size(self.run, call)

    def restart(self) -> None:  # noqa: B027
        """Go on in a fresh process, if it runs in another."""

    def reject(self, call: Call) -> Outcome:
        """Run a case that should be refused."""
        if call.case.placement.flaw:
            return NotRun("the target takes no caller's buffers")
        return self.run(call)

    def capture(self, script: CaptureScript) -> Outcome:
        """Check the capture rules, and answer with the replayed output of `script.final`."""
        return NO_CAPTURE

    def build(self, op: str, part: int, parts: int) -> None:  # noqa: B027
        """Compile share `part` of `parts` of what `op` needs, so that parallel workers do not queue."""

    def close(self) -> None:  # noqa: B027
        """Release what the process's end would not."""
