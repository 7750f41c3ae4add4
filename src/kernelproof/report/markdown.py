"""GitHub-flavoured Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from ..core.printable import printable
from ..core.text import clip

MAX_BYTES = 60_000
"""A pull-request comment holds 65,536 characters, and a job summary 1 MiB."""
_CUT = "*The rest is left out to fit GitHub's limits: see the HTML report.*"
# GitHub finds mentions, references, addresses, emoji and maths after it has undone backslashes; not in code.
_ACTIVE_WORD = re.compile(r"[@#$`]|://|www\.|:[\w+-]+:|gh-\d", re.IGNORECASE)
_MARKUP = re.compile(r"[\\*\[\]<>&~]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARKER = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")


def text(raw: str, limit: int = 400) -> str:
    """Prose on one line, safe in a heading, a list or a table."""
    escaped = re.sub(r"[^ |]+", lambda word: _word(word[0]), _one_line(raw, limit))
    return _LIST_MARKER.sub(r"\1\\", escaped).replace("|", "&#124;")


def code(raw: str, limit: int = 400) -> str:
    """A code span. Not for tables, where a pipe would end the cell."""
    return _span(_one_line(raw, limit))


def block(raw: str, language: str = "text") -> str:
    fence = _fence(raw, 3)
    return f"{fence}{language}\n{printable(raw)}\n{fence}"


def bullets(items: Sequence[str], limit: int = 20) -> str:
    more = [f"and {len(items) - limit:,} more, in the HTML report"] if len(items) > limit else []
    return "\n".join(f"- {item}" for item in [*items[:limit], *more])


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    rule = ["---" if index < text_columns else "--:" for index in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def document(blocks: Iterable[str]) -> str:
    """Whole blocks, up to MAX_BYTES."""
    kept, room = [], MAX_BYTES - len(_CUT) - 1
    for each in filter(None, blocks):
        room -= len(each.encode()) + 2
        if room < 0:
            kept.append(_CUT)
            break
        kept.append(each)
    return "\n\n".join(kept) + "\n"


def _one_line(raw: str, limit: int) -> str:
    return " ".join(printable(clip(raw, limit)).split())


def _word(word: str) -> str:
    return _span(word) if _ACTIVE_WORD.search(word) else _MARKUP.sub(r"\\\g<0>", word)


def _span(content: str) -> str:
    fence = _fence(content, 1)
    space = " " if "`" in content else ""
    return f"{fence}{space}{content}{space}{fence}" if content else ""


def _fence(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])
