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
from .results import FORMAT_VERSION, TORCH_COMPILED, TORCH_EAGER, BenchResults, Latency, Row


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    cells: list[list[str]]


def tables(results: BenchResults) -> list[Table]:
    means = [
        [mean.what, f"{mean.value:.2f}", f"{mean.workloads} of {mean.out_of}"] for mean in results.means()
    ]
    every = [
        _times("Workloads, in microseconds", results.target, results.workloads),
        _times("Sweep, in microseconds", results.target, results.sweep),
        Table("Geometric means", ["Ratio", "Geometric mean", "Cases"], means),
        _small_calls(results.latencies),
    ]
    return [table for table in every if table.cells]


def _times(title: str, target: str, rows: list[Row]) -> Table:
    peers = list(rows[0].peers) if rows else []
    header = ["Name", "Limit", target, *peers, "Of limit"] + ["Best peer", "Over it"] * bool(peers)
    cells = [
        [
            row.name,
            f"{row.limit_us:.0f}",
            str(row.target),
            *(str(row.peers[label]) for label in peers),
            _cell(row.share_of_limit, "{:.0%}"),
            *(_over_best_peer(row) if peers else ()),
        ]
        for row in rows
    ]
    return Table(title, header, cells)


def _over_best_peer(row: Row) -> tuple[str, str]:
    return (row.best_peer, _cell(row.speedup(row.best_peer), "{:.2f}x")) if row.best_peer else ("-", "-")


def _small_calls(calls: list[Latency]) -> Table:
    columns: dict[str, list[float | None]] = {
        "Eager": [call.eager_us for call in calls],
        TORCH_EAGER: [call.torch_eager_us for call in calls],
        "Replay": [call.replay_us for call in calls],
        "PyTorch replay": [call.torch_replay_us for call in calls],
    }
    timed = {name: times for name, times in columns.items() if any(times)}
    cells = [
        [call.function, *(_cell(times[index], "{:.1f}") for times in timed.values())]
        for index, call in enumerate(calls)
    ]
    return Table("Small calls, in microseconds", ["Function", *timed], cells)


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
            what = "did not run" if timing.status == "declined" else timing.status
            untimed.setdefault((f"{label} {what}", timing.note), []).append(name)
    lines = [f"{who} {', '.join(names)}: {note}" for (who, note), names in untimed.items()]
    lines += results.untimed.values()
    if results.sweep and any(TORCH_COMPILED in row.peers for row in results.workloads):
        lines.append(f"{TORCH_COMPILED} did not run the sweep: compiling each shape would take too long.")
    if untimed:
        lines.append("What has no time is in no ratio or mean.")
    if any(timing.status == "inexact" for _, _, timing in timings):
        lines.append("* Outside kernelproof's error bound on some sampled elements. The time still counts.")
    return lines


def show(results: BenchResults, console: Console) -> None:
    for table in tables(results):
        shown = RichTable(title=table.title, title_justify="left", box=box.SIMPLE_HEAD)
        for position, name in enumerate(table.header):
            shown.add_column(Text(name), justify="right" if position else "left")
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
    if not results.untimed:
        del document["untimed"]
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
