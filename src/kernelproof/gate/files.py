"""Which files differ between the folders of the base and the target."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..targets.git import contents
from ..targets.spec import TargetSpec
from ..targets.upstream.crate import kernels_folder, rules_folders

_NO_SOURCE = (".git", "__pycache__")


@dataclass(frozen=True)
class FilePair:
    name: str
    """Relative to the target's folder."""
    before: Path | None
    after: Path | None

    @property
    def differs(self) -> bool:
        return not (self.before and self.after) or contents(self.before) != contents(self.after)


def file_pairs(
    base: TargetSpec, target: TargetSpec, left_out: Collection[Path], *used: Collection[Path]
) -> list[FilePair]:
    """Every file in either side's folder, and those elsewhere that the base or the target has `used`.

    Those and `left_out`, which lie in the target's folder, are resolved paths.
    """
    folders = [base.folder.resolve(), target.folder.resolve()]
    if target.kind == "upstream":
        inner = [kernels_folder(folder) for folder in folders]
        # One may be named by the crate's root, and the other by its src/kernels.
        if inner[0].relative_to(folders[0]) != inner[1].relative_to(folders[1]):
            folders = inner
    before, after = (
        {
            os.path.relpath(path, folder): path
            for top in _tops(target, folder)
            for path in _walk(top, left_out)
        }
        for folder in folders
    )
    names = [
        name for name in sorted(before | after) if Path(os.path.realpath(folders[1] / name)) not in left_out
    ]
    pairs = {name: FilePair(name, before.get(name), after.get(name)) for name in names}
    listed = {path.resolve() for path in (*before.values(), *after.values())}
    for own, other, folder in zip(used, used[::-1], folders, strict=True):
        for path in (path for path in own if path not in other):
            name = os.path.relpath(path, folder)
            sides = [(top / name).resolve() for top in folders]
            if sides[0] == sides[1]:  # One file, which only one of the two reads.
                pairs[name] = FilePair(name, *(path if path in one else None for one in used))
            elif path not in listed and path.exists():
                pairs[name] = FilePair(name, *(side if side.is_file() else None for side in sides))
    return [pairs[name] for name in sorted(pairs)]


def _tops(target: TargetSpec, folder: Path) -> list[Path]:
    rules = rules_folders(kernels_folder(folder)) if target.kind == "upstream" else []
    return [folder, *(one for one in rules if one.is_dir() and not one.is_relative_to(folder))]


def _walk(folder: Path, left_out: Collection[Path], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = folder.resolve()
    # Cargo and Python's tools mark their caches.
    if real in left_out or real in above or (folder / "CACHEDIR.TAG").exists():
        return
    for path in folder.iterdir():
        if path.name not in _NO_SOURCE:
            yield from _walk(path, left_out, (*above, real)) if path.is_dir() else [path]
