"""Takes the host's code out of an ordinary `.cu` file and its headers, as NVRTC knows only the device's.

What stays is all that is marked for the device, and the types, constants and macros that it leads to.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..base import Program
from .declarations import Declaration, Splitter
from .macros import Macros, words_in
from .reach import unreached
from .text import Span, blank, code_of, without
from .tokens import tokens_of, without_directives

_FOR_DEVICE = {"__global__", "__device__", "__constant__", "__shared__", "__managed__"}
_FOR_BOTH = {"constexpr", "consteval"}
_CUDA_NAMESPACES = {"std", "cuda", "cooperative_groups", "nvcuda", "wmma", "cub", "cute", "cutlass"}


def without_host_code(files: Mapping[str, str], program: Program) -> dict[str, str]:
    dropped = _Sorter(files, program).host_spans()
    return {name: without(text, dropped[name]) for name, text in files.items()}


def namespaces_in(code: str) -> set[str]:
    names = re.findall(r"\bnamespace\s+([\w:\s]+?)\s*[{=]", code)
    return {part.strip() for name in names for part in name.split("::")}


class _Sorter:
    def __init__(self, files: Mapping[str, str], program: Program) -> None:
        self._codes = {name: code_of(text) for name, text in files.items()}
        self._macros = Macros(self._codes, program.defines)
        self._namespaces = _CUDA_NAMESPACES.union(*map(namespaces_in, self._codes.values()))
        self._dropped: defaultdict[str, list[Span]] = defaultdict(list)
        self._mentioned = self._macros.expanded(words_in(" ".join(program.entries)))
        self._candidates: list[tuple[Declaration, str]] = []
        self._opened: set[str] = set()

    def host_spans(self) -> Mapping[str, list[Span]]:
        for file, code in self._codes.items():
            self._sort(Splitter(self._macros).declarations(tokens_of(without_directives(code))), file)
        for unused, file in unreached(self._candidates, self._mentioned, self._mentions):
            self._dropped[file].append(unused.span)
        return self._dropped

    def _sort(self, found: Iterable[Declaration], file: str, placeholders: Iterable[str] = ()) -> None:
        for one in found:
            if one.kind == "macro" and (
                one.tokens[0].text in self._macros or one.tokens[0].text in placeholders
            ):
                self._open(words_in(self._text(one, file)))
            elif not self._may_stay(one):
                self._dropped[file].append(one.span)
            elif one.kind == "using namespace" or (one.kind != "type" and self._marks(one) & _FOR_DEVICE):
                self._mentioned |= self._mentions(one, file)
            else:
                self._candidates.append((one, file))

    def _open(self, words: set[str]) -> None:
        """A macro that stands for declarations is sorted like a file, for it may define a launcher too."""
        self._mentioned |= words
        while unopened := words - self._opened:
            name = min(unopened)
            self._opened.add(name)
            for body in self._macros.bodies.get(name, ()):
                code = self._codes[body.file]
                if self._macros.expanded(words_in(code[slice(*body.span)])) & {";", "{", *_FOR_DEVICE}:
                    found = Splitter(self._macros, body.parameters).declarations(tokens_of(code, body.span))
                    self._sort(found, body.file, body.parameters)
                else:
                    self._open(words_in(code[slice(*body.span)]))

    def _may_stay(self, one: Declaration) -> bool:
        marks = self._marks(one)
        match one.kind:
            case "function":
                return bool(marks & (_FOR_DEVICE | _FOR_BOTH))
            case "variable":
                return bool(marks & {"const", *_FOR_BOTH, *_FOR_DEVICE})
            case "using namespace":
                return one.names <= self._namespaces
            case "unclear":  # With a bracket left open, the compiler says best what is wrong.
                return bool(marks & (_FOR_DEVICE | _FOR_BOTH)) or not one.tokens[-1].is_closed
        return one.kind == "type"

    def _mentions(self, one: Declaration, file: str) -> set[str]:
        """Of a declaration that stays. Its member functions for the host go now."""
        text, start = self._text(one, file), one.span[0]
        for first, end in self._host_members(one):
            self._dropped[file].append((first, end))
            text = text[: first - start] + blank(text[first - start : end - start]) + text[end - start :]
        return self._macros.expanded(words_in(text))

    def _host_members(self, one: Declaration) -> Iterable[Span]:
        for member in one.members:
            is_generated = [token.text for token in member.tokens[-2:-1]] in (["default"], ["delete"])
            if member.kind == "function" and not is_generated and not self._may_stay(member):
                yield member.span
            yield from self._host_members(member)

    def _marks(self, one: Declaration) -> set[str]:
        """The words outside its brackets, and ahead of any value."""
        texts = [token.text for token in one.tokens]
        return self._macros.expanded(
            texts[: texts.index("=")] if one.kind == "variable" and "=" in texts else texts
        )

    def _text(self, one: Declaration, file: str) -> str:
        return self._codes[file][slice(*one.span)]
