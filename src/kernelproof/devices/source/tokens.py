"""Code that has not been preprocessed, as tokens in nested brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from .text import DIRECTIVE, Span, blank

_TOKEN = re.compile(r"\w+(?:\s*##\s*\w+)*|::|->|<<|[<>=!]=|[^\s\\]")
_CLOSING = {"(": ")", "[": "]", "{": "}"}


@dataclass
class Token:
    text: str
    """For a bracket, the opening one."""
    start: int
    end: int
    inside: list["Token"] = field(default_factory=list)
    is_closed: bool = True

    @property
    def is_name(self) -> bool:
        return self.text[0].isidentifier()


def tokens_of(code: str, span: Span | None = None) -> list[Token]:
    """`code` has no comments, strings or directives in `span`."""
    start, end = span or (0, len(code))
    stack = [Token("", start, end)]
    for found in _TOKEN.finditer(code, start, end):
        if found[0] == _CLOSING.get(stack[-1].text):
            closed = stack.pop()
            closed.end, closed.is_closed = found.end(), True
        elif found[0] in _CLOSING:
            stack[-1].inside.append(bracket := Token(found[0], found.start(), end, is_closed=False))
            stack.append(bracket)
        else:
            stack[-1].inside.append(Token(found[0], *found.span()))
    return stack[0].inside


def without_directives(code: str) -> str:
    """And without the branches that would upset the count of brackets, or are never taken."""
    bare = DIRECTIVE.sub(lambda found: blank(found[0]), code)
    for branches in _conditionals(code):
        taken = [span for span, condition in branches if condition != "0"]
        is_lopsided = any(_depth(bare[start:end]) for start, end in taken)
        for (start, end), _ in branches:
            if (start, end) not in (taken[:1] if is_lopsided else taken):
                bare = bare[:start] + blank(bare[start:end]) + bare[end:]
    return bare


def _conditionals(code: str) -> Iterator[list[tuple[Span, str]]]:
    """The text and condition of each branch, inner conditionals first."""
    stack: list[list[re.Match[str]]] = []
    for found in DIRECTIVE.finditer(code):
        if found["word"].startswith("if"):
            stack.append([found])
        elif stack and found["word"].startswith("el"):
            stack[-1].append(found)
        elif stack and found["word"] == "endif":
            lines = [*stack.pop(), found]
            yield [
                ((line.end(), after.start()), line["rest"].strip())
                for line, after in zip(lines, lines[1:], strict=False)  # noqa: RUF007
            ]


def _depth(code: str) -> int:
    return sum(code.count(opening) - code.count(closing) for opening, closing in _CLOSING.items())
