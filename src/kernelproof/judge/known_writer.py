"""`--write-known`: adds faults to a known-faults file, and keeps what the file holds."""

import json
from dataclasses import replace
from pathlib import Path

from ..core.errors import SetupError
from ..core.literal import trial_literal
from ..core.predicates import Predicate, predicate_text
from ..core.results import Fault, Section
from ..core.signature import signatures
from .known import KNOWN_FORMAT_VERSION

RECORDED = "Recorded by --write-known, and not looked into yet."


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{_key(k)} = {toml_value(v)}" for k, v in value.items()) + " }"
            if value
            else "{}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else toml_value(name)


def entry_text(fault: Fault) -> str:
    assert fault.witness is not None
    case = fault.witness.case
    # Where no trait narrows a fault, the entry at least leaves out other defects or later versions.
    fallback: Predicate = {"version": [found.version for found in signatures(case.op, case.domain)]}
    where = fault.where or ({"defect": [fault.witness.defect]} if fault.check == "rejection" else fallback)
    fields = {
        "name": f"{fault.op}: {fault.symptom} where {predicate_text(where)}",
        "reason": RECORDED,
        "op": fault.op,
        "check": fault.check,
        "symptom": fault.symptom,
        **({"sanitize": True} if fault.symptom.startswith("sanitizer") else {}),
        "where": {name: values[0] if len(values) == 1 else values for name, values in where.items()},
    }
    lines = [
        "[[fault]]",
        *(f"{name} = {toml_value(value)}" for name, value in fields.items()),
        "[fault.witness]",
    ]
    for name, value in trial_literal(fault.witness).items():
        if name == "inputs":
            lines += ["inputs = [", *(f"    {toml_value(tensor)}," for tensor in value), "]"]
        else:
            lines.append(f"{name} = {toml_value(value)}")
    return "\n".join(lines) + "\n"


def append_known(path: Path, faults: list[Fault]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            if not file.tell():
                file.write(f"format_version = {KNOWN_FORMAT_VERSION}\n")
            file.writelines(f"\n{entry_text(fault)}" for fault in faults)
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}") from error


def record_faults(path: Path, section: Section) -> None:
    """Write the section's faults to the `--write-known` file, which makes them known."""
    new = [fault for fault in section.faults if fault.verdict == "failed" and fault.witness is not None]
    append_known(path, new)
    if not new:
        return
    section.faults = [
        replace(fault, verdict="known", reason=RECORDED) if any(fault is f for f in new) else fault
        for fault in section.faults
    ]
    for counts in (section.counts, *(c.counts for c in section.cells), *(n.counts for n in section.nodes)):
        if "failed" in counts:
            counts["known"] = counts.get("known", 0) + counts.pop("failed")
