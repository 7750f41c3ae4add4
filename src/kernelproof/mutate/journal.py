"""The fates of mutants, written down as they come so that a run can go on where it stopped."""

import contextlib
import json
from dataclasses import asdict
from pathlib import Path

from ..core.errors import SetupError
from .job import Fate

JOURNAL = "journal.jsonl"


class Journal:
    """A key stands for all that decides a fate, so an entry is never wrong, only no longer asked for."""

    def __init__(self, out: Path) -> None:
        self._path = out / JOURNAL
        self.fates: dict[str, Fate] = {}
        try:
            self._path.touch()
            lines = self._path.read_text("utf-8-sig", "replace").splitlines()
        except OSError as error:
            raise SetupError(f"cannot use {self._path}: {error.strerror}") from error
        for line in lines:
            # A line that a kill cut short costs one mutant's run.
            with contextlib.suppress(ValueError, TypeError):
                key, fields = json.loads(line)
                self.fates[key] = Fate(**fields)

    def add(self, key: str, fate: Fate) -> None:
        self.fates[key] = fate
        with self._path.open("a", encoding="utf-8") as file:
            # The line break comes first, to end such a line.
            file.write(f"\n{json.dumps([key, asdict(fate)])}")
