"""What programs tell their caller, whatever becomes of their output and status. See core/reports.h."""

import os
import tempfile
from collections import defaultdict
from typing import Literal, NamedTuple

Kind = Literal["start", "kernel", "fault", "unchecked", "not run"]
"""A program has started, ran its first kernel, has a fault, could not make a check, or gave up a launch."""
_FILES = "KERNELPROOF_REPORTS"
_SANITIZED = "KERNELPROOF_RUN_SANITIZED"


class Report(NamedTuple):
    symptom: str
    message: str


class Listener:
    """Hears every program that is started with its `environment`, however indirectly."""

    def __init__(self, sanitize: bool, folder: str | None = None) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="kernelproof-", dir=folder)  # noqa: SIM115
        self._unfinished = b""
        self._reports: defaultdict[str, list[Report]] = defaultdict(list)
        files = [*os.environ.get(_FILES, "").splitlines(), os.path.abspath(self._file.name)]  # noqa: PTH100
        self.environment = os.environ | {_FILES: "\n".join(files)} | ({_SANITIZED: "1"} if sanitize else {})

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
