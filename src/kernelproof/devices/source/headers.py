"""The files that a CUDA source can include, for a build's key. One too many is harmless."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..base import Program

_NAMED = re.compile(r'include(?:_next)?[\s(]*["<]([^">\n]+)[">]')
_COMPUTED = re.compile(r'^[ \t]*#[^\n"<]*\binclude(?:_next)?\b(?!\s*["<])', re.MULTILINE)
_ANY_NAME = re.compile(r'["<]([^"<>\n]+)(?=[">])')


def include_root(program: Program) -> Path:
    """Without a folder of its own, a program can still include by absolute path."""
    return program.include_dir or Path(os.devnull)


def reachable_headers(program: Program, also_searched: Sequence[Path] = ()) -> dict[str, bytes]:
    """By path from `include_root`, so that a copy of the folder elsewhere gives the same.

    Conditions are not evaluated. An `#include` of a macro may mean any file below those folders, or any
    that a string names.
    """
    root = include_root(program)
    found: dict[str, bytes] = {}
    sources, followed, any_computed = [(program.text, (root / program.label).parent)], set(), False

    def add(path: Path) -> None:
        if os.path.isfile(path):  # noqa: PTH113 - a string that is too long for a name must not raise
            name, content = os.path.relpath(path, root), path.read_bytes()
            while found.setdefault(name, content) != content:
                name += "~"  # After a linked folder, `..` leads elsewhere than the name says.
            if (place := (path.parent.resolve(), path.name)) not in followed:
                followed.add(place)
                sources.append((content.decode("utf-8-sig", "replace"), path.parent))

    def follow(pattern: re.Pattern[str]) -> None:
        nonlocal any_computed
        for source, beside in sources:
            joined = re.sub(r"\\\r?\n", "", source)
            any_computed = any_computed or bool(_COMPUTED.search(joined))
            for name in pattern.findall(joined):
                for folder in dict.fromkeys([beside, root, *program.search_path, *also_searched]):
                    add(folder / name)

    follow(_NAMED)
    if any_computed:
        for path in sorted(path for folder in (root, *program.search_path) for path in folder.rglob("*")):
            add(path)
        follow(_ANY_NAME)
    return found
