"""Puts case folders in place and takes them away, and leaves alone whatever else a user keeps in them."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .case_folder import DATA, NOTES, PARENT
from .out_folder import in_the_way

REPRO = "repro.py"
REPRO_OPENING = "# Written by kernelproof, which replaces this file: copy it to keep your changes."
_FILE = re.compile(rf"model\.onnx|{re.escape(NOTES)}|(?:input|output|low|high|graded)_\d+\.pb")


def own_paths(folder: Path) -> Iterator[Path]:
    """What bears our names, each folder after its content. Raises for a link, or the wrong kind of file."""
    if folder.is_symlink() or folder.is_file():
        raise in_the_way(folder)
    with contextlib.suppress(FileNotFoundError):  # Not there yet, or just dropped by a parallel worker.
        for path in sorted(folder.iterdir()):
            if path.name in (DATA, PARENT):
                yield from own_paths(path)
            elif _FILE.fullmatch(path.name):
                if path.is_symlink() or path.is_dir():
                    raise in_the_way(path)
                yield path
            elif path.name == REPRO and is_our_script(path):
                yield path
        yield folder


def is_our_script(path: Path) -> bool:
    """The name alone does not tell: users write such scripts too, and earlier releases left it to them."""
    if path.is_symlink() or not path.is_file():
        return False
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(len(REPRO_OPENING)) == REPRO_OPENING.encode()
    return False


def require_room(folder: Path) -> None:
    """Files that bear our names are ours only if our notes lie with them."""
    files = [path for path in own_paths(folder) if not path.is_dir() and path.name != REPRO]
    if files and folder / NOTES not in files:
        raise in_the_way(files[0])


def place(staged: Path, folder: Path) -> None:
    """An earlier script goes, since it may be for another target. One that is not ours stays."""
    require_room(folder)
    if is_our_script(folder / REPRO):
        (folder / REPRO).unlink()
    elif os.path.lexists(folder / REPRO):
        (staged / REPRO).unlink(missing_ok=True)
    _merge(staged, folder)


def remove(folder: Path, stage: Path) -> None:
    ours = list(own_paths(folder))
    if {*folder.rglob("*")} <= {*ours}:
        folder.rename(stage / folder.name)  # At once, so that a kill leaves no half of a case.
        return
    for path in ours:
        if not path.is_dir():
            path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()


def _merge(staged: Path, destination: Path) -> None:
    if staged.is_dir() and os.path.lexists(destination):
        for path in sorted(staged.iterdir()):
            _merge(path, destination / path.name)
    else:
        staged.replace(destination)
