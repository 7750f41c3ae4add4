"""Build products, kept by the content that they were built from."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from .errors import DeviceUnavailable


def cache_dir() -> Path:
    if chosen := os.environ.get("KERNELPROOF_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernelproof"


def cache_path(ingredients: Iterable[str], suffix: str) -> Path:
    digest = hashlib.sha256("\0".join(ingredients).encode()).hexdigest()[:32]
    return cache_dir() / "builds" / f"{digest}{suffix}"


def build_once(path: Path, build: Callable[[Path], object]) -> Path:
    """Have `build` write `path` unless it exists. Parallel callers wait, and never see half a file."""
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(f"{path}.lock").acquire()
    except OSError as error:
        raise DeviceUnavailable(
            f"cannot write to the build cache {path.parent} ({error.strerror}): "
            "set KERNELPROOF_CACHE to a writable folder"
        ) from error
    with held:
        if not path.exists():
            partial = path.with_name(f"partial-{path.name}")
            build(partial)
            partial.replace(path)
    return path
