"""The files of an output folder."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from .out_folder import prepare_folder, require_ours, staging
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


def write_files(out: Path, texts: dict[str, str]) -> None:
    """All of them or, on a full disk, none. The first one appears last."""
    prepare_folder(out)
    with staging(out) as stage:
        for name, text in texts.items():
            (stage / name).write_text(text, encoding="utf-8", errors="backslashreplace")
        require_ours(out, texts)
        for name in reversed(texts):
            (stage / name).replace(out / name)


def json_text(document: object) -> str:
    return json.dumps(document, indent=1) + "\n"
