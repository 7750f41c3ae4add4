"""What programs tell their caller, whatever becomes of their output and status. See core/reports.h."""

import os
import tempfile
from collections import defaultdict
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


class Report(NamedTuple):
    symptom: str
    message: str


class Listener:
    """Hears every program that is started with its `environment`, however indirectly."""

    def __init__(self, sanitize: bool, folder: str | None = None, each_launch: bool = False) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="kernelproof-", dir=folder)  # noqa: SIM115
        self._unfinished = b""
        self._reports: defaultdict[str, list[Report]] = defaultdict(list)
        files = [*os.environ.get(_FILES, "").splitlines(), os.path.abspath(self._file.name)]  # noqa: PTH100
        switches = {
            name: "1" for name, is_on in ((_SANITIZED, sanitize), (_EACH_LAUNCH, each_launch)) if is_on
        }
        self.environment = os.environ | {_FILES: "\n".join(files)} | switches

    def has_heard(self, kind: Kind) -> bool:
        return bool(self._heard()[kind])

    def take(self, kind: Kind) -> list[Report]:
        """Those that have come since the last time."""
        return self._heard().pop(kind, [])

    def close(self) -> None:
        self._file.close()

    def _heard(self) -> defaultdict[str, list[Report]]:
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        for line in lines:
            kind, symptom, message = line.decode(errors="replace").split("\t", 2)
            self._reports[kind].append(Report(symptom, message))
        return self._reports
