"""Text that is safe to show. It needs no package, as it also reports that one is missing."""

import re

# What XML or UTF-8 cannot hold, and what would reorder the text around it.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """A node's name or a target's message must not steer a terminal or break a file."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """For a name, or whatever else must not begin a line of its own."""
    return printable(text).replace("\n", r"\n").replace("\t", r"\t")


def hanging(text: str) -> str:
    """Lines after the first are indented, so that none can pass for one of ours."""
    return printable(text).rstrip("\n").replace("\n", "\n    ")
