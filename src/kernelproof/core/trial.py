"""A case, and the check that it is put to."""

import hashlib
from dataclasses import dataclass, field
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
    then: tuple[Case, ...] = ()
    """For a case that leaves damage behind: what the same process is given afterwards, until that shows.
    Only whether the process lives is judged of these. A case may stand here many times."""
    drawn_id: str = field(default="", compare=False)
    """Where layouts were added for one target: the id that it has for any other."""

    @property
    def id(self) -> str:
        if self.check == "agreement" and not self.then:
            return self.case.id
        words = [self.check, self.case.id, *(case.id for case in self.then)]
        return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]
