"""A program's files as a compiler is given them."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

from ..base import Program
from .headers import include_root, reachable_headers
from .host_code import without_host_code
from .includes import without_host_includes
from .text import decoded, normalised


def whole_files(program: Program) -> dict[str, str]:
    """The program's text and each header that it reaches, by path from its `include_dir`."""
    headers = {name: decoded(raw) for name, raw in reachable_headers(program).items()}
    return headers | {program.label: normalised(program.text)}


def device_files(program: Program) -> dict[str, str]:
    """As `whole_files`, but with any host code blanked out."""
    files = whole_files(program)
    return dict(_device_part(program, tuple(files.items()))) if program.has_host_code else files


@lru_cache(maxsize=32)  # NVRTC asks once for each entry and architecture.
def _device_part(program: Program, files: tuple[tuple[str, str], ...]) -> dict[str, str]:
    root = include_root(program)

    def is_own(beside: str, name: str) -> bool:
        # One in a nearby `include` counts too. It is then reported as missing, not left out in silence.
        nearby = [root / folder / "include" for folder in Path(beside).parents]
        folders = ((root / beside).parent, root, *program.search_path, *nearby)
        return any((folder / name).is_file() for folder in folders)

    kept = {name: without_host_includes(text, partial(is_own, name)) for name, text in files}
    return without_host_code(kept, program)


def numbered(name: str, text: str) -> str:
    """`text`, whose diagnostics name `name` wherever it is written."""
    return f"#line 1 {json.dumps(name, ensure_ascii=False)}\n{text}\n"


def search_flags(program: Program, root: Path = Path()) -> list[str]:
    """`-I` and `-D`, where `root` is the folder that `laid_out` gives."""
    folders = [".", *(os.path.relpath(folder, include_root(program)) for folder in program.search_path)]
    return [
        *(f"-I{root / one}" for one in folders),
        *(f"-D{name}={value}" for name, value in program.defines),
    ]


@contextmanager
def laid_out(program: Program, files: Mapping[str, str]) -> Iterator[Path]:
    """A temporary `include_dir` with `files`, as deep as the real one so that `../` finds the same."""
    with tempfile.TemporaryDirectory(prefix="kernelproof-") as scratch:
        root = Path(scratch, os.path.relpath(include_root(program), "/"))
        root.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            path = Path(os.path.normpath(root / name))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        yield root
