"""The changes within users' CUDA files that no compared case has run: host code, and kernels not launched."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..core.text import some_of
from ..devices import Program
from ..devices.source.declarations import Declaration
from ..devices.source.files import device_files, whole_files
from ..devices.source.macros import Macros
from ..devices.source.reached_code import ReachedCode, declarations_in
from ..devices.source.text import DIRECTIVE, code_of, without_comments
from ..run.used_files import paths_of

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+|[^\s\\]')
_MOST_NAMED = 4
_State = Literal["run", "not run", "host"]


@dataclass(frozen=True)
class _Piece:
    """A declaration, a member of a class that only the host has, or a macro."""

    path: Path
    name: str
    tokens: tuple[str, ...]
    """So that comments and layout are no change."""
    state: _State


def unrun_changes(
    base: Iterable[Program], target: Iterable[Program], launched: Collection[str]
) -> dict[Path, str]:
    """By the file of either side. What has only moved, to another file too, is unchanged."""
    before, after = ([piece for one in side for piece in _pieces(one, launched)] for side in (base, target))
    old, names = {piece.tokens for piece in before}, {piece.name for piece in after}
    run = {(piece.path, piece.tokens) for piece in after if piece.state == "run"}
    changed = [piece for piece in after if piece.tokens not in old and (piece.path, piece.tokens) not in run]
    changed += [piece for piece in before if piece.state == "host" and piece.name not in names]
    by_file: defaultdict[Path, list[_Piece]] = defaultdict(list)
    for piece in changed:
        by_file[piece.path].append(piece)
    return {path: _text(pieces) for path, pieces in by_file.items()}


def _text(pieces: list[_Piece]) -> str:
    for_device = {piece.name for piece in pieces if piece.state != "host"}
    for_host = {piece.name for piece in pieces} - for_device
    kinds = {
        "host code changed, and it does not run": for_host,
        "code changed that no launched kernel reaches": for_device,
    }
    return "; ".join(f"{what} ({some_of(sorted(own), _MOST_NAMED)})" for what, own in kinds.items() if own)


def _pieces(program: Program, launched: Collection[str]) -> Iterator[_Piece]:
    whole, kept, paths = whole_files(program), device_files(program), paths_of(program)
    reached = ReachedCode(program, [entry for entry in program.entries if entry in launched])
    codes = {file: code_of(text) for file, text in whole.items()}
    bare = {file: without_comments(text) for file, text in whole.items()}
    for_device = {file: without_comments(text) for file, text in kept.items()}

    def piece(one: Declaration, file: str) -> _Piece:
        start = one.span[0]
        is_host, is_unreached = kept[file][start].isspace(), reached.files[file][start].isspace()
        state: _State = "host" if is_host else "not run" if is_unreached else "run"
        text = (bare if is_host else for_device)[file][slice(*one.span)]
        return _Piece(
            paths[file], min(one.names, default=one.tokens[0].text), (*_TOKEN.findall(text),), state
        )

    for one, file in declarations_in(codes, Macros(codes, program.defines)):
        if one.kind != "needless":
            yield (found := piece(one, file))
            if found.state != "host":
                yield from (own for member in _members(one) if (own := piece(member, file)).state == "host")
    for file, code in codes.items():
        for line in DIRECTIVE.finditer(code):
            if line["word"] == "define" and (tokens := _TOKEN.findall(bare[file][slice(*line.span("rest"))])):
                yield _Piece(
                    paths[file], tokens[0], (*tokens,), "run" if tokens[0] in reached.words else "not run"
                )


def _members(one: Declaration) -> Iterator[Declaration]:
    for member in one.members:
        yield member
        yield from _members(member)
