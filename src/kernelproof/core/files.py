"""The files of an output folder."""

import json
import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from .errors import SetupError
from .results import FORMAT_VERSION, Results


def plain(value: Any) -> Any:
    """Dataclasses as JSON values, without their transient fields."""
    if is_dataclass(value):
        kept = (field.name for field in fields(value) if not field.metadata.get("transient"))
        return {name: plain(getattr(value, name)) for name in kept}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def results_document(results: Results) -> dict[str, Any]:
    head = {"format_version": FORMAT_VERSION, "verdict": results.verdict, "counts": results.counts}
    return head | dict(plain(results))


def prepare_folder(out: Path) -> None:
    """Find out before a run, and not after it, that its results could not be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"cannot make the output folder {out}: {error.strerror}") from error
    if not os.access(out, os.W_OK):
        raise SetupError(f"cannot write to the output folder {out}")


def write_files(out: Path, texts: dict[str, str]) -> None:
    prepare_folder(out)
    for name, text in texts.items():
        (out / name).write_text(text, encoding="utf-8", errors="backslashreplace")


def json_text(document: object) -> str:
    return json.dumps(document, indent=1) + "\n"
