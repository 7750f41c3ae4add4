"""Live progress."""

import time
from typing import TextIO


class Progress:
    """Rewrites one line on a terminal, and prints a line every few seconds to a log."""

    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream
        self._live = stream is not None and stream.isatty()
        self._last = time.monotonic()

    def status(self, text: str) -> None:
        if self._live:
            self._write(f"\r\x1b[K{text}")
        elif time.monotonic() - self._last > 5:
            self.line(f"  {text}")

    def line(self, text: str) -> None:
        self.clear()
        self._write(f"{text}\n")

    def clear(self) -> None:
        if self._live:
            self._write("\r\x1b[K")

    def _write(self, text: str) -> None:
        self._last = time.monotonic()
        if self._stream is not None:
            self._stream.write(text)
            self._stream.flush()
