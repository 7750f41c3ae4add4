"""What a target is asked, and what it may answer. Targets live in worker processes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..cases.case import Array
from ..cases.case import Call as Call


@dataclass(frozen=True)
class Output:
    array: Array
    launched: tuple[str, ...] = ()
    """The entry points that produced it, where they can be seen."""


@dataclass(frozen=True)
class Refusal:
    """The target's own way of saying no."""

    kind: Literal["invalid", "unsupported", "unspecified"]
    message: str


@dataclass(frozen=True)
class Misbehaviour:
    """A failure that needs no reference to see."""

    symptom: str
    """A few fixed words, such as `unwritten output`. Failures are grouped by it."""
    message: str
    array: Array | None = None
    unwritten: NDArray[np.bool_] | None = None
    fatal: bool = False
    """The process cannot be trusted any more, as after a CUDA fault, and must be replaced."""


@dataclass(frozen=True)
class NotRun:
    reason: str


Outcome = Output | Refusal | Misbehaviour | NotRun

CapturePolicy = Literal["always", "warmed", "never"]
"""Whether a call captures when the inputs that decide the output's shape lie on the device."""


@dataclass(frozen=True)
class CaptureScript:
    """Three valid calls of one node."""

    final: Call
    """The inputs at replay."""
    earlier: Call
    """The inputs at capture: the same shapes and shape inputs, other data."""
    other: Call
    """Another output shape."""
    shape_inputs: tuple[int, ...]
    policy: CapturePolicy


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

    @abstractmethod
    def info(self) -> TargetInfo: ...

    @abstractmethod
    def run(self, call: Call) -> Outcome:
        """Run a valid case."""

    def reject(self, call: Call) -> Outcome:
        """Run a case that should be refused."""
        if call.case.placement.flaw:
            return NotRun("the target takes no caller's buffers")
        return self.run(call)

    def capture(self, script: CaptureScript) -> Outcome:
        """Check the capture rules, and answer with the replayed output of `script.final`."""
        return NotRun("the target offers no way to capture")

    def build(self, op: str, part: int, parts: int) -> None:  # noqa: B027
        """Compile share `part` of `parts` of what `op` needs, so that parallel workers do not queue."""

    def close(self) -> None:  # noqa: B027
        """Release what the process's end would not."""
