"""What has to be the same in every part of a run. Files count by their content, wherever they lie."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from ...core.search_path import search_path
from ...judge.known import known_text
from ..runner import Runner

_PACKAGE = Path(__file__).parents[2]
_SOURCE = (".py", ".cu", ".cuh", ".h", ".hpp", ".inc", ".inl", ".cpp", ".rs", ".toml")
_BUILT = ("target", "build", "__pycache__")


def identity_of(runner: Runner) -> dict[str, str]:
    """By the words in which a difference is named."""
    settings, info, target = runner.settings, runner.info, runner.settings.target
    has_folder = target.uses_device and bool(target.argument)
    module = [target.argument.partition(":")[0]] * (target.kind in ("python", "backend"))
    # Under --write-known, the file changes as the run goes on.
    known = known_text(settings.known) if settings.known and not settings.write_known else None
    # Launch rules may name files outside their folder.
    used = sorted({path for usage in runner.scope.usage.values() for path in usage.files})
    found = {
        "--target": f"{target.kind}:{'DIR' / target.path.relative_to(target.folder)}"
        if has_folder
        else target,
        "the target's source": _digest(
            [*used, *(_sources(target.folder) if has_folder else _module_files(module))]
        ),
        "the device": "host" if runner.on_stand_in else info.device,
        "--op": ", ".join(sorted(set(settings.ops))),
        "--check": ", ".join(sorted(set(settings.checks))),
        "--plugin": ", ".join(settings.plugins),
        "the plugins' source": _digest(_module_files(settings.plugins)),
        "the models": ", ".join(f"{path.name} ({_digest([path])})" for path in settings.models),
        "--profile": settings.profile,
        "--seed": settings.seed,
        "the content of --known": "" if known is None else _short(repr(known.splitlines()).encode()),
        "--strict": "on" * settings.strict,
        "--sanitize": "on" * settings.sanitize,
        "--constants": "on" * settings.constants,
        "--min-passed": f"{settings.min_passed:g}",
        "--timeout": f"{settings.timeout:g}",
        "having a GPU, which adds cases to deep": "yes" * (runner.profile.deep and runner.on_gpu),
    }
    return {name: str(value) for name, value in found.items()} | {"kernelproof's source": own_source()}


def own_source() -> str:
    """Checkouts of different commits have the same version."""
    return _digest(_sources(_PACKAGE))


def _sources(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=folder == _PACKAGE):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _BUILT)
        yield from (Path(parent, name) for name in sorted(files) if name.endswith(_SOURCE))


def _module_files(modules: Iterable[str]) -> Iterator[Path]:
    """Found without importing them, since users' code may crash or start CUDA."""
    for module in modules:
        *packages, name = module.split(".")
        folders = [str(Path(folder, *packages)) for folder in (str(Path.cwd()), *search_path())]
        if (spec := PathFinder.find_spec(name, folders)) and spec.origin:
            yield Path(spec.origin)


def _digest(files: Iterable[Path]) -> str:
    digests = []
    for path in files:
        with contextlib.suppress(OSError), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return _short(b"".join(digests)) if digests else ""


def _short(content: bytes) -> str:
    return f"digest {hashlib.sha256(content).hexdigest()[:12]}"
