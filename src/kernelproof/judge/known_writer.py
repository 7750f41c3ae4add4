"""Adds to a known-faults file. What it holds is kept, and it is replaced whole or not at all."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable

from ..core.errors import SetupError
from .known import KNOWN_FORMAT_VERSION, KnownFault, known_text, parse_known
from .known_literal import entry_text, fields_of, reach_of, toml_rows, toml_value

_MARK = "\ufeff"
_HEADER = re.compile(r"^(?=[ \t]*\[\[[ \t]*(?:fault|regression)[ \t]*\]\])", re.MULTILINE)
RECORDED = "Recorded by --write-known, and not looked into yet."


def write_known(path: Path, new: Sequence[KnownFault], measured: Sequence[KnownFault] = ()) -> None:
    """Add the `new` entries, and give those that are `measured` their present extents."""
    real = Path(os.path.realpath(path))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with _lock_for(real):
            before = known_text(path) if real.exists() else ""
            if (after := _edited(path, before, new, measured)) != before:
                _replace(real, after)
    except OSError as error:
        raise SetupError(f"cannot write {path}, which is left as it was: {error.strerror}") from error


def _edited(path: Path, text: str, new: Sequence[KnownFault], measured: Sequence[KnownFault]) -> str:
    plain = text.removeprefix(_MARK).replace("\r\n", "\n")
    if plain and not (new or measured):
        return text
    try:
        plain = _with_entries(plain, new, measured)
        edited = _MARK * text.startswith(_MARK) + plain.replace("\n", "\r\n" if "\r\n" in text else "\n")
        parse_known(edited, path)
    except (SetupError, TOMLKitError, LookupError) as error:
        raise SetupError(f"{path} is left as it was, since it would not load any more: {error}") from error
    return edited


def _with_entries(text: str, new: Sequence[KnownFault], measured: Sequence[KnownFault]) -> str:
    # Given a whole file, tomlkit gathers the [[fault]] entries, which parts them from their comments.
    pieces = _HEADER.split(text or f"format_version = {KNOWN_FORMAT_VERSION}\n")
    head: Any = tomlkit.parse(pieces[0])
    places = [n for n, piece in enumerate(pieces) if n and "fault" in piece.partition("]]")[0]]
    for entry in measured:
        if "fault" in head:
            _update(head["fault"][entry.index], entry)
        else:
            pieces[places[entry.index]] = _updated(pieces[places[entry.index]], entry)
    # TOML does not let [[fault]] add to a list that was written in brackets.
    if isinstance(listed := head.get("fault"), Array) and listed:
        listed.extend(tomlkit.value(toml_value(fields_of(entry))) for entry in new)
        new = []
    elif isinstance(listed, Array):
        del head["fault"]
    kept = tomlkit.dumps(head) + "".join(pieces[1:])
    return kept + "\n" * (not kept.endswith("\n")) + "".join(f"\n{entry_text(entry)}" for entry in new)


def _updated(piece: str, entry: KnownFault) -> str:
    """Comments at the end are about what follows, and stay last."""
    lines = piece.removesuffix("\n").split("\n")
    end = max(n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#"))
    document: Any = tomlkit.parse("\n".join([*lines[:end], ""]))
    _update(document["fault"][0], entry)
    return tomlkit.dumps(document) + "".join(f"{line}\n" for line in lines[end:])


def _update(table: Any, entry: KnownFault) -> None:
    if (table["op"], table["symptom"]) != (entry.op, entry.symptom):
        raise LookupError(f"{entry.label} was edited during the run")
    for key, items in reach_of(entry).items():
        if items:
            table[key] = tomlkit.value(
                toml_value(items) if isinstance(table, InlineTable) else toml_rows(items)
            )
        else:
            table.pop(key, None)


def _lock_for(path: Path) -> FileLock:
    """pytest's workers write in turn. It lies outside the user's repository."""
    name = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    return FileLock(Path(tempfile.gettempdir(), f"kernelproof-{os.getuid()}-{name}.lock"))


def _replace(path: Path, text: str) -> None:
    if path.exists():
        path.open("ab").close()  # A rename would go round the file's own permissions.
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with partial.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
