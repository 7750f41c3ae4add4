"""Carries saved failures from one output folder to another."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core import case_files
from ...core.out_folder import staging
from ...core.results import Fault, Section
from ..saved import place_failure
from ..settings import replay_start

Files = dict[str, bytes]
"""Of one saved failure, by their paths within its folder."""


def saved_faults(sections: Iterable[Section]) -> Iterator[Fault]:
    return (fault for section in sections for fault in section.faults if fault.folder)


def file_names(folder: Path) -> list[str]:
    return [str(path.relative_to(folder)) for path in case_files.own_paths(folder) if path.is_file()]


def packed(folder: Path) -> Files:
    return {name: (folder / name).read_bytes() for name in file_names(folder)}


def write_packed(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def unpack(out: Path, fault: Fault, files: Files) -> None:
    with staging(out) as stage:
        write_packed(stage / fault.id, files)
        place_failure(stage / fault.id, out, fault)


def redirect(fault: Fault, old_out: Path, new_out: Path) -> None:
    """Its command names the folder that it will lie in."""
    old, new = (replay_start(out / fault.folder) for out in (old_out, new_out))
    fault.command = fault.command.replace(old, new, 1)
