"""Cuts a preprocessed program down to what one entry point needs."""

import re
from collections.abc import Callable

from .declarations import Declaration, Splitter
from .host_code import namespaces_in
from .macros import Macros, words_in
from .reach import unreached
from .text import code_of, without
from .tokens import tokens_of, without_directives

_LINE_MARKER = re.compile(r'^# \d+ "((?:\\.|[^"\\])*)".*', re.MULTILINE)


def narrowed(preprocessed: str, entry: str, is_users: Callable[[str], bool]) -> str:
    """Only declarations in the files that `is_users` are taken out."""
    code, markers = code_of(preprocessed), list(_LINE_MARKER.finditer(preprocessed))
    ends = [marker.start() for marker in markers[1:]] + [len(code)]
    own = code[: markers[0].start()] + "".join(
        code[marker.start() : end] if is_users(marker[1]) else " " * (end - marker.start() - 1) + "\n"
        for marker, end in zip(markers, ends, strict=True)
    )
    namespaces, found = (
        namespaces_in(code),
        list(Splitter(Macros({})).declarations(tokens_of(without_directives(own)))),
    )
    dropped = [
        one
        for one in found
        if one.kind == "needless" or (one.kind == "using namespace" and not one.names <= namespaces)
    ]
    candidates = [(one, None) for one in found if one.kind not in ("needless", "using namespace")]

    def mentions(one: Declaration, _: None) -> set[str]:
        return words_in(code[slice(*one.span)])

    dropped += [one for one, _ in unreached(candidates, words_in(entry), mentions)]
    return without(preprocessed, [one.span for one in dropped])
