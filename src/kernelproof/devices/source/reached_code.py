"""Which declarations and macros of a program some of its entry points lead to, going by names."""

from collections.abc import Iterable, Iterator, Mapping

from ..base import Program
from .declarations import Declaration, Splitter
from .files import device_files
from .macros import Macros, words_in
from .reach import unreached
from .text import DIRECTIVE, code_of, without
from .tokens import tokens_of, without_directives


def declarations_in(codes: Mapping[str, str], macros: Macros) -> Iterator[tuple[Declaration, str]]:
    """Each with its file. `codes` have no comments or strings."""
    for file, code in codes.items():
        yield from ((one, file) for one in Splitter(macros).declarations(tokens_of(without_directives(code))))


class ReachedCode:
    def __init__(self, program: Program, entries: Iterable[str]) -> None:
        files = device_files(program)
        codes = {file: code_of(text) for file, text in files.items()}
        macros = Macros(codes, program.defines)
        directives = (found for code in codes.values() for found in DIRECTIVE.finditer(code))
        steering = [found["rest"] for found in directives if found["word"] != "define"]
        self.words = macros.expanded(words_in(" ".join([*entries, *steering])))
        """All that the reached code says, with its macros expanded."""

        def mentions(one: Declaration, file: str) -> set[str]:
            said = macros.expanded(words_in(codes[file][slice(*one.span)]))
            self.words |= said
            return said

        # An explicit instantiation does not make a kernel run.
        found = [(one, file) for one, file in declarations_in(codes, macros) if one.kind != "needless"]
        dropped = unreached(found, set(self.words), mentions)
        self.files = {
            file: without(text, [one.span for one, place in dropped if place == file])
            for file, text in files.items()
        }
        """As `device_files`, with the rest blanked out too."""
