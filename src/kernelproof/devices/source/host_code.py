"""Takes the host's code out of an ordinary `.cu` file and its headers, as NVRTC knows only the device's.

What stays is all that is marked for the device, and the types, constants and macros that it leads to.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from ..base import Program
from .declarations import Declaration, Splitter
from .host_library import HostLibrary
from .macros import Macros, words_in
from .reach import unreached
from .text import Span, blank, code_of, without
from .tokens import tokens_of, without_directives

_FOR_DEVICE = {"__global__", "__device__", "__constant__", "__shared__", "__managed__"}
_FOR_DEVICE |= {"C10_DEVICE", "C10_HOST_DEVICE"}  # PyTorch's, whose headers are left out.
_FOR_BOTH = {"constexpr", "consteval"}
_CUDA_NAMESPACES = {"std", "cuda", "cooperative_groups", "nvcuda", "wmma", "cub", "cute", "cutlass"}
_OF_ASSERTIONS = words_in("static_assert sizeof alignof char short int long float double ;")


def without_host_code(files: Mapping[str, str], program: Program) -> dict[str, str]:
    dropped = _Sorter(files, program).host_spans()
    return {name: without(text, dropped[name]) for name, text in files.items()}


def namespaces_in(code: str) -> set[str]:
    names = re.findall(r"\bnamespace\s+([\w:\s]+?)\s*[{=]", code)
    return {part.strip() for name in names for part in name.split("::")}


def _key(function: Declaration, owner: str = "") -> tuple[str, str, int]:
    """Its innermost class or namespace, its name and its number of parameters."""
    *_, scope, name = owner, *function.path
    return scope, name, function.parameter_count


class _Sorter:
    def __init__(self, files: Mapping[str, str], program: Program) -> None:
        self._codes = {name: code_of(text) for name, text in files.items()}
        self._macros = Macros(self._codes, program.defines)
        self._namespaces = _CUDA_NAMESPACES.union(*map(namespaces_in, self._codes.values()))
        self._library = HostLibrary(self._namespaces)
        self._dropped: defaultdict[str, list[Span]] = defaultdict(list)
        self._of_entries = self._macros.expanded(words_in(" ".join(program.entries)))
        self._mentioned = set(self._of_entries)
        self._candidates: list[tuple[Declaration, str]] = []
        self._assertions: list[tuple[Declaration, str]] = []
        self._opened: set[str] = set()
        self._host_names: set[str] = set()
        self._device_functions: set[str] = set()
        self._host_functions: set[tuple[str, str, int]] = set()

    def host_spans(self) -> Mapping[str, list[Span]]:
        found = {
            file: list(Splitter(self._macros).declarations(tokens_of(without_directives(code))))
            for file, code in self._codes.items()
        }
        self._note_functions(chain.from_iterable(found.values()))
        for file, declarations in found.items():
            self._sort(declarations, file)
        unused = unreached(self._candidates, self._mentioned, self._mentions)
        for one, file in [*unused, *self._assertions_of_host([one for one, _ in unused])]:
            self._dropped[file].append(one.span)
        return self._dropped

    def _sort(self, found: Iterable[Declaration], file: str, placeholders: Iterable[str] = ()) -> None:
        for one in found:
            if one.kind == "macro" and (
                one.tokens[0].text in self._macros or one.tokens[0].text in placeholders
            ):
                self._open(words_in(self._text(one, file)))
            elif one.tokens[0].text == "static_assert":
                self._assertions.append((one, file))
            elif not self._may_stay(one) or self._needs_host(one, file):
                self._dropped[file].append(one.span)
                self._host_names |= one.names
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
                return bool(marks & (_FOR_DEVICE | _FOR_BOTH)) or self._inherits_mark(one)
            case "variable":
                return bool(marks & {"const", *_FOR_BOTH, *_FOR_DEVICE})
            case "using namespace":
                return one.names <= self._namespaces
            case "unclear":  # With a bracket left open, the compiler says best what is wrong.
                is_class = bool(marks & {"struct", "class"}) and [t.text for t in one.tokens[-2:]] == [
                    "{",
                    ";",
                ]
                return is_class or bool(marks & (_FOR_DEVICE | _FOR_BOTH)) or not one.tokens[-1].is_closed
        return one.kind == "type"

    def _note_functions(self, found: Iterable[Declaration], owners: Iterable[str] = ()) -> None:
        for one in found:
            if one.kind == "function" and self._marks(one) & _FOR_DEVICE:
                self._device_functions.add(one.path[-1])
            elif one.kind == "function" and not one.is_specialisation:
                self._host_functions.update(_key(one, owner) for owner in owners or [""])
            self._note_functions(one.members, one.names)

    def _inherits_mark(self, one: Declaration) -> bool:
        """Under nvcc a specialisation need not repeat `__device__`. Without it, the template would run."""
        is_named_so = one.is_specialisation and one.path[-1] in self._device_functions
        return is_named_so and _key(one) not in self._host_functions

    def _needs_host(self, one: Declaration, file: str) -> bool:
        """As an overload for `at::Half` does, or a `const int n = parse()` whose name a kernel uses too."""
        if one.kind == "function" and one.names & self._of_entries:
            return False
        if one.kind == "variable" and not self._marks(one) & {"template", *_FOR_BOTH, *_FOR_DEVICE}:
            value = words_in(re.sub(r"(?:::|\.)\s*\w+", "", self._text(one, file).partition("=")[2]))
            if (value & self._host_names).difference(*(kept.names for kept, _ in self._candidates)):
                return True
        return self._library.is_needed_by(one, self._codes[file])

    def _assertions_of_host(self, unused: list[Declaration]) -> Iterator[tuple[Declaration, str]]:
        """All but those about numbers, and about constants and types that stay."""
        known = _OF_ASSERTIONS.union(*(one.names for one, _ in self._candidates))
        known -= self._host_names.union(*(one.names for one in unused))
        for one, file in self._assertions:
            words = self._macros.expanded(words_in(self._text(one, file))) - known
            if not all(word[0].isdigit() or word in self._macros for word in words):
                yield one, file

    def _mentions(self, one: Declaration, file: str) -> set[str]:
        """Of a declaration that stays. Its member functions for the host go now."""
        text, start = self._text(one, file), one.span[0]
        for first, end in self._host_members(one, file):
            self._dropped[file].append((first, end))
            text = text[: first - start] + blank(text[first - start : end - start]) + text[end - start :]
        return self._macros.expanded(words_in(text))

    def _host_members(self, one: Declaration, file: str) -> Iterable[Span]:
        for member in one.members:
            is_generated = [token.text for token in member.tokens[-2:-1]] in (["default"], ["delete"])
            is_hosts = member.kind == "function" and not is_generated and not self._may_stay(member)
            if is_hosts or self._library.is_needed_by(member, self._codes[file]):
                yield member.span
            yield from self._host_members(member, file)

    def _marks(self, one: Declaration) -> set[str]:
        """The words outside its brackets, and ahead of any value."""
        texts = [token.text for token in one.tokens]
        return self._macros.expanded(
            texts[: texts.index("=")] if one.kind == "variable" and "=" in texts else texts
        )

    def _text(self, one: Declaration, file: str) -> str:
        return self._codes[file][slice(*one.span)]
