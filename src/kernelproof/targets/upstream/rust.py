"""Just enough of Rust's lexical rules to find a string among comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import SetupError

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*)|(?P<block>/\*)"""
    r"""|\b[bc]?r(?P<hashes>\#*)"(?:(?P<raw>.*?)"(?P=hashes))?"""
    r"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""",
    re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_NAMED_SOURCE = re.compile(r"\bSOURCE\s*:[^=;]*=\s*$")


@dataclass(frozen=True)
class RustFile:
    cuda: str
    """Preceded by blank lines, so that its line numbers are the file's."""
    host_code: str
    """The rest, without comments, indentation or blank lines."""


def read_rust(path: Path) -> RustFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise SetupError(f"cannot read {path}: {cause}") from error
    code, strings = text, []
    for start, end, raw in _comments_and_raw_strings(path, text):
        if raw is None:
            code = code[:start] + re.sub(r"[^\n]", " ", text[start:end]) + code[end:]
        elif "__global__" in raw:
            strings.append((start, end, raw))
    if len(strings) > 1:
        strings = [string for string in strings if _NAMED_SOURCE.search(code, 0, string[0])] or strings
    if len(strings) != 1:
        raise SetupError(
            f"{path} should hold its CUDA source in one raw string with a __global__ function, "
            f"or name that string SOURCE, but it has {len(strings)}"
        )
    start, end, raw = strings[0]
    lines = (" ".join(line.split()) for line in (code[:start] + code[end:]).splitlines())
    return RustFile("\n" * text.count("\n", 0, start) + raw, "\n".join(filter(None, lines)))


def _comments_and_raw_strings(path: Path, text: str) -> Iterator[tuple[int, int, str | None]]:
    """Where each starts and ends, and a string's contents."""
    end: int | None = 0
    while end is not None and (token := _TOKEN.search(text, end)):
        end = _block_comment_end(text, token.start()) if token["block"] else token.end()
        if end is None or (token["hashes"] is not None and token["raw"] is None):
            line = text.count("\n", 0, token.start()) + 1
            raise SetupError(
                f"{path}:{line}: this {'comment' if token['block'] else 'raw string'} never ends"
            )
        if token["comment"] or token["block"] or token["raw"] is not None:
            yield token.start(), end, token["raw"]


def _block_comment_end(text: str, start: int) -> int | None:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return None
