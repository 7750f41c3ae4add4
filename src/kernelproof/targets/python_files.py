"""The Python behind each operator of a target, and what that reads. Paths are resolved."""

import ast
import contextlib
import os
import site
import sys
from collections.abc import Collection, Iterable, Iterator
from inspect import getmodule, ismodule
from pathlib import Path
from types import ModuleType
from typing import Any

from .cuda_files import FileKernels

_CALLED = ("create", "unsupported_reason", "Tuning", "programs", "representative_entries")
_PACKAGE = Path(__file__).parents[1]
_NO_DATA = (".py", ".pyc", ".so")
"""Python counts when it is run, and not when a folder is searched for rules."""


@contextlib.contextmanager
def watching_files() -> Iterator[set[Path]]:
    """Users' modules that run inside the block, and the other files that it opens. For a worker only."""
    names: list[Any] = []
    is_on = True

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if is_on and event == "exec":
            names.append(getattr(arguments[0], "co_filename", ""))
        elif is_on and event == "open" and isinstance(arguments[0], str | bytes | os.PathLike):
            names.extend(name for name in [os.fsdecode(arguments[0])] if not name.endswith(_NO_DATA))

    sys.addaudithook(hook)
    found: set[Path] = set()
    try:
        yield found
    finally:
        is_on = False
    found |= _users(names)


def rules_files_of(kernels: FileKernels, read: set[Path]) -> dict[str, set[Path]]:
    """What was `read` while loading, and is no operator's in particular, belongs to all."""
    own = {}
    for op, claims in kernels.claims.items():
        helpers = [module for claim in claims for module in claim.file.helpers.values()]
        own[op] = _users([*(claim.file.path for claim in claims), *map(_file_of, helpers)])
    sources = {
        source.path.resolve()
        for of_op in kernels.claims.values()
        for claim in of_op
        for source in claim.rule.sources
    }
    shared = read.difference(sources, *own.values())
    return {op: files | shared for op, files in own.items()}


def plugin_files() -> set[Path]:
    """The plugins and what they import, in a process that has loaded no other code of users."""
    return _users(vars(module).get("__file__") for module in list(sys.modules.values()) if ismodule(module))


def package_files(package: ModuleType, ops: list[str]) -> dict[str, set[Path]]:
    """Of a folder like our `kernels/`."""
    table = getattr(getattr(package, "launchers", None), "LAUNCHERS", {})
    launchers = {op: _file_of(getmodule(launcher)) for op, launcher in table.items()}
    # What every call goes through imports all the launchers, and runs one.
    shared = _imported_by(
        [_file_of(getmodule(getattr(package, name))) for name in _CALLED], launchers.values()
    )
    shared.add(Path(str(package.__file__)).resolve())
    return {op: shared | _imported_by([launchers.get(op)]) for op in ops}


def _users(names: Iterable[str | Path | None]) -> set[Path]:
    """Those that are files, and belong neither to Python, a library nor kernelproof."""
    libraries: list[str | Path] = [
        Path(os.__file__).parent,
        *site.getsitepackages(),
        site.getusersitepackages(),
    ]
    homes = [Path(home).resolve() for home in (*libraries, _PACKAGE, *_PACKAGE.iterdir(), "/proc", "/sys")]
    paths = {Path(name).resolve() for name in names if name and os.path.isfile(name)}  # noqa: PTH113
    return {path for path in paths if not any(map(path.is_relative_to, homes))}


def _file_of(module: ModuleType | None) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name).resolve() if name else None


def _imported_by(starts: Iterable[Path | None], barred: Collection[object] = ()) -> set[Path]:
    found, due = set(), [path for path in starts if path]
    while due:
        path = due.pop().resolve()
        if path.is_file() and path not in found and path not in barred:
            found.add(path)
            due += _relative_imports(path)
    return found


def _relative_imports(path: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for stem in (module, *(module / alias.name for alias in node.names)):
                yield stem.with_suffix(".py")
                # `from . import sibling` runs nothing more of the package that is being imported.
                if node.module or stem != module:
                    yield stem / "__init__.py"
