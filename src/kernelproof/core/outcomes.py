"""What a target is asked, and what it may answer."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .case import Array, Call, Case


@dataclass(frozen=True)
class Rerun:
    """More outputs for a case, where they need not have the same bits: of another run, or another tile."""

    case: Case
    arrays: tuple[Array, ...]
    occasion: str


@dataclass(frozen=True)
class Output:
    arrays: tuple[Array, ...]
    launched: tuple[str, ...] = ()
    """The entry points that produced them, where they can be seen."""
    reruns: tuple[Rerun, ...] = ()
    """Each has to meet the reference too."""
    later: "tuple[Outcome, ...]" = ()
    """For each of the call's later cases."""


@dataclass(frozen=True)
class Refusal:
    """The target's own way of saying no."""

    kind: Literal["invalid", "unsupported", "unspecified"]
    message: str
    raised: str = ""
    """The exception's type and where it was raised, if it was one."""
    ran_nothing: bool = False
    """Known to have come before any kernel ran, so that it cannot have done harm."""
    by_types: bool = False
    """It goes for every case of this version and these dtypes, so it disputes no ruling."""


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
    output: int = 0
    """Which of the outputs `array` is."""
    occasion: str = ""
    """How the message ends, if this came on another run than the case's own."""


@dataclass(frozen=True)
class NotRun:
    reason: str
    gave_up: bool = False
    """Earlier crashes or hangs are why."""
    output: Output | None = None
    """What the target answered, if only a check on it could not be made. It may fail, and cannot pass."""


Outcome = Output | Refusal | Misbehaviour | NotRun


CapturePolicy = Literal["always", "warmed", "never"]
"""Whether a call captures when the inputs that decide the outputs' shapes lie on the device."""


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
