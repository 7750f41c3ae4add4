"""The files that a run leaves in its output folder."""

from pathlib import Path

from ..core.files import json_text, results_document, write_files
from ..core.results import Results
from .junit import junit_xml
from .pages import html_page
from .summaries import markdown_summary


def write_results(results: Results, out: Path) -> None:
    write_files(out, {"results.json": json_text(results_document(results))})
    pages = {"index.html": html_page, "junit.xml": junit_xml, "summary.md": markdown_summary}
    write_files(out, {name: render(results) for name, render in pages.items()})
