"""The files that a run leaves in its output folder."""

from dataclasses import replace
from pathlib import Path

from ..core.files import json_text, plain, results_document, write_files
from ..core.gate_results import GateResults
from ..core.out_folder import SHARD_FILE
from ..core.results import FORMAT_VERSION, Results
from ..run.parts.part import RunPart
from ..run.parts.shard_file import shard_text
from .digest import change_groups
from .junit import junit_xml
from .pages import gate_page, html_page
from .summaries import gate_summary, markdown_summary


def write_results(results: Results, out: Path, part: RunPart | None = None) -> None:
    """A shard leaves its `part` too, for `merge`."""
    document = results_document(results)
    texts = {
        "results.json": json_text(document),
        "index.html": html_page(results),
        "summary.md": markdown_summary(results),
        "junit.xml": junit_xml(results),
    }
    if results.shard and part:
        texts[SHARD_FILE] = shard_text(part, out, document)
    write_files(out, texts)


def write_gate(found: GateResults, out: Path) -> None:
    document = {"format_version": FORMAT_VERSION, "verdict": found.verdict, **plain(found)}
    # Old faults do not fail the gate, so JUnit gets only what does.
    failing = [
        f"{change.op}: {change.summary} {change.fault.diagnosis if change.fault else ''}".strip()
        for change in change_groups(found)[0].changes
    ] + found.problems
    texts = {
        "gate.json": json_text(document),
        "results.json": json_text(results_document(found.target)),
        "index.html": gate_page(found),
        "summary.md": gate_summary(found),
        "junit.xml": junit_xml(replace(found.target, sections=[], problems=failing)),
    }
    write_files(out, texts)
