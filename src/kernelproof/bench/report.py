"""Results as tables, JSON and a chart."""

import re
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..core.files import json_text, write_files
from .results import (
    OF_LIMIT,
    PARTS,
    TORCH_COMPILED,
    TORCH_EAGER,
    BenchResults,
    Latency,
    Mean,
    Part,
    Row,
    Timing,
    microseconds,
)
from .stored import to_document


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    cells: list[list[str]]


_TITLES: dict[Part, str] = {"workloads": "Workloads", "models": "Model-sized workloads", "sweep": "Sweep"}


def tables(results: BenchResults) -> list[Table]:
    means = results.means()
    every = [
        *(
            _times(f"{_TITLES[part]}, in microseconds", results.target, results.rows_of(part))
            for part in PARTS
        ),
        *(
            _means(f"{_TITLES[part]}: geometric means", [m for m in means if m.part == part])
            for part in PARTS
        ),
        _small_calls(results.latencies),
    ]
    return [table for table in every if table.cells]


def _times(title: str, target: str, rows: list[Row]) -> Table:
    peers = list(rows[0].peers) if rows else []
    lent = any(row.target.workspace_bytes for row in rows)
    header = ["Name", "Limit", target, *peers, "Of limit"] + ["Best peer", "Over it"] * bool(peers)
    cells = [
        [
            row.name,
            microseconds(row.limit_us),
            str(row.target),
            *(str(row.peers[label]) for label in peers),
            _cell(row.share_of_limit, "{:.0%}"),
            *(_over_best_peer(row) if peers else ()),
            *(_workspace(row.target) if lent else ()),
        ]
        for row in rows
    ]
    return Table(title, header + ["Workspace", "Without it"] * lent, cells)


def _workspace(timing: Timing) -> tuple[str, str]:
    if timing.us_without_workspace is None:
        return "-", "-"
    return f"{timing.workspace_bytes / 2**20:.1f} MiB", microseconds(timing.us_without_workspace)


def _means(title: str, means: list[Mean]) -> Table:
    columns, cases = dict.fromkeys(mean.over for mean in means), {mean.family: mean.out_of for mean in means}
    found = {(mean.family, mean.over): _mean(mean) for mean in means}
    header = ["Of limit" if over == OF_LIMIT else f"Over {over}" for over in columns]
    cells = [
        [family, str(count), *(found.get((family, over), "-") for over in columns)]
        for family, count in cases.items()
    ]
    return Table(title, ["Family", "Cases", *header], cells)


def _mean(mean: Mean) -> str:
    value = f"{mean.value:.0%}" if mean.over == OF_LIMIT else f"{mean.value:.2f}x"
    return value if mean.workloads == mean.out_of else f"{value} on {mean.workloads}"


def _over_best_peer(row: Row) -> tuple[str, str]:
    return (row.best_peer, _cell(row.speedup(row.best_peer), "{:.2f}x")) if row.best_peer else ("-", "-")


def _small_calls(calls: list[Latency]) -> Table:
    columns: dict[str, list[float | None]] = {
        "Eager": [call.eager_us for call in calls],
        "Without out": [call.allocating_us for call in calls],
        "torch.ops": [call.torch_op_us for call in calls],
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
    caveats: dict[tuple[str, str], list[str]] = {}
    for name, label, timing in timings:
        if timing.us is None:
            what = "did not run" if timing.status == "declined" else timing.status
            untimed.setdefault((f"{label} {what}", timing.note), []).append(name)
        elif timing.caveat:
            caveats.setdefault((f"{label} on", timing.caveat), []).append(name)
    lines = [f"{who} {', '.join(names)}: {note}" for (who, note), names in (untimed | caveats).items()]
    lines += results.untimed.values()
    seeded = [f"the {_TITLES[part].lower()}" for part in PARTS[1:] if results.rows_of(part)]
    if seeded and any(TORCH_COMPILED in row.peers for row in results.rows):
        lines.append(
            f"{TORCH_COMPILED} did not run {' or '.join(seeded)}: compiling each shape would take too long."
        )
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


def markdown(results: BenchResults) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(re.sub(r"[*|]", r"\\\g<0>", cell) for cell in cells) + " |"

    blocks = [results.setting]
    for table in tables(results):
        rule = "|---|" + "--:|" * (len(table.header) - 1)
        blocks += [f"## {table.title}", "\n".join([line(table.header), rule, *map(line, table.cells)])]
    return "\n\n".join([*blocks, *(note.replace("*", r"\*") for note in notes(results))])


def write(results: BenchResults, out: Path) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("bench.html.j2").render(
        results=results, tables=tables(results), notes=notes(results)
    )
    write_files(out, {"bench.json": json_text(to_document(results)), "bench.html": page})
