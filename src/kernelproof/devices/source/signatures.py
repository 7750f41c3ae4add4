"""The names of a kernel's parameters, for messages."""

import re
from collections.abc import Iterator

from ..base import Program
from .declarations import Declaration, Splitter
from .files import device_files
from .macros import Macros
from .reached_code import declarations_in
from .text import code_of
from .tokens import tokens_of


def address_of(entry: str) -> str:
    """In C++. One of several overloads is named with its parameters' types, as in `add(float*, int)`."""
    name, parameters = _parts(entry)
    return f"static_cast<void (*){parameters}>(&{name})" if parameters else f"&{name}"


def _parts(entry: str) -> tuple[str, str]:
    last = tokens_of(entry)[-1:]
    cut = last[0].start if last and last[0].text == "(" else len(entry)
    return entry[:cut], entry[cut:]


def declared_parameters(program: Program, entry: str, count: int) -> list[str] | None:
    """Each as it is written, such as `const T* x`. None where the source does not show them plainly."""
    name = _parts(entry)[0].partition("<")[0].rpartition("::")[2].strip()
    codes = {file: code_of(text) for file, text in device_files(program).items()}
    macros, named, unnamed = Macros(codes, program.defines), [], []
    for one, file in _declarations(codes, macros):
        if one.parameters and len(found := _split(codes[file], one)) == count:
            if name in one.names:
                named.append((one.tokens[-1].text == "{", found))
            elif not one.names and "__global__" in macros.expanded(token.text for token in one.tokens):
                unnamed.append(found)
    # A prototype may leave the names out, and a macro may make the kernel's own.
    return max(named)[1] if named else unnamed[0] if len(unnamed) == 1 else None


def _declarations(codes: dict[str, str], macros: Macros) -> Iterator[tuple[Declaration, str]]:
    yield from declarations_in(codes, macros)
    for body in (body for bodies in macros.bodies.values() for body in bodies):
        found = Splitter(macros, body.parameters).declarations(tokens_of(codes[body.file], body.span))
        yield from ((one, body.file) for one in found)


def _split(code: str, function: Declaration) -> list[str]:
    assert function.parameters
    cuts = [function.parameters.start, *(comma.start for comma in function.parameter_commas)]
    pieces = (
        code[start + 1 : end]
        for start, end in zip(cuts, [*cuts[1:], function.parameters.end - 1], strict=True)
    )
    return [
        text
        for piece in pieces
        if (text := " ".join(re.sub(r"\\|\b__restrict(?:__)?\b", " ", piece).split()))
    ]
