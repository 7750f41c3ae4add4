"""Live progress."""

import shutil
import time
from collections.abc import Sequence
from typing import TextIO

from ..core.printable import one_line, printable

FEW_OPERATORS = 12
"""Above this, only the operators that need attention get lines of their own."""


class Progress:
    """Rewrites one line on a terminal, and prints a line every few seconds to a log."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream
        self._live = stream is not None and stream.isatty()
        self._last = time.monotonic()
        self._place = ""
        """How far a run of many operators has come."""

    def status(self, text: str) -> None:
        text = one_line(self._place + text)
        if self._live:
            # A line that wraps cannot be rewritten.
            self._write(f"\r\x1b[K{text[: shutil.get_terminal_size().columns - 1]}")
        elif time.monotonic() - self._last > 5:
            self.line(f"  {text}")

    def step(self, op: str, ops: Sequence[str], text: str, needs_attention: bool) -> None:
        """The result of one check of `op`, which is one of the run's `ops`."""
        is_long = len(ops) > FEW_OPERATORS
        self._place = f"[{ops.index(op) + 1}/{len(ops)}] " if is_long else ""
        if needs_attention or not is_long:
            self.line(one_line(self._place + text))
        else:
            self.status(text)

    def line(self, text: str) -> None:
        self.clear()
        self._write(f"{printable(text)}\n")

    def clear(self) -> None:
        if self._live:
            self._write("\r\x1b[K")

    def _write(self, text: str) -> None:
        self._last = time.monotonic()
        if self._stream is not None:
            self._stream.write(text)
            self._stream.flush()
