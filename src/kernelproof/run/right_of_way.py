"""Lets a late case have the GPU that the jobs share, so that a slow one is not taken for a hang."""

import contextlib
import fcntl
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path


class RightOfWay:
    """A lock in the temporary folder that the jobs of one run have in common."""

    def __init__(self) -> None:
        self._lock = Path(tempfile.gettempdir(), "right-of-way").open("a")  # noqa: SIM115

    @contextlib.contextmanager
    def turn(self) -> Iterator[Callable[[], None]]:
        """Waits until no job has the right of way. The function that it gives claims that, to the end."""
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        try:
            yield lambda: fcntl.flock(self._lock, fcntl.LOCK_SH)
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)
