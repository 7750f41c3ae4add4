"""What was not judged is said in every format, and is green in none."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from report_samples import read_html, results_of

from kernelproof.core.coverage import percent_text
from kernelproof.core.gate_results import GateResults
from kernelproof.core.results import Cell, Section
from kernelproof.judge.finding import Finding
from kernelproof.report import gate_page, gate_summary, html_page, junit_xml, markdown_summary
from kernelproof.report.terminal import closing_text, gate_closing_text
from kernelproof.run.record import Record
from kernelproof.run.summary import summarise


def as_gate(results):
    return GateResults(results, results, [])


FORMATS = {
    "terminal": closing_text,
    "summary": markdown_summary,
    "page": html_page,
    "gate terminal": lambda results: gate_closing_text(as_gate(results), {}),
    "gate summary": lambda results: gate_summary(as_gate(results)),
    "gate page": lambda results: gate_page(as_gate(results)),
}
each_format = pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
CELL = Cell(19, "dtype", "float32", "constant", {"passed": 10})
ONLY_EMPTY = Section("Pad", "agreement", {"passed": 10, "not run": 150}, cells=[CELL])


@each_format
def test_the_share_the_unjudged_operators_and_warnings_are_given(render):
    right = Section("OneHot", "agreement", {"passed": 40}, graded=30, warnings=["an entry is loose"])
    wrong = Section("GridSample", "agreement", {"known": 50}, graded_wrong=50)
    text = render(results_of(sections=[ONLY_EMPTY, right, wrong]))
    for fact in (
        "judged 40% of the cases, 2 of 3 operators",
        "Pad: no non-empty output was judged (10 passed with an empty output, 150 not run)",
        "OneHot agreement: an entry is loose",
        "GridSample: no non-empty output was right",
    ):
        assert fact in text


def test_empty_outputs_alone_are_green_nowhere():
    def green(section):
        results = results_of(sections=[section, Section("Pad", "rejection", {"passed": 3})])
        pages = (
            read_html(page).find(".//main") for page in (html_page(results), gate_page(as_gate(results)))
        )
        return [
            *(any("passed" in each.get("class", "").split() for each in page.iter()) for page in pages),
            ElementTree.fromstring(junit_xml(results)).find(".//testcase/system-out") is not None,
            "exact" in closing_text(results),
            "| Pad |" in markdown_summary(results),
        ]

    assert not any(green(ONLY_EMPTY))
    assert all(green(replace(ONLY_EMPTY, graded=1)))


def declined(message, raised, size=1):
    finding = Finding("declined", message=message, raised=raised)
    return Record(message, {}, size, finding, text=f"a case of size {size}")


@each_format
def test_a_rare_stray_exception_is_not_crowded_out(render):
    meant = [
        declined(f"no {letter}", f"NotImplementedError at mine.py:{line}")
        for line in range(6)
        for letter in "abcdefghij" * 5
    ]
    stray = [declined(f"cannot reshape {size}", "ValueError at mine.py:30", size) for size in (60, 4, 12)]
    results = results_of(sections=[summarise("Pad", "capture", meant + stray)])
    text = render(results)
    assert "Pad (3 cases): cannot reshape 4 (ValueError at mine.py:30)" in text
    assert "a case of size 4" in text


@pytest.mark.parametrize(
    ("part", "whole", "text"), [(99_999, 100_000, "99.9%"), (1, 5000, "<0.1%"), (0, 0, "0%"), (7, 7, "100%")]
)
def test_a_share_is_never_rounded_to_all_or_nothing(part, whole, text):
    assert percent_text(part, whole) == text


def test_rejections_alone_show_no_accuracy():
    assert "exact" not in closing_text(
        results_of(sections=[Section("Pad", "rejection", {"passed": 3}, graded=3)])
    )
