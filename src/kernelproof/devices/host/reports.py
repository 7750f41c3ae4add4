"""What programs tell their caller, whatever becomes of their output and status. See core/reports.h."""

import math
import os
import tempfile
from typing import Literal, NamedTuple

Kind = Literal[
    "start",  # A process has begun to use the host device.
    "kernel",  # It ran its first kernel, or with `each_launch` any. The message is the kernel's name.
    "fault",
    "unchecked",  # A kernel ran, but a check could not be made.
    "not run",  # A launch or a module was given up.
    "unsupported",  # A call was answered with "not supported". The message names what is lacking.
    "unseen",  # What the checks cannot see in this program.
    "building",  # A compile has begun,
    "built",  # and has ended.
]
_FILES = "KERNELPROOF_REPORTS"
_SANITIZED = "KERNELPROOF_RUN_SANITIZED"
_EACH_LAUNCH = "KERNELPROOF_REPORT_EACH_LAUNCH"
_MOST_STEPS = "KERNELPROOF_MOST_STEPS"
_STEPS_A_SECOND = 3_000_000
"""Well below what a core does, as a case may have many launches. Counted, so that machines agree."""


class Report(NamedTuple):
    symptom: str
    message: str


class Listener:
    """Hears every program that is started with its `environment`, however indirectly."""

    def __init__(self, sanitize: bool, each_launch: bool = False, seconds: float = math.inf) -> None:
        """A launch of far too many threads and barriers for `seconds` is not run."""
        self._file = tempfile.NamedTemporaryFile(prefix="kernelproof-")  # noqa: SIM115
        self._unfinished = b""
        self._reports: list[tuple[str, Report]] = []
        files = [*os.environ.get(_FILES, "").splitlines(), os.path.abspath(self._file.name)]  # noqa: PTH100
        switches = {
            name: "1" for name, is_on in ((_SANITIZED, sanitize), (_EACH_LAUNCH, each_launch)) if is_on
        }
        if seconds * _STEPS_A_SECOND < 2**63:
            switches[_MOST_STEPS] = str(math.ceil(seconds * _STEPS_A_SECOND))
        self.environment = os.environ | {_FILES: "\n".join(files)} | switches

    def has_heard(self, kind: Kind) -> bool:
        return any(own == kind for own, _ in self._heard())

    def take(self, kind: Kind) -> list[Report]:
        """Those that have come since the last time."""
        heard = self._heard()
        self._reports = [(own, report) for own, report in heard if own != kind]
        return [report for own, report in heard if own == kind]

    def take_all(self) -> list[tuple[str, Report]]:
        """Of every kind, in the order in which they came."""
        heard, self._reports = self._heard(), []
        return heard

    def close(self) -> None:
        self._file.close()

    def _heard(self) -> list[tuple[str, Report]]:
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        for line in lines:
            kind, symptom, message = line.decode(errors="replace").split("\t", 2)
            self._reports.append((kind, Report(symptom, message)))
        return self._reports
