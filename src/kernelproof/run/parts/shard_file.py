"""The file in which a shard leaves what `merge` needs besides its `results.json`."""

import hashlib
import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import SetupError
from ...core.format_version import require_format
from ...core.out_folder import SHARD_FILE
from ...core.results import FORMAT_VERSION, RunInfo
from ...core.shard import Shard
from ..saved import FAILURES
from .encoding import decoded, encoded
from .failures import file_names, saved_faults
from .part import RunPart, self_contained

_FORMAT_VERSION = 1
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, zlib.error)


@dataclass
class StoredShard:
    folder: Path
    shard: Shard
    part: RunPart
    seconds: float
    out: Path
    """The folder as its own run named it."""
    saved: dict[str, list[str]]
    """The files of each saved failure."""
    is_as_written: bool
    """Whether its two files belong together."""


def shard_text(part: RunPart, out: Path, results: object) -> str:
    """`results` is the content of `results.json`."""
    document = {
        "format_version": _FORMAT_VERSION,
        "results_digest": _digest(results),
        "out": str(out),
        "identity": part.identity,
        "saved": {fault.folder: file_names(out / fault.folder) for fault in saved_faults(part.sections)},
        "outline": encoded(part.outline),
        "sections": encoded(list(map(self_contained, part.sections))),
    }
    return json.dumps(document) + "\n"


def read_shard(folder: Path) -> StoredShard:
    if not folder.is_dir():
        raise SetupError(f"{folder} is not a folder: give the --out folder of each shard")
    results = _document(folder / "results.json", FORMAT_VERSION, "that shard did not come to an end")
    if not results.get("shard"):
        raise SetupError(f"{folder} holds a run without --shard, so there is nothing to merge it with")
    if results.get("complete") is not True or results.get("verdict") == "incomplete":
        raise SetupError(f"{folder} holds an incomplete shard: run it again")
    stored = _document(folder / SHARD_FILE, _FORMAT_VERSION, "copy the whole folder of each shard")
    try:
        outline, sections = decoded([stored["outline"], stored["sections"]])
        part = RunPart(stored["identity"], outline, RunInfo(**results["run"]), sections)
        for fault in saved_faults(sections):
            if not re.fullmatch("[0-9a-f]{12}", fault.id) or fault.folder != f"{FAILURES}/{fault.id}":
                raise ValueError(f"{fault.folder} is not the folder of a failure")
        return StoredShard(
            folder,
            Shard(**results["shard"]),
            part,
            float(results["seconds"]),
            Path(stored["out"]),
            {fault.folder: stored["saved"][fault.folder] for fault in saved_faults(sections)},
            stored["results_digest"] == _digest(results),
        )
    except _DAMAGE as error:
        raise SetupError(
            f"the shard in {folder} is damaged, or is from another release of kernelproof: {error!r}"
        ) from error


def _document(path: Path, version: int, if_absent: str) -> dict[str, Any]:
    if not path.exists():
        raise SetupError(f"{path} is missing: {if_absent}")
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        require_format(path, document.get("format_version"), version)
    except _DAMAGE as error:
        raise SetupError(f"{path} is damaged: {error}") from error
    return document


def _digest(results: object) -> str:
    return hashlib.sha256(json.dumps(results, sort_keys=True).encode()).hexdigest()[:16]
