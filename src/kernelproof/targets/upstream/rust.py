"""Just enough of Rust's lexical rules to find a string among comments."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import SetupError

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*)|(?P<block>/\*)"""
    r"""|\b[bc]?r(?P<hashes>\#*)"(?:(?P<raw>.*?)"(?P=hashes))?"""
    r"""|"(?P<escaped>(?:\\.|[^"\\])*)"|'(?:\\.|[^'\\])'""",
    re.DOTALL,
)
_COMMENT_EDGE = re.compile(r"/\*|\*/")
_NAMED = re.compile(r"\b(?:const|static|let)\s+(?:mut\s+)?(\w+)\s*(?::[^=;]*)?=\s*$")
_ESCAPE = re.compile(r"\\(?:\n\s*|(.))")
_LOOK_BACK = 400


@dataclass(frozen=True)
class RustString:
    name: str
    """Of the constant or variable that it is given to, if any."""
    text: str
    line: int
    span: tuple[int, int]
    is_raw: bool

    @property
    def placed(self) -> str:
        """Preceded by blank lines, so that its line numbers are the file's."""
        return "\n" * (self.line - 1) + self.text


@dataclass(frozen=True)
class RustFile:
    path: Path
    code: str
    """With blanks in place of its comments."""
    strings: list[RustString]

    @property
    def source(self) -> RustString:
        """The string that launch rules run."""
        found = [string for string in self.strings if string.is_raw and "__global__" in string.text]
        if len(found) > 1:
            found = [string for string in found if string.name == "SOURCE"] or found
        if len(found) != 1:
            raise SetupError(
                f"{self.path} should hold its CUDA source in one raw string with a __global__ function, "
                f"or name that string SOURCE, but it has {len(found)}"
            )
        return found[0]

    def by_name(self) -> dict[str, RustString]:
        """Names that come again are numbered."""
        counts, named = Counter[str](), {}
        for string in self.strings:
            counts[string.name] += 1
            named[string.name + f" {counts[string.name]}" * (counts[string.name] > 1)] = string
        return named

    def without(self, *strings: RustString) -> str:
        """The rest of the file, less comments, indentation and blank lines."""
        code = self.code
        for start, end in sorted((string.span for string in strings), reverse=True):
            code = code[:start] + code[end:]
        return "\n".join(filter(None, (" ".join(line.split()) for line in code.splitlines())))


def read_rust(path: Path) -> RustFile:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise SetupError(f"cannot read {path}: {cause}") from error
    tokens, letters = list(_tokens(path, text)), list(text)
    for token, end in tokens:
        if token["comment"] or token["block"]:
            letters[token.start() : end] = re.sub(r"[^\n]", " ", text[token.start() : end])
    code, strings = "".join(letters), []
    for token, end in tokens:
        if (is_raw := token["raw"] is not None) or token["escaped"] is not None:
            start = token.start()
            named = _NAMED.search(code[max(0, start - _LOOK_BACK) : start])
            contents = token["raw"] if is_raw else _ESCAPE.sub(_unescaped, token["escaped"])
            line = text.count("\n", 0, start) + 1
            strings.append(RustString(named[1] if named else "", contents, line, (start, end), is_raw))
    return RustFile(path, code, strings)


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1] or "")


def _tokens(path: Path, text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Comments and literals, each with its end."""
    end: int | None = 0
    while end is not None and (token := _TOKEN.search(text, end)):
        end = _block_comment_end(text, token.start()) if token["block"] else token.end()
        if end is None or (token["hashes"] is not None and token["raw"] is None):
            line = text.count("\n", 0, token.start()) + 1
            raise SetupError(
                f"{path}:{line}: this {'comment' if token['block'] else 'raw string'} never ends"
            )
        yield token, end


def _block_comment_end(text: str, start: int) -> int | None:
    depth = 0
    for edge in _COMMENT_EDGE.finditer(text, start):
        depth += 1 if edge[0] == "/*" else -1
        if depth == 0:
            return edge.end()
    return None
