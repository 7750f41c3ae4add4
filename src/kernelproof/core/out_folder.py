"""An output folder belongs to one run at a time, and only what kernelproof wrote there is replaced.

This module imports nothing heavy, so that an earlier verdict is gone before the slow imports begin.
"""

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import SetupError, as_setup_error

SHARD_FILE = "kernelproof-shard.json"
RESULTS = ("results.json", "gate.json", "index.html", "junit.xml", "summary.md", SHARD_FILE)
REPORTS_OF = {
    "check": RESULTS,
    "gate": RESULTS,
    "merge": RESULTS,
    "bench": ("bench.json", "bench.html"),
    "mutate": ("mutation.json", "summary.md"),
    "export": (),
}
"""What each command removes as it starts."""

_JSON = r'\{\s*"format_version": \d+,\s*'
_VERDICT = rf'{_JSON}"verdict": "\w+",\s*'
# Files are known by how they begin, since the first release kept no list of what it wrote.
_OPENINGS = {
    "results.json": rf'{_VERDICT}"counts": ',
    "gate.json": rf'{_VERDICT}"base": ',
    SHARD_FILE: rf'{_JSON}"results_digest": ',
    "index.html": r"(?s)\s*<!doctype html>.*<title>[^<]* · kernelproof(?: gate)?</title>",
    "junit.xml": r'<\?xml [^>]*>\s*<testsuites name="kernelproof" ',
    "summary.md": r"## \W+ kernelproof(?: gate)?: |# Mutation score\s+## (?:Survivors|Totals)\s",
    "bench.json": rf'{_JSON}"target": ".*",\s*"device": ',
    "bench.html": r"(?s)<!doctype html>.*<title>kernelproof bench: ",
    "mutation.json": rf'{_VERDICT}"run": ',
    "journal.jsonl": r'\Z|\n\["',
}
_OPENING_BYTES = 4096
_STAGING = ".kernelproof-partial-"


def in_the_way(path: Path) -> SetupError:
    what = "is a symbolic link" if path.is_symlink() else "was not written by kernelproof"
    return SetupError(f"{path} {what}, and stays as it is: move it, or choose another output folder")


def require_ours(out: Path, names: Collection[str]) -> None:
    """Each of the files is absent, or may be replaced."""
    for path in (out / name for name in names):
        if os.path.lexists(path) and not _is_ours(path):
            raise in_the_way(path)


def require_no_shard(out: Path, inputs: Collection[Path]) -> None:
    """For `merge`, before it claims `out` and so removes the results there."""
    if any(out.exists() and path.exists() and out.samefile(path) for path in inputs):
        raise SetupError(f"--out {out} is one of the folders to merge: choose another output folder")
    if _is_ours(out / SHARD_FILE):
        raise SetupError(f"--out {out} holds a shard, which would be lost: choose another output folder")


def prepare_folder(out: Path) -> None:
    """Find out before a run, and not after it, that its results could not be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"cannot make the output folder {out}: {error.strerror}") from error
    if not os.access(out, os.W_OK):
        raise SetupError(f"cannot write to the output folder {out}, so any results there are older ones")


@contextmanager
def claimed(out: Path, reports: Collection[str]) -> Iterator[None]:
    """Keep other runs out of the folder, and remove the earlier `reports`."""
    made = [folder for folder in (out, *out.parents) if not os.path.lexists(folder)]
    prepare_folder(out)
    with _opened(out) as folder:
        _lock(out, folder)
        for name in reports:
            if _is_ours(out / name):
                (out / name).unlink()
        for left_by_a_kill in out.glob(f"{_STAGING}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        # Only now, so that even a refusal leaves no earlier verdict.
        require_ours(out, reports)
        try:
            yield
        except SetupError:
            with suppress(OSError):  # It is not empty.
                for unused in made:
                    unused.rmdir()
            raise


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A folder to write in, from which whole files are then renamed into `out`."""
    try:
        with tempfile.TemporaryDirectory(prefix=_STAGING, dir=out) as stage:
            yield Path(stage)
    except OSError as error:
        cause = as_setup_error(OSError(error.errno, error.strerror))
        raise SetupError(f"cannot write to the output folder {out}: {cause}") from error


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(_OPENINGS[path.name], file.read(_OPENING_BYTES).decode(errors="replace")))


@contextmanager
def _opened(out: Path) -> Iterator[int]:
    """The lock is on the folder itself, so it needs no file and ends with the process, however that ends."""
    folder = os.open(out, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield folder
    finally:
        fcntl.flock(folder, fcntl.LOCK_UN)  # Closing would leave it to any child that was forked meanwhile.
        os.close(folder)


def _lock(out: Path, folder: int) -> None:
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise SetupError(
            f"another run is writing to {out}: wait for it to end, or choose another output folder"
        ) from None
