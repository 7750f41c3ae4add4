"""Importing users' Python, and finding their line in a traceback."""

import importlib.util
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType, ModuleType

from .errors import SetupError

_PACKAGE = f"{Path(__file__).parents[1]}/"
_LIBRARIES = {"numpy", "scipy", "ml_dtypes", "onnx", "hypothesis", *sys.stdlib_module_names}

NAMED_PLUGINS: list[str] = []
"""The `--plugin` modules that this process, or the one that started it, has loaded."""


def is_authors(module: str, file: str) -> bool:
    """Whether code is a user's, or in one of our operator families, and not what those are built on."""
    if file.startswith(_PACKAGE):
        return ".families." in module
    return module.partition(".")[0] not in _LIBRARIES and not file.startswith("<")


def authors_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """`file:line` of the first frame in such a module. Empty if there is none."""
    for frame, line in frames:
        if is_authors(frame.f_globals.get("__name__", ""), frame.f_code.co_filename):
            return f"{frame.f_code.co_filename}:{line}"
    return ""


def raised_at(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}"
    return authors_line(reversed(list(traceback.walk_tb(error.__traceback__))))


@contextmanager
def importing(what: object) -> Iterator[None]:
    """Leave no `__pycache__` in the user's folders, and make any error one of set-up."""
    earlier, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    except (Exception, SystemExit) as error:
        raise SetupError(
            f"cannot load {raised_at(error) or what}: {type(error).__name__}: {error}"
        ) from error
    finally:
        sys.dont_write_bytecode = earlier


def load_users_module(name: str, path: Path) -> ModuleType:
    """Import a file as `name`."""
    spec = importlib.util.spec_from_file_location(name, path.absolute())
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    with importing(path):
        spec.loader.exec_module(module)
    return module
