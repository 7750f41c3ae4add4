"""Finds the rules files of a folder, and imports them."""

import fnmatch
import itertools
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from ...core.errors import SetupError
from ...core.user_code import load_users_module
from ...rules.declaring import DeclaredRule, collecting

_IMPORTS_RULES = re.compile(
    r"^[ \t]*(?:(?:from|import)[ \t]+kernelproof\.rules\b|from[ \t]+kernelproof[ \t]+import\b.*\brules\b)",
    re.MULTILINE,
)
_OTHER_FILES = ("test_*", "*_test.py", "conftest.py", "setup.py", ".*")
_OTHER_FOLDERS = (".*", "__pycache__", "build", "dist", "node_modules", "site-packages")
_serial = itertools.count()


def rules_files(path: Path) -> list[Path]:
    """A folder's are those that import `kernelproof.rules`. They are found without running any."""
    if path.is_dir():
        return list(_found_below(path))
    if not path.exists():
        raise SetupError(f"{path} does not exist: 'kernelproof init DIR' writes a folder to start from")
    if path.suffix != ".py":
        raise SetupError(
            f"{path} is no rules file: cuda: takes a Python file that says how to launch the kernels, or a "
            "folder with one. 'kernelproof init DIR' writes an example"
        )
    return [path]


def _found_below(root: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not _is_other_folder(Path(parent, name)))
        for file in (Path(parent, name) for name in sorted(files) if not _matches(name, _OTHER_FILES)):
            if file.suffix == ".py" and file.is_file():
                text = file.read_text("utf-8-sig", "replace")
                yield from [file] * bool(_IMPORTS_RULES.search(text))


def _is_other_folder(folder: Path) -> bool:
    is_environment = any((folder / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
    return is_environment or _matches(folder.name, _OTHER_FOLDERS)


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


class RulesFile:
    """Its helper modules are its own: another file or revision may have others of the same names."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        self._folders = [str(path.parent), str(root)]
        self.helpers: dict[str, ModuleType] = {}
        # As a module of a package, it can use relative imports too.
        package = ModuleType(f"kernelproof_rules_{next(_serial)}")
        package.__path__ = [str(root)]
        sys.modules[package.__name__] = package
        name = ".".join([package.__name__, *path.relative_to(root).with_suffix("").parts])
        with self.running(), collecting() as declared:
            load_users_module(name, path)
        self.rules: list[DeclaredRule] = declared

    @contextmanager
    def running(self) -> Iterator[None]:
        """Goes round all of its code, since a function may import too."""
        path, before, bytecode = list(sys.path), set(sys.modules), sys.dont_write_bytecode
        sys.path[:0], sys.dont_write_bytecode = self._folders, True
        sys.modules.update({name: module for name, module in self.helpers.items() if name not in before})
        try:
            yield
        finally:
            self._folders = [folder for folder in sys.path if folder not in path or folder in self._folders]
            added = sys.modules.keys() - before
            own = [name for name in added if self._is_helper(name)]
            self.helpers |= {name: sys.modules.pop(name) for name in own}
            sys.path[:], sys.dont_write_bytecode = path, bytecode

    def _is_helper(self, name: str) -> bool:
        """Whether it was found in one of its folders, and not in a library that is installed below one."""
        top = name.partition(".")[0]
        if name in self.helpers or top.startswith("kernelproof_rules_"):
            return True
        found = getattr(sys.modules.get(top), "__dict__", {})
        places = found.get("__path__") or [found.get("__file__") or ""]
        homes = {Path(place).parent.resolve() for place in places if place}
        return top != "kernelproof" and any(Path(folder).resolve() in homes for folder in self._folders)
