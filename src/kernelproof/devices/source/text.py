"""C++ text with parts blanked out. Every character keeps its place, and every line its number."""

import re
from collections.abc import Iterable

_COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?\*/"
_LITERAL = (
    r'\b(?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"'
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
)
_INERT = re.compile(rf"(?P<number>\b\d[\w']*)|(?P<comment>{_COMMENT})|{_LITERAL}", re.DOTALL)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?P<word>\w*)(?P<rest>(?:\\\n|[^\n])*)", re.MULTILINE)

Span = tuple[int, int]


def decoded(raw: bytes) -> str:
    return normalised(raw.decode(errors="replace"))


def normalised(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def blank(text: str) -> str:
    """A macro's lines stay joined."""
    return re.sub(r"(?!\\\n)[^\n]", " ", text)


def code_of(text: str) -> str:
    """Without comments, strings and characters."""
    return _INERT.sub(lambda found: found["number"] or blank(found[0]), text)


def without_comments(text: str) -> str:
    return _INERT.sub(lambda found: blank(found[0]) if found["comment"] else found[0], text)


def without(text: str, spans: Iterable[Span]) -> str:
    """Directives inside a span stay, since they may pair with others, or define what is used later."""
    bare, kept = without_comments(text), list(text)
    directives = [found for found in DIRECTIVE.finditer(code_of(text)) if found["word"] != "pragma"]
    for start, end in spans:
        kept[start:end] = blank(text[start:end])
        for found in directives:
            if start < found.start() and found.end() < end:
                kept[found.start() : found.end()] = bare[found.start() : found.end()]
    return "".join(kept)
