"""Results as tables, JSON and a chart."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..core.files import json_text, write_files
from .results import FORMAT_VERSION, BenchResults, Row


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    cells: list[list[str]]


def tables(results: BenchResults) -> list[Table]:
    means = [[mean.what, f"{mean.value:.2f}", str(mean.workloads), mean.verdict] for mean in results.means()]
    latencies = [
        [
            call.function,
            *(
                _cell(us, "{:.1f}")
                for us in (call.eager_us, call.torch_eager_us, call.replay_us, call.torch_replay_us)
            ),
            call.verdict,
        ]
        for call in results.latencies
    ]
    latency_header = ["Function", "Eager", "PyTorch eager", "Replay", "PyTorch replay", "Goal"]
    every = [
        _times("Workloads, in microseconds", results.target, results.workloads),
        _times("Sweep, in microseconds", results.target, results.sweep),
        Table("Geometric means", ["Ratio", "Mean", "Cases", "Goal"], means),
        Table("Small calls, in microseconds", latency_header, latencies),
    ]
    return [table for table in every if table.cells]


def _times(title: str, target: str, rows: list[Row]) -> Table:
    peers = list(rows[0].peers) if rows else []
    cells = [
        [
            row.name,
            f"{row.limit_us:.0f}",
            str(row.target),
            *(str(row.peers[label]) for label in peers),
            _cell(row.share_of_limit, "{:.0%}"),
            _cell(row.speedup(*peers), "{:.2f}x"),
            row.verdict,
        ]
        for row in rows
    ]
    return Table(title, ["Name", "Limit", target, *peers, "Of limit", "Over best peer", "Goals"], cells)


def _cell(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)


def notes(results: BenchResults) -> list[str]:
    timings = [
        (row.name, label, timing)
        for row in results.rows
        for label, timing in [(results.target, row.target), *row.peers.items()]
    ]
    untimed: dict[tuple[str, str], list[str]] = {}
    for name, label, timing in timings:
        if timing.us is None:
            untimed.setdefault((f"{label} {timing.status}", timing.note), []).append(name)
    lines = [f"{who} {', '.join(names)}: {note}" for (who, note), names in untimed.items()]
    if any(timing.status == "inexact" for _, _, timing in timings):
        lines.append("* Outside kernelproof's error bound on some sampled elements. The time still counts.")
    return lines


def show(results: BenchResults, console: Console) -> None:
    for table in tables(results):
        shown = RichTable(title=table.title, title_justify="left", box=box.SIMPLE_HEAD)
        for position, name in enumerate(table.header):
            shown.add_column(Text(name), justify="right" if 0 < position < len(table.header) - 1 else "left")
        for cells in table.cells:
            shown.add_row(*map(Text, cells))
        console.print(shown)
    for note in notes(results):
        console.print(Text(note))


def write(results: BenchResults, out: Path) -> None:
    document = {
        "format_version": FORMAT_VERSION,
        **asdict(results),
        "means": list(map(asdict, results.means())),
    }
    for written, row in zip(document["rows"], results.rows, strict=True):
        written["goals"] = row.goals()
    rounded = json.loads(json.dumps(document), parse_float=lambda text: round(float(text), 3))

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("bench.html.j2").render(
        results=results, tables=tables(results), notes=notes(results)
    )
    write_files(out, {"bench.json": json_text(rounded), "bench.html": page})
