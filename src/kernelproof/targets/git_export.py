"""Writes out a commit's files as they are stored. `git archive` would drop some and rewrite others."""

import contextlib
import io
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import SetupError

_LINK, _SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"
_SOURCES = (".rs", ".py", ".cu", ".cuh", ".h", ".hpp")
_LARGEST_SOURCE = 8 << 20


def git(folder: Path, *arguments: str, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
        return subprocess.run(command, input=feed, capture_output=True, check=False)
    except FileNotFoundError:
        raise SetupError("git:REF needs git, which is not on the PATH") from None


def answer(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(folder, *arguments).stdout).removesuffix("\n")


@dataclass(frozen=True)
class _Entry:
    repository: Path
    mode: str
    id: str
    nbytes: int


class Export:
    def __init__(self, ref: str, root: Path, commit: str, scratch: Path) -> None:
        self._ref, self._root, self._scratch = ref, root, scratch
        self._unwritten = self._tree(Path(), commit)

    def add(self, path: Path) -> None:
        """Write what the commit has at or below `path`, and whatever its links lead to."""
        # A submodule or a link may also lie on the way to it.
        while due := [name for name in self._unwritten if name.is_relative_to(path) or name in path.parents]:
            self._take(path, due)

    def add_the_rest(self) -> None:
        """All else that could be source. What cannot be given is left out, since it may never be missed."""
        while due := {name: one for name, one in self._unwritten.items() if one.nbytes <= _LARGEST_SOURCE}:
            files = {name: entry for name, entry in due.items() if entry.mode not in (_LINK, _SUBMODULE)}
            self._take(Path(), list(files))
            for name in due.keys() - files.keys():
                with contextlib.suppress(SetupError):
                    self._take(name, [name] if name in self._unwritten else [])

    def _take(self, path: Path, due: list[Path]) -> None:
        entries = {name: self._unwritten.pop(name) for name in due}
        for name, entry in entries.items():
            if entry.mode == _SUBMODULE:
                self._unwritten |= self._submodule(name, entry.id)
        try:
            self._write({name: entry for name, entry in entries.items() if entry.mode != _SUBMODULE})
        except OSError as error:
            raise self._cannot(path, f"{error.strerror}: set TMPDIR to a folder with room") from error

    def _tree(self, place: Path, commit: str) -> dict[Path, _Entry]:
        listed = git(self._root / place, "ls-tree", "-r", "-z", "--long", commit)
        if listed.returncode:
            raise self._cannot(place, f"{os.fsdecode(listed.stderr).strip()}: run 'git fetch' there")
        entries = {}
        for line in filter(None, os.fsdecode(listed.stdout).split("\0")):
            facts, _, name = line.partition("\t")
            if ".." in Path(name).parts or Path(name).is_absolute():
                raise self._cannot(place / name, "it lies outside the repository")
            mode, _, object_id, size = facts.split()
            entries[place / name] = _Entry(
                self._root / place, mode, object_id, int(size) if size.isdigit() else 0
            )
        return entries

    def _submodule(self, name: Path, commit: str) -> dict[Path, _Entry]:
        folder = self._root / name
        if (folder / ".git").exists():
            return self._tree(name, commit)
        # One that was never fetched is the same on both sides, unless the change moves it.
        if (
            folder.is_dir()
            and not any(folder.iterdir())
            and commit in answer(folder.parent, "ls-files", "-s", name.name)
        ):
            return {}
        raise self._cannot(
            name,
            "it is a submodule that is not checked out: run 'git submodule update --init', or check the "
            "old revision out elsewhere and name it as --base",
        )

    def _write(self, entries: dict[Path, _Entry]) -> None:
        links = {}
        for repository in {entry.repository for entry in entries.values()}:
            own = {name: entry for name, entry in entries.items() if entry.repository == repository}
            ids = "".join(f"{entry.id}\n" for entry in own.values()).encode()
            stream = io.BytesIO(git(repository, "cat-file", "--batch", feed=ids).stdout)
            for name, entry in own.items():
                header = stream.readline().split()
                if len(header) != 3:
                    raise self._cannot(name, "the clone lacks its contents: run 'git fetch'")
                contents, path = stream.read(int(header[2]) + 1)[:-1], self._scratch / name
                path.parent.mkdir(parents=True, exist_ok=True)
                if entry.mode == _LINK:
                    links[name] = os.fsdecode(contents)
                else:
                    path.write_bytes(contents)
                    path.chmod(0o755 if entry.mode == _EXECUTABLE else 0o644)
        for name, text in links.items():
            self._link(name, text)

    def _link(self, name: Path, text: str) -> None:
        """Into the working tree, a link would make the base read the change's own file."""
        goal = Path(os.path.normpath(self._root / name.parent / text))
        # The way to the repository may itself lead through a link.
        homes = [folder for folder in (goal, *goal.parents) if Path(os.path.realpath(folder)) == self._root]
        if homes:
            inside = goal.relative_to(homes[-1])
            (self._scratch / name).symlink_to(self._scratch / inside)
            self.add(inside)
            if (self._scratch / inside).exists() or not goal.exists():
                return
        if goal.is_dir() or name.suffix in _SOURCES:
            raise self._cannot(
                name,
                f"it is a link to {text}, which the commit does not hold: commit that, or check the old "
                "revision out elsewhere and name it as --base",
            )
        if not homes:
            (self._scratch / name).symlink_to(goal)

    def _cannot(self, name: Path, why: str) -> SetupError:
        return SetupError(f"git:{self._ref} cannot give {name}: {why}")
