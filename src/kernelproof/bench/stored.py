"""Results as the content of `bench.json`, and back."""

import json
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any, TypeVar

from .results import BenchResults, Latency, Row, Timing

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

FORMAT_VERSION = 2
Record = TypeVar("Record", bound="DataclassInstance")


def to_document(results: BenchResults) -> Any:
    document = {
        "format_version": FORMAT_VERSION,
        **asdict(results),
        "means": list(map(asdict, results.means())),
    }
    if not results.untimed:
        del document["untimed"]
    return json.loads(json.dumps(document), parse_float=lambda text: float(f"{float(text):.6g}"))


def from_document(document: dict[str, Any]) -> BenchResults:
    """Of any version so far. The means are worked out again."""
    if document["format_version"] > FORMAT_VERSION:
        raise ValueError(f"its format_version is {document['format_version']}: upgrade kernelproof")
    rows = [
        _record(
            Row,
            row,
            target=_record(Timing, row["target"]),
            peers={label: _record(Timing, timing) for label, timing in row["peers"].items()},
        )
        for row in document["rows"]
    ]
    latencies = [_record(Latency, call) for call in document["latencies"]]
    return _record(BenchResults, document, rows=rows, latencies=latencies)


def _record(kind: type[Record], stored: dict[str, Any], **parts: object) -> Record:
    return kind(**{one.name: stored[one.name] for one in fields(kind) if one.name in stored} | parts)
