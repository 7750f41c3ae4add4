"""A case, and the check that it is put to."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from .case import Case

Check = Literal["agreement", "capture", "rejection"]
CHECKS: tuple[Check, ...] = ("agreement", "capture", "rejection")


@dataclass(frozen=True)
class Trial:
    check: Check
    case: Case
    parent: Case | None = None
    """For a rejection, the valid case that `case` was derived from."""
    defect: str = ""
    """For a rejection, what was done to the parent."""

    @property
    def id(self) -> str:
        if self.check == "agreement":
            return self.case.id
        return hashlib.sha256(f"{self.check} {self.case.id}".encode()).hexdigest()[:12]
