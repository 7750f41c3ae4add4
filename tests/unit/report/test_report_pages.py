"""The pages' content and size, read from their markup."""

from dataclasses import replace

import numpy as np
import pytest
from report_samples import (
    exact_evidence,
    grid_fault,
    hostile_gate,
    hostile_results,
    make_fault,
    pad_fault,
    read_html,
    results_of,
    texts,
    varied_gate,
    varied_results,
    words,
)

from kernelproof.core.case import Case
from kernelproof.core.gate_results import GateResults
from kernelproof.report import gate_page, html_page, pages
from kernelproof.report.evidence import drawing


@pytest.fixture(scope="module")
def page():
    return read_html(html_page(varied_results()))


def section(page, name):
    return page.find(f".//section[@id='{name}']")


def test_the_first_screen(page):
    header = page.find(".//header")
    assert words(header.find("h1")) == "✕ Failed"
    tiles = [
        "270 ✓ passed",
        "28 ✕ failed",
        "4 \N{EN DASH} declined",
        "2 ? disputed",
        "7 ! known",
        "3 ○ not run",
    ]
    assert texts(header, "ul/li") == tiles
    for fact in ("upstream:crate", "host", "no CUDA driver", "Only device code", "seed 1234", "onnx 1.24.0"):
        assert fact in words(header)


@pytest.mark.parametrize(
    ("changes", "title", "note"),
    [
        ({}, "✓ Passed", "90 of 90 cases passed"),
        ({"complete": False}, "! Incomplete", "the counts are partial"),
        ({"problems": ["nothing passed"], "sections": []}, "✕ Failed", "nothing passed"),
    ],
)
def test_a_run_without_faults(changes, title, note):
    header = read_html(html_page(results_of(**changes))).find(".//header")
    assert words(header.find("h1")) == title
    assert note in words(header)


def test_a_cell_is_green_only_when_all_its_cases_passed(page):
    output, axes = page.iterfind(".//table[@class='matrix']")
    assert texts(output, "thead//th") == ["dtype", "v18", "v19", "constant", "constant", "wrap"]
    assert [[cell.get("class") for cell in row.iter("td")] for row in output.find("tbody")] == [
        ["passed", "declined partly", "failed partly"],
        [None, "empty", "disputed"],
    ]
    assert [cell.get("class") for cell in axes.iter("td")] == ["not-run", "known"]
    signs = texts(page, ".//td[@data-cell]")
    assert len(set(signs)) == len(signs) == 7


def test_checks_accuracy_and_nodes(page):
    assert "3 not run: no way to capture" in words(section(page, "operators"))
    accuracy = section(page, "operators").find(".//details[@data-op='HammingWindow']")
    assert "7 wrong; passed cases: 42%" in words(accuracy)
    assert "voted on 83 of 97 cases: 80 agreed, 3 known fault, 14 abstained" in words(accuracy)
    assert [bar.get("style") for bar in accuracy.iter("i")][:2] == ["height:100%", "height:40%"]
    assert "/encoder/Pad, /encoder/Pad_1" in words(section(page, "nodes"))


def test_known_faults_and_the_oracle_s_are_apart_from_failures(page):
    ids = {
        name: [card.get("id") for card in section(page, name).iterfind("details")]
        for name in ("failed", "known", "oracle")
    }
    failed = ["fault-pad1", "fault-slices", "fault-window", "fault-grid"]
    assert ids == {"failed": failed, "known": ["fault-old"], "oracle": ["oracle-theirs"]}
    assert "do not count against the target" in words(section(page, "oracle"))


def test_the_gate_s_page():
    page = read_html(gate_page(varied_gate()))
    header = words(page.find(".//header"))
    for fact in (
        "1 regression, 1 accepted, 1 fix",
        "git:main",
        "not run: no bounded operator",
        "pad.rs changed",
    ):
        assert fact in header
    rows = section(page, "regression").iterfind(".//tr[@data-party]")
    outputs = {row.get("data-party"): "".join(texts(row, "td")) for row in rows}
    assert outputs == {"base": "12312", "target": "12301", "reference": "12312", "onnxruntime": "12312"}
    assert "faster all the same" in words(section(page, "accepted"))
    assert "now passes" in words(section(page, "fix"))
    assert texts(section(page, "timings"), ".//td") == ["250.0", "275.0", "+10.0%", "? inconclusive"]
    old_faults = texts(section(page, "operators"), ".//details[@data-op='HammingWindow']//dd")
    assert ["7 failed" in side for side in old_faults] == [True, True]


@pytest.mark.parametrize(("problems", "passed"), [([], 3), (["nothing was compared"], 0)])
def test_an_aspect_passes_only_when_it_was_compared(problems, passed):
    gate = GateResults(results_of(), results_of(), [], {"speed": "no GPU"}, problems=problems)
    tiles = read_html(gate_page(gate)).findall(".//ul[@aria-label='Aspects']/li")
    assert [tile.get("class") for tile in tiles].count("passed") == passed
    assert words(tiles[-1]) == "Speed ○ not run: no GPU"


@pytest.mark.parametrize(("render", "make"), [(html_page, hostile_results), (gate_page, hostile_gate)])
def test_users_text_stays_text(render, make):
    html = render(make())
    page = read_html(html.encode().decode())
    assert page.find(".//img") is None
    assert "could not be drawn" not in html
    assert "<img src=x onerror=alert(1)>" in words(page.find(".//pre"))
    assert r"g\x00\x1b\udcff\uffff" in words(page.find(".//pre"))


@pytest.mark.parametrize("shape", [(10_000_000,), (2500, 4000), (2_500_000, 2, 2)])
def test_one_wrong_element_in_ten_million_is_shown(shape):
    expected = np.zeros(shape, np.uint8)
    got = expected.copy()
    got.flat[7_654_321] = 9
    fault = make_fault(case=Case("Pad", 19, {}, (expected,)), evidence=exact_evidence(expected, got))
    html = html_page(results_of(fault))
    assert len(html.encode()) < 500_000
    page = read_html(html)
    assert texts(page, ".//td[@class='wrong']") == ["9"]
    assert page.find(".//figure[@class='heat']/svg/path[@class='level-5']").get("d").endswith("h1")
    assert "of 10,000,000 elements shown" in words(page)
    assert "The tables hold 1 of 1 wrong element" in words(page)


def test_200_large_failures_are_all_drawn_within_10_mb():
    fault = replace(grid_fault((60, 60), (24, 48), wrong_share=0.6), message="<long>" * 100_000)
    html = html_page(results_of(*(replace(fault, id=str(number)) for number in range(200))))
    assert len(html.encode()) < 10_000_000
    assert html.count('<figure class="sampling">') == 200


def test_what_does_not_fit_is_said_to_be_left_out(monkeypatch):
    monkeypatch.setattr(drawing, "PAGE_BYTES", 1)
    monkeypatch.setattr(pages, "MAX_LISTED", 2)
    failures = section(read_html(html_page(results_of(*map(pad_fault, "abcd")))), "failed")
    assert ["left out" in words(card) for card in failures.iterfind("details")] == [False, True]
    assert "2 more are left out" in words(failures)
