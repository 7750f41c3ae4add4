"""`git:REF`: a target's folder as of a commit. The working tree and the index are only read."""

import io
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import SetupError
from .spec import TargetSpec


def _git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    try:
        command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
        return subprocess.run(command, capture_output=True, check=False)
    except FileNotFoundError:
        raise SetupError("git:REF needs git, which is not on the PATH") from None


def _answer(folder: Path, *arguments: str) -> str:
    return _git(folder, *arguments).stdout.decode().strip()


def _commit(root: Path, ref: str) -> str:
    if _answer(root, "rev-parse", "--is-shallow-repository") == "true":
        raise SetupError(
            f"{root} is a shallow clone, so git:{ref} may be missing or be the change itself: run "
            "'git fetch --unshallow', or give actions/checkout 'fetch-depth: 0'"
        )
    commit = _answer(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise SetupError(
            f"{root} has no commit {ref!r}: run 'git fetch', or name a branch of the remote, "
            "as in git:origin/main"
        )
    return commit


@contextmanager
def checked_out(ref: str, like: TargetSpec) -> Iterator[TargetSpec]:
    if not like.uses_device:
        raise SetupError(
            f"git:{ref} needs a --target with a folder (builtin, kernels:DIR or upstream:DIR), not {like}: "
            "check the old revision out elsewhere, and name it as a target of its own"
        )
    folder = like.folder.resolve()
    if not folder.is_dir():
        raise SetupError(f"{like.folder} is not a folder")
    found = _git(folder, "rev-parse", "--show-toplevel")
    if found.returncode:
        raise SetupError(
            f"git:{ref} needs {folder} to lie in a git repository ({found.stderr.decode().strip()}): "
            "name your checkout with --target"
        )
    root = Path(found.stdout.decode().strip())
    commit, inside = _commit(root, ref), folder.relative_to(root)
    if not _answer(root, "ls-tree", "--name-only", commit, "--", inside.as_posix()):
        raise SetupError(f"the commit {ref!r} has no folder {inside}: name a later one, or another --target")
    # A crate keeps its launch rules at its root, two levels above src/kernels.
    rules = (inside.parent.parent / "kernelproof").as_posix()
    extra = [rules] if like.kind == "upstream" and _answer(root, "ls-tree", commit, "--", rules) else []
    archive = _git(root, "archive", "--format=tar", commit, "--", inside.as_posix(), *extra)
    if archive.returncode:
        raise SetupError(f"git cannot export {inside} at {ref!r}: {archive.stderr.decode().strip()}")
    with tempfile.TemporaryDirectory(prefix="kernelproof-base-") as scratch:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
            tar.extractall(scratch, filter="data")
        yield TargetSpec("kernels" if like.is_ours else like.kind, str(Path(scratch) / inside))
