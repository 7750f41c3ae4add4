"""The check that every stored file gets first."""

from pathlib import Path

from .errors import SetupError


def require_format(path: Path, found: object, current: int) -> None:
    if found != current:
        newer = isinstance(found, int) and found > current
        remedy = "upgrade kernelproof" if newer else "it must be that number, without quotes"
        raise SetupError(f"{path} has format_version {found!r}, and this release reads {current}: {remedy}")
