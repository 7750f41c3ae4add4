"""A target's device code as it was when the run began. The user's own files are only ever read."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import SetupError
from ..core.user_code import NAMED_PLUGINS
from ..devices import Program
from ..devices.source import device_files
from ..devices.source.reached_code import ReachedCode
from ..run.used_files import usage_of
from ..targets.python_files import plugin_files
from ..targets.spec import TargetSpec
from .mutants import Mutant, digest, mutants_of

_SOURCE_SUFFIXES = (".py", ".cu", ".cuh", ".h", ".cpp")


def content_digest(places: Iterable[Path]) -> str:
    """Of files, and of the source files in folders."""
    total = hashlib.sha256()
    for place in places:
        below = (path for path in place.rglob("*") if path.suffix in _SOURCE_SUFFIXES)
        for path in filter(Path.is_file, [place, *sorted(below)]):
            total.update(repr((path.relative_to(place).as_posix(), path.read_bytes())).encode())
    return total.hexdigest()


@dataclass(frozen=True)
class Unit:
    """What the host builds at one go."""

    op: str
    file: str
    entries: tuple[str, ...]
    files: frozenset[str]
    """Its own, and its headers."""


class Snapshot:
    def __init__(self, target: TargetSpec, ops: list[str]) -> None:
        """`ops` are all that the target has."""
        usage = usage_of(target, ops)
        programs = [(op, program) for op, own in usage.items() for program in own.programs]
        files = [device_files(program) for _, program in programs]
        self.target = target
        self.taken = {op: own.taken for op, own in usage.items() if own.taken}
        """The versions and dtypes that launch rules name."""
        self.claims = {op: own.claims for op, own in usage.items()}
        self.units = [
            Unit(op, program.label, program.entries, frozenset(own))
            for (op, program), own in zip(programs, files, strict=True)
        ]
        self.sources = _merged(files)
        """By path from the programs' folder, with host code blanked out."""
        self._reached = _merged(ReachedCode(program, program.entries).files for _, program in programs)
        self._reached_by = _reached_lines(program for _, program in programs)
        plugins = plugin_files() if NAMED_PLUGINS else set()
        self._python = sorted(plugins.union(*(own.launching for own in usage.values())))
        self._python_digest = content_digest(self._python)
        self.digest = digest(self.sources, self._python_digest)

    def mutants(self) -> list[Mutant]:
        """Of the code that some entry point leads to."""
        lines = {file: text.split("\n") for file, text in self._reached.items()}
        return [one for one in mutants_of(self.sources) if lines[one.file][one.line - 1].strip()]

    def leads_to(self, entry: str, mutant: Mutant) -> bool:
        """Whether the entry point may run the edited code."""
        return (mutant.file, mutant.line) in self._reached_by[entry]

    def units_with(self, file: str) -> list[Unit]:
        return [unit for unit in self.units if file in unit.files]

    def files_private_to(self, roots: Collection[str]) -> list[str]:
        """These `.cu` files, and the headers that no other includes."""
        return [file for file in self.sources if all(unit.file in roots for unit in self.units_with(file))]

    def require_unchanged(self) -> None:
        """Each mutant's process imports the Python anew."""
        if content_digest(self._python) != self._python_digest:
            raise SetupError(f"the Python of {self.target} changed during the run: start it again")


def _reached_lines(programs: Iterable[Program]) -> dict[str, set[tuple[str, int]]]:
    """By entry point. The instantiations of a template are taken together, and so are entries of one name."""
    by_kernel: dict[str, set[tuple[str, int]]] = {}
    entries: dict[tuple[object, ...], tuple[Program, list[str]]] = {}
    for program in programs:
        for entry in program.entries:
            key = entry.partition("<")[0], program.label, program.defines, program.search_path
            entries.setdefault(key, (program, []))[1].append(entry)
    found: dict[str, set[tuple[str, int]]] = {}
    for program, own in entries.values():
        lines = by_kernel.setdefault(own[0].partition("<")[0], set())
        for file, text in ReachedCode(program, own).files.items():
            lines.update((file, number) for number, line in enumerate(text.split("\n"), 1) if line.strip())
        found |= dict.fromkeys(own, lines)
    return found


def _merged(each: Iterable[dict[str, str]]) -> dict[str, str]:
    """Programs may blank out different parts of one header. Every character keeps its place."""
    merged: dict[str, str] = {}
    for files in each:
        for name, text in files.items():
            if (known := merged.setdefault(name, text)) != text:
                merged[name] = "".join(b if a == " " else a for a, b in zip(known, text, strict=True))
    return dict(sorted(merged.items()))
