"""What programs tell whoever started them, whatever becomes of their output and status. See core/reports.h."""

import os
import tempfile
from typing import NamedTuple

_FILES = "KERNELPROOF_REPORTS"
_SANITIZED = "KERNELPROOF_RUN_SANITIZED"


class ReportedFault(NamedTuple):
    symptom: str
    message: str


class Listener:
    """Hears every program that is started with its `environment`, however indirectly."""

    def __init__(self, sanitize: bool, folder: str | None = None) -> None:
        self._file = tempfile.NamedTemporaryFile(prefix="kernelproof-", dir=folder)  # noqa: SIM115
        self._unfinished = b""
        files = [*os.environ.get(_FILES, "").splitlines(), os.path.abspath(self._file.name)]  # noqa: PTH100
        self.environment = os.environ | {_FILES: "\n".join(files)} | ({_SANITIZED: "1"} if sanitize else {})
        self.has_started = False
        """Whether any of them was built for the host device."""
        self.has_launched = False
        self.unchecked: list[str] = []
        """Why a check that was asked for could not be made."""

    def new_faults(self) -> list[ReportedFault]:
        """Also brings the attributes up to date."""
        *lines, self._unfinished = (self._unfinished + self._file.read()).split(b"\n")
        records = [line.decode(errors="replace").split("\t", 2) for line in lines]
        self.has_started |= any(record[0] == "start" for record in records)
        self.has_launched |= any(record[0] == "kernel" for record in records)
        self.unchecked += [record[-1] for record in records if record[0] == "unchecked"]
        return [ReportedFault(*record[1:]) for record in records if record[0] == "fault"]

    def close(self) -> None:
        self._file.close()
