"""What a worker prints. It comes through a pipe, which a full disk cannot hinder."""

import os
import re

_TAIL = 32_000
_HEAD = 2000
_LINES, _WIDTH = 8, 400
_ALARM = re.compile(r"panic|terminate called|assert|fatal|abort|check failed|corrupt", re.IGNORECASE)
_SANITIZERS_LINE = re.compile(rb"(?:(?<!=)={9} |==\d+==|AddressSanitizer:)[^\n]*[^=\n]\n")


class Log:
    """Keeps the start, the end, and the first lines from a sanitizer, however much else was printed."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._pipe = open(descriptor, "rb", buffering=0)  # noqa: SIM115
        self._kept = self._tail = b""
        self.has_ended = False

    def fileno(self) -> int:
        return self._pipe.fileno()

    def read(self) -> None:
        """One read empties a pipe, and a writer that never stops cannot keep us here."""
        chunk = self._pipe.read(2**20)
        self.has_ended = chunk == b""
        self._tail += chunk or b""
        if (excess := len(self._tail) - _TAIL) > 0:
            cut = self._tail.rfind(b"\n", max(0, excess - _TAIL), excess) + 1 or max(0, excess - _TAIL)
            dropped, self._tail = self._tail[:cut], self._tail[cut:]
            if not self._kept:
                head = dropped.rfind(b"\n", 0, _HEAD) + 1 or _HEAD
                self._kept, dropped = dropped[:head].rstrip() + b"\n", dropped[head:]
            if len(self._kept) < _TAIL:
                self._kept += b"".join(_SANITIZERS_LINE.findall(dropped))

    def take(self) -> str:
        self.read()
        text, self._kept, self._tail = self._kept + self._tail, b"", b""
        return text.decode(errors="replace").strip()

    def close(self) -> None:
        self._pipe.close()


def last_words(log: str) -> str:
    """A panic gives its reason before its backtrace, and a Python traceback after it."""
    lines = log.splitlines()
    alarm = next((number for number, line in enumerate(lines) if _ALARM.search(line)), 0)
    starts = (0, alarm, len(lines) - _LINES)
    kept = {number for start in starts for number in range(start, start + _LINES)}
    shown = [line[:_WIDTH] if number in kept else "..." for number, line in enumerate(lines)]
    return "\n".join(line for number, line in enumerate(shown) if number in kept or number - 1 in kept)
