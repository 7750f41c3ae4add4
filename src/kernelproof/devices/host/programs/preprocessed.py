"""The preprocessor's output, and whose text each part of it is."""

import bisect
import itertools
import re
from collections.abc import Iterator
from functools import cached_property

from ...source.text import code_of
from ...source.tokens import Token, tokens_of
from ..compiler import INCLUDE_FOLDER

_LINE_MARKER = re.compile(r'^# (?P<line>\d+) "(?P<file>.*)"(?P<flags>[ \d]*)$', re.MULTILINE)
_ENTERS, _IS_SYSTEMS = "1", "3"


class Preprocessed:
    def __init__(self, text: str) -> None:
        self.text = text
        self._markers = list(_LINE_MARKER.finditer(text))

    def parts(self) -> Iterator[tuple[str, str, bool]]:
        """Each line marker, the text that follows it, and whether that is the user's."""
        ends = [*(marker.start() for marker in self._markers[1:]), None]
        for marker, end in zip(self._markers, ends, strict=True):
            yield marker[0], self.text[marker.end() : end], _is_users(marker)

    def users_files(self) -> list[str]:
        return list(dict.fromkeys(marker["file"] for marker in self._markers if _is_users(marker)))

    def libraries(self) -> list[str]:
        """The other headers that the user's files include."""
        return [
            marker["file"]
            for before, marker in itertools.pairwise(self._markers)
            if _is_users(before) and _ENTERS in marker["flags"] and not _is_users(marker)
        ]

    def reads(self, file: str) -> bool:
        return any(marker["file"] == file for marker in self._markers)

    @cached_property
    def tokens(self) -> list[Token]:
        """The user's."""
        pieces = (
            " " * len(marker) + (without_pragmas(text) if is_users else " " * len(text))
            for marker, text, is_users in self.parts()
        )
        return tokens_of("".join(pieces))

    def place(self, at: int) -> tuple[str, int]:
        marker = self._markers[bisect.bisect(self._markers, at, key=re.Match.start) - 1]
        return marker["file"], int(marker["line"]) + self.text.count("\n", marker.end() + 1, at)

    def marker(self, at: int) -> str:
        """Gives what follows it the file and line of this place."""
        file, line = self.place(at)
        return f'\n# {line} "{file}"\n'


def without_pragmas(text: str) -> str:
    """Nor strings. Every other character keeps its place."""
    return re.sub(r"(?m)^[ \t]*#.*", lambda pragma: " " * len(pragma[0]), code_of(text))


def _is_users(marker: re.Match[str]) -> bool:
    return _IS_SYSTEMS not in marker["flags"] and not marker["file"].startswith((str(INCLUDE_FOLDER), "<"))
