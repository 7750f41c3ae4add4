"""The macros of a program's files. Conditions are not evaluated, so a name may have several bodies."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .text import DIRECTIVE, Span

_HEAD = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?")
_WORD = re.compile(r"\w+|##|[;{}]")


@dataclass(frozen=True)
class MacroBody:
    file: str
    span: Span
    parameters: frozenset[str]


class Macros:
    def __init__(self, codes: Mapping[str, str], defines: Iterable[tuple[str, str]] = ()) -> None:
        self.bodies: defaultdict[str, list[MacroBody]] = defaultdict(list)
        self._words: defaultdict[str, set[str]] = defaultdict(set)
        for name, value in defines:
            self._words[name.partition("(")[0]] |= words_in(value)
        for file, code in codes.items():
            for line in DIRECTIVE.finditer(code):
                if line["word"] == "define" and (head := _HEAD.match(code, *line.span("rest"))):
                    parameters = frozenset(words_in(head[2] or ""))
                    self.bodies[head[1]].append(MacroBody(file, (head.end(), line.end()), parameters))
                    self._words[head[1]] |= words_in(code[head.end() : line.end()]) - parameters

    def __contains__(self, name: str) -> bool:
        return name in self._words

    def expanded(self, words: Iterable[str]) -> set[str]:
        """The words, and all that their expansions may hold."""
        found, due = set(), list(words)
        while due:
            if (word := due.pop()) not in found:
                found.add(word)
                due += self._words.get(word, ())
        return found


def words_in(code: str) -> set[str]:
    """With `##`, and the marks that only whole declarations have."""
    return set(_WORD.findall(code))
