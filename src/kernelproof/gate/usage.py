"""Which files of a target's folder take part when an operator runs."""

import ast
import contextlib
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

from ..run.workers.worker import Worker
from ..targets.loading import load_kernel_set
from ..targets.spec import TargetSpec
from ..targets.upstream.crate import STEMS, kernels_folder, rules_file

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)
_CALLED = ("create", "unsupported_reason", "Tuning", "programs", "representative_entries")


def users(spec: TargetSpec, ops: list[str]) -> dict[Path, list[str]]:
    """By resolved path, those of `ops` that use the file."""
    if spec.kind == "upstream":
        folder = kernels_folder(spec.folder)
        files = {op: {folder / f"{STEMS[op]}.rs", rules_file(folder, STEMS[op])} for op in ops if op in STEMS}
    else:
        # The folder is users' code, which may crash or start CUDA.
        with contextlib.closing(Worker(_Package, spec)) as worker:
            files = worker.call("files", ops)
    found: dict[Path, list[str]] = {}
    for op, paths in files.items():
        for path in filter(None, paths):
            found.setdefault(path.resolve(), []).append(op)
    return found


def with_headers(source: Path) -> set[Path]:
    def included(path: Path) -> Iterator[Path]:
        for name in _INCLUDE.findall(path.read_text(encoding="utf-8-sig", errors="replace")):
            yield from (path.parent / name, source.parent / name)

    return _reached([source], included)


class _Package:
    def __init__(self, spec: TargetSpec) -> None:
        self._kernels = load_kernel_set(spec, "host")

    def files(self, ops: list[str]) -> dict[str, set[Path]]:
        package = self._kernels.package
        table = getattr(getattr(package, "launchers", None), "LAUNCHERS", {})
        launchers = {op: _file_of(launcher) for op, launcher in table.items()}
        # What every call goes through imports all the launchers, and runs one.
        shared = _reached(
            [_file_of(getattr(package, name)) for name in _CALLED], _imported, launchers.values()
        )
        shared.add(Path(str(package.__file__)))
        found = {}
        for op in filter(self._kernels.has, ops):
            sources = [p.include_dir / p.label for p in self._kernels.programs(op) if p.include_dir]
            found[op] = shared.union(_reached([launchers.get(op)], _imported), *map(with_headers, sources))
        return found


def _file_of(thing: object) -> Path | None:
    name = getattr(sys.modules.get(getattr(thing, "__module__", "")), "__file__", None)
    return Path(name).resolve() if name else None


def _imported(path: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for stem in (module, *(module / alias.name for alias in node.names)):
                yield stem.with_suffix(".py")
                # `from . import sibling` runs nothing more of the package that is being imported.
                if node.module or stem != module:
                    yield stem / "__init__.py"


def _reached(
    starts: Iterable[Path | None], leads_to: Callable[[Path], Iterable[Path]], barred: Collection[object] = ()
) -> set[Path]:
    found, due = set(), [path for path in starts if path]
    while due:
        path = due.pop().resolve()
        if path.is_file() and path not in found and path not in barred:
            found.add(path)
            due += leads_to(path)
    return found
