"""`git:REF`: a target's folder as of a commit. The working tree and the index are only read."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import SetupError
from .git_export import Export, answer, git
from .spec import WITH_SOURCE, TargetSpec


def _commit(root: Path, ref: str) -> str:
    if answer(root, "rev-parse", "--is-shallow-repository") == "true":
        raise SetupError(
            f"{root} is a shallow clone, so git:{ref} may be missing or be the change itself: run "
            "'git fetch --unshallow', or give actions/checkout 'fetch-depth: 0'"
        )
    commit = answer(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise SetupError(
            f"{root} has no commit {ref!r}: run 'git fetch', or name a branch of the remote, "
            "as in git:origin/main"
        )
    return commit


def _repository(folder: Path, ref: str) -> Path:
    found = git(folder, "rev-parse", "--show-toplevel")
    if found.returncode:
        raise SetupError(
            f"git:{ref} needs {folder} to lie in a git repository ({os.fsdecode(found.stderr).strip()}): "
            "name your checkout with --target"
        )
    root = Path(os.fsdecode(found.stdout).removesuffix("\n"))
    # From outside a submodule, REF is the outer repository's: the submodule's own HEAD is the change itself.
    outer = answer(root, "rev-parse", "--show-superproject-working-tree")
    return _repository(Path(outer), ref) if outer and not Path.cwd().is_relative_to(root) else root


@contextmanager
def checked_out(
    ref: str, like: TargetSpec, files_read: Callable[[TargetSpec], Iterable[Path]] = lambda _: ()
) -> Iterator[TargetSpec]:
    """`files_read` says what a target reads, so that none of the change reaches the base."""
    if not like.uses_device:
        raise SetupError(
            f"git:{ref} needs a --target with a folder ({WITH_SOURCE}), not {like}: "
            "check the old revision out elsewhere, and name it as a target of its own"
        )
    folder = like.folder.resolve()
    if not folder.is_dir():
        raise SetupError(f"{like.folder} is not a folder")
    root = _repository(folder, ref)
    commit, inside = _commit(root, ref), folder.relative_to(root)
    with tempfile.TemporaryDirectory(prefix="kernelproof-base-") as scratch:
        export = Export(ref, root, commit, Path(scratch))
        export.add(inside)
        if not (scratch / inside).is_dir() or not any((scratch / inside).iterdir()):
            raise SetupError(
                f"the commit {ref!r} has no folder {inside}: name a later one, or another --target"
            )
        # A crate keeps its launch rules at its root, two levels above src/kernels.
        if like.kind == "upstream" and inside.parts[-2:] == ("src", "kernels"):
            export.add(inside.parents[1] / "kernelproof")
        if like.kind == "cuda":
            export.add_the_rest()
            inside /= like.path.relative_to(like.folder)
            if not (scratch / inside).exists():
                raise SetupError(f"the commit {ref!r} has no file {inside}: name a later one, or its folder")
        base = TargetSpec("kernels" if like.is_ours else like.kind, str(scratch / inside))
        try:
            read = sorted(path for path in files_read(base) if path.is_relative_to(root))
        except SetupError as error:
            raise SetupError(f"git:{ref} does not load: {str(error).replace(f'{scratch}/', '')}") from error
        _require_unchanged(ref, root, Path(scratch).resolve(), read)
        yield base


def _require_unchanged(ref: str, root: Path, scratch: Path, paths: list[Path]) -> None:
    ignored = ignored_paths(root) if paths else set()
    for path in paths:
        own = scratch / path.relative_to(root)
        if path.is_relative_to(scratch) or (not own.exists() and any(map(path.is_relative_to, ignored))):
            continue
        if contents(own) != contents(path):
            raise SetupError(
                f"git:{ref} would read the working tree's {path}, which has changed. Launch rules have to "
                "find that by a path from their own file, and not by an absolute one, the working folder or "
                "PYTHONPATH. Until the base does, check it out elsewhere and name that as cuda:PATH"
            )


def contents(path: Path) -> bytes:
    """Git may have changed the line ends on checkout."""
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""


def ignored_paths(folder: Path) -> set[Path]:
    """What git leaves out of every commit, such as build output."""
    listed = answer(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {
        (folder / name).resolve() for name in listed.split("\0") if name and not (folder / name).is_symlink()
    }
