"""Build products, kept by the content that they were built from."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock

from .errors import DeviceUnavailable

Patience = Callable[[], AbstractContextManager[object]]


def cache_dir() -> Path:
    if chosen := os.environ.get("KERNELPROOF_CACHE"):
        return Path(chosen).absolute()
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kernelproof"
    except RuntimeError as error:
        raise OSError("there is no home folder for the build cache: set KERNELPROOF_CACHE") from error


def cache_path(ingredients: Iterable[object], suffix: str) -> Path:
    digest = hashlib.sha256(ascii(list(ingredients)).encode()).hexdigest()[:32]
    return cache_dir() / "builds" / f"{digest}{suffix}"


def build_once(path: Path, build: Callable[[Path], object], patience: Patience = nullcontext) -> Any:
    """Have `build` write `path` unless it is there and whole, and return the JSON facts that it gave.

    Parallel callers wait, and never see half a file.
    """
    if sealed := _sealed_facts(path):
        return json.loads(sealed)
    path.parent.mkdir(parents=True, exist_ok=True)
    with patience(), FileLock(f"{path}.lock"):
        if sealed := _sealed_facts(path):
            return json.loads(sealed)
        partial = path.with_name(f"partial-{path.name}")
        try:
            facts = json.dumps(build(partial)).encode()
            partial.replace(path)
            partial.write_bytes(_seal(path, facts) + b"\n" + facts)
            partial.replace(f"{path}.facts")
        finally:
            partial.unlink(missing_ok=True)
    return json.loads(facts)


@contextmanager
def needing_disk() -> Iterator[None]:
    """A build that fails for its files says nothing of the source."""
    try:
        yield
    except OSError as error:
        raise DeviceUnavailable(
            f"cannot use the build cache or the temporary folder ({error}): "
            "set KERNELPROOF_CACHE and TMPDIR to writable folders that have room"
        ) from error


def _seal(path: Path, facts: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + facts + path.read_bytes()).hexdigest().encode()


def _sealed_facts(path: Path) -> bytes:
    """Empty if the product or its facts are missing or damaged."""
    try:
        seal, _, facts = Path(f"{path}.facts").read_bytes().partition(b"\n")
        return facts if seal == _seal(path, facts) else b""
    except OSError:
        return b""
