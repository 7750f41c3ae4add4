"""A private copy of a kernels folder, so that the user's own is only ever read, and only once."""

import compileall
import hashlib
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from ..core.errors import SetupError

CUDA_FOLDER = "cuda"
_INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)
_SOURCE_SUFFIXES = (".py", ".cu", ".cuh", ".h", ".cpp")


def content_digest(folders: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in _SOURCE_SUFFIXES and path.is_file():
                total.update(repr((path.relative_to(folder).as_posix(), path.read_bytes())).encode())
    return total.hexdigest()


def cuda_sources(folder: Path) -> dict[str, str]:
    """The text of each `.cu` and `.cuh` file of a kernels folder."""
    root, sources = folder / CUDA_FOLDER, {}
    for path in sorted([*root.rglob("*.cu"), *root.rglob("*.cuh")]):
        try:
            sources[path.relative_to(root).as_posix()] = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise SetupError(f"cannot read {path}: {error}") from error
    return sources


def copy_kernels(folder: Path, destination: Path) -> None:
    shutil.copytree(
        folder, destination, ignore=shutil.ignore_patterns("__pycache__", ".*"), copy_function=shutil.copyfile
    )


class Snapshot:
    def __init__(self, original: Path, folder: Path) -> None:
        if not (original / "__init__.py").is_file() or not cuda_sources(original):
            raise SetupError(
                f"{original} is not a copy of kernelproof's kernels folder: "
                f"it needs __init__.py and {CUDA_FOLDER}/*.cu"
            )
        if folder.resolve().is_relative_to(original.resolve()):
            raise SetupError(f"{original} holds the temporary folder: set TMPDIR to one outside it")
        try:
            copy_kernels(original, folder)
        except OSError as error:
            raise SetupError(f"cannot copy {original}: {error}") from error
        self.folder = folder
        self.sources = cuda_sources(folder)
        self.digest = content_digest([folder])

    def users_of(self, file: str) -> set[str]:
        """The `.cu` files that are `file`, or include it however indirectly."""
        users = [file]
        for used in users:
            users += [
                name
                for name, source in self.sources.items()
                if name not in users and used in _INCLUDE.findall(source)
            ]
        return {name for name in users if name.endswith(".cu")}

    def files_private_to(self, roots: Collection[str]) -> list[str]:
        """These `.cu` files, and the headers that no other includes."""
        return [file for file in self.sources if (users := self.users_of(file)) and users <= set(roots)]


class WorkingCopy:
    """One job's copy, which has at most one wrong file at a time."""

    def __init__(self, snapshot: Snapshot, folder: Path) -> None:
        self.folder, self._sources = folder, snapshot.sources
        self._edited: str | None = None
        copy_kernels(snapshot.folder, folder)
        # Every mutant starts new processes, and they write no bytecode themselves.
        compileall.compile_dir(folder, quiet=2)

    def edit(self, file: str, text: str) -> None:
        if self._edited is not None:
            (self.folder / CUDA_FOLDER / self._edited).write_text(self._sources[self._edited], "utf-8")
        (self.folder / CUDA_FOLDER / file).write_text(text, "utf-8")
        self._edited = file
