"""A known fault as TOML text, laid out for reading."""

import json
from collections.abc import Sequence
from typing import Any

from ..core.literal import trial_literal
from ..core.predicates import predicate_text
from .known import KnownFault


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


def reach_of(entry: KnownFault) -> dict[str, list[dict[str, Any]]]:
    return {
        "extent": [extent.literal() for extent in entry.extents],
        "spared": [trial_literal(trial) for trial in entry.spared],
    }


def fields_of(entry: KnownFault) -> dict[str, Any]:
    what = entry.symptom + f" ({entry.cause})" * bool(entry.cause)
    return {
        "name": f"{entry.op}: {what} where {predicate_text(entry.where)}",
        "reason": entry.reason,
        "op": entry.op,
        "check": entry.witness.check,
        "symptom": entry.symptom,
        **{key: value for key in ("cause", "erratic", "sanitize") if (value := getattr(entry, key))},
        "where": {name: values[0] if len(values) == 1 else values for name, values in entry.where.items()},
        **{key: items for key, items in reach_of(entry).items() if items},
        "witness": trial_literal(entry.witness),
    }


def entry_text(entry: KnownFault) -> str:
    fields = fields_of(entry)
    witness = fields.pop("witness")
    return f"[[fault]]\n{_lines(fields)}[fault.witness]\n{_lines(witness)}"


def _lines(table: dict[str, Any]) -> str:
    return "".join(
        f"{key} = {toml_rows(value) if key in ('extent', 'spared', 'inputs') else toml_value(value)}\n"
        for key, value in table.items()
    )


def toml_rows(items: Sequence[object]) -> str:
    return "[\n" + "".join(f"    {toml_value(item)},\n" for item in items) + "]"
