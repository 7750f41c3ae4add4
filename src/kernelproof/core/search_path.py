"""Where users' modules are found: on the `sys.path` of the process that began the run.

pytest and conftests add to that path. Workers keep it aside until they import a user's module, so that a
file in those folders cannot stand in for a library that kernelproof imports.
"""

import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

_inherited: list[str] = []


def search_path() -> list[str]:
    return list(_inherited) or _absolute(sys.path)


def inherit(folders: Sequence[str]) -> None:
    """In a new process, forked or spawned, before its imports."""
    _inherited[:] = folders
    library = str(Path(os.__file__).parent)
    given = _absolute(_python_path())
    if library in sys.path:
        # A fork still has what was inserted ahead of the standard library.
        ahead = [entry for entry in sys.path[: sys.path.index(library)] if entry not in given]
        sys.path[:] = [entry for entry in sys.path if entry not in ahead] + ahead


def prefer_users_folders() -> None:
    sys.path[:] = dict.fromkeys([str(Path.cwd()), *search_path(), *sys.path])


def python_path_for(modules: Sequence[str]) -> str:
    """A PYTHONPATH under which a new command finds these modules. Empty if it would find them anyway."""
    here = str(Path.cwd())
    folders = [here, *search_path()]
    homes = {_home(module, folders) for module in modules} - {None, here}
    if not homes:
        return ""
    usual = {here, str(Path(sys.executable).parent), str(Path(__file__).parents[2]), *_path_at_start()}
    # All that were added, since the module may import from the others.
    added = [folder for folder in dict.fromkeys(folders) if folder not in usual]
    if homes.isdisjoint(added):
        return ""
    return os.pathsep.join([*(folder.removeprefix(f"{here}/") for folder in added), *_python_path()])


def _home(module: str, folders: Sequence[str]) -> str | None:
    """A folder without `__init__.py` is the module only if nothing later is."""
    found = [(f, spec) for f in folders if (spec := PathFinder.find_spec(module.partition(".")[0], [f]))]
    return min(found, key=lambda pair: pair[1].origin is None)[0] if found else None


@cache
def _path_at_start() -> list[str]:
    """Only a new interpreter can tell what its own start-up adds from what was added later."""
    code = "import os, sys; sys.stdout.buffer.write(os.fsencode('\\0'.join(['', *sys.path])))"
    printed = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True).stdout
    return os.fsdecode(printed).split("\0")[1:]


def _python_path() -> list[str]:
    return list(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))


def _absolute(entries: Iterable[object]) -> list[str]:
    """Imports ignore an entry that is not a string."""
    return [os.path.normpath(Path.cwd() / entry) for entry in entries if isinstance(entry, str)]
