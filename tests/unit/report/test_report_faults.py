"""Each fault is one entry in every format, the gravest first, however many there are."""

import io
import re
import tomllib
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from command_line import QUICK, kernelproof, python_target
from report_samples import (
    graded_results,
    invalid_fault,
    large_results,
    make_fault,
    merged_fault,
    merged_results,
    read_html,
    results_of,
    texts,
    varied_gate,
    words,
)

from kernelproof.core.gate_results import Change, GateResults
from kernelproof.core.results import Reason, Section
from kernelproof.operators.registry import FAMILY_OF
from kernelproof.report import gate_page, gate_summary, html_page, junit_xml, markdown_summary, pages
from kernelproof.report.fault_text import failures_text
from kernelproof.report.terminal import closing_text, failure_text, gate_closing_text, header_text
from kernelproof.run.progress import Progress


def terminal(results):
    return f"{header_text(results.run)}\n{failures_text(results.sections)}\n{closing_text(results)}"


def page_text(html):
    return words(read_html(html).find(".//body/main"))


def as_gate(results):
    faults = [fault for section in results.sections for fault in section.faults]
    changes = [
        Change(f"key {f.id}", "correctness", "worse", f.op, f.symptom, "passed", "failed", fault=f)
        for f in faults
    ]
    return GateResults(results, results, changes)


FORMATS = {
    "terminal": terminal,
    "summary": markdown_summary,
    "page": lambda results: page_text(html_page(results)),
    "junit": junit_xml,
    "gate terminal": lambda results: gate_closing_text(as_gate(results), {}),
    "gate summary": lambda results: gate_summary(as_gate(results)),
    "gate page": lambda results: page_text(gate_page(as_gate(results))),
}


@pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
def test_a_fault_is_one_entry_and_the_gravest_come_first(render):
    text = render(graded_results())
    assert text.index("crash") < text.index("The sign of zero is lost") < text.index("accepted invalid input")
    assert text.count("The sign of zero is lost") == 1
    for fact in ("capture; HammingWindow, HannWindow", "Shrinking was cut short.", "failures/zero/repro.py"):
        assert fact in text


def test_the_terminal_s_entry():
    assert failure_text(merged_results(merged_fault()).sections[0]).splitlines() == [
        "FAILED Pad agreement: wrong values (7 cases, where mode is wrap or edge, crops). "
        "The sign of zero is lost.",
        "    Pad on a small input",
        "    2 of 5 elements are wrong",
        "    also in: capture; HammingWindow, HannWindow (16 cases in all)",
        "    note: Shrinking was cut short.",
        "    reproduce: kernelproof replay 'my reports/failures/zero'",
        "    without kernelproof: python 'my reports/failures/zero/repro.py'",
    ]
    assert failure_text(merged_results(merged_fault()).sections[1]) == "FAILED Pad capture: see zero"


def test_invalid_input_is_folded_and_still_fails():
    results = merged_results(invalid_fault(), invalid_fault("more", "OneHot"))
    lines = failures_text(results.sections).splitlines()
    assert [line.split()[0] for line in lines] == ["2", "FAILED", "FAILED", "reproduce"]
    assert "<details><summary>❌ 2 faults in refusing invalid input" in markdown_summary(results)
    (group,) = read_html(html_page(results)).iterfind(".//section[@id='failed']/details")
    assert (group.get("open"), len(group.findall("div/details"))) == (None, 2)
    assert "fail the run" in words(group.find("summary"))


def test_the_page_has_each_place_and_each_section_links_to_the_entry():
    page = read_html(html_page(graded_results()))
    place = words(page.find(".//details[@id='fault-zero']//details[@id='fault-captured']"))
    assert "Pad capture: wrong values · 2 cases where large" in place
    assert "kernelproof replay failures/captured" in place
    (link,) = page.iterfind(".//details[@class='operator'][@data-op='HannWindow']//a")
    assert link.get("href") == "#fault-zero"


def test_no_link_leads_to_what_is_left_out(monkeypatch):
    monkeypatch.setattr(pages, "MAX_LISTED", 1)
    page = read_html(html_page(graded_results()))
    assert {a.get("href")[1:] for a in page.iter("a")} <= {each.get("id") for each in page.iter()}


def test_junit_fails_once_for_a_merged_fault_and_passes_nothing_where_it_was_seen():
    suites = ElementTree.fromstring(junit_xml(merged_results(merged_fault())))
    assert suites.get("failures") == "1"
    for suite in suites[1:]:
        assert suite.get("skipped") == suite.get("tests") == "2"
        assert "see [zero] in Pad agreement" in suite.find(".//skipped").get("message")


def test_junit_fails_if_the_entry_that_a_section_names_is_missing():
    section = Section("Pad", "capture", {"failed": 1}, merged_into=["gone"])
    assert ElementTree.fromstring(junit_xml(results_of(sections=[section]))).get("failures") == "1"


@pytest.mark.parametrize("name", ["terminal", "summary", "page", "junit"])
def test_known_faults_merge_too(name):
    results = merged_results(merged_fault(verdict="known", reason="waiting"))
    assert FORMATS[name](results).count("capture; HammingWindow, HannWindow") == 1
    assert ElementTree.fromstring(junit_xml(results)).get("failures") == "0"


def test_many_operators_and_faults_stay_short():
    results = large_results()
    faults = failures_text(results.sections).splitlines()
    assert sum(line.startswith("FAILED") for line in faults) == 100
    assert len(faults) <= 10 * 5 + 50 * 2 + 40 + 3
    rows = [line.split("   ")[0] for line in closing_text(results).splitlines()]
    assert len(rows) < 70
    signal = f"signal ({list(FAMILY_OF.values()).count('signal')})"
    assert {"  Pad", signal} <= set(rows)
    assert "  HannWindow" not in rows
    summary = markdown_summary(results)
    assert summary.count("failures/f") == 100
    assert f"| {signal} | all |" in summary
    assert "left out" not in summary
    assert len(html_page(results).encode()) < 3_000_000


def test_cells_that_do_not_fit_are_those_of_sound_operators(monkeypatch):
    monkeypatch.setattr(pages, "CELL_BYTES", 6000)
    results = large_results(operators=3, faults=0, versions=1)
    results.sections[-1].problems = ["a stale entry"]
    operators = read_html(html_page(results)).iterfind(".//details[@class='operator']")
    assert ["cells are left out" in words(each) for each in operators] == [True, True, False]


def test_many_unjudged_operators_share_a_line():
    sections = [Section(f"Op{n}", "agreement", {"declined": n + 1}) for n in range(50)]
    (line,) = re.findall("not checked: .*", closing_text(results_of(sections=sections)))
    assert line.endswith(", ".join(section.op for section in sections))


@pytest.mark.parametrize(("count", "printed"), [(2, ["a: fine", "b: wrong"]), (167, ["[2/167] b: wrong"])])
def test_a_long_run_prints_only_the_steps_that_need_attention(monkeypatch, count, printed):
    monkeypatch.setattr("time.monotonic", lambda: 0)
    stream, ops = io.StringIO(), ["a", "b", *map(str, range(count - 2))]
    progress = Progress(stream)
    progress.step("a", ops, "a: fine", False)
    progress.step("b", ops, "b: wrong", True)
    assert stream.getvalue().splitlines() == printed


@pytest.mark.parametrize("name", ["terminal", "gate terminal"])
def test_control_characters_stay_out_of_the_terminal_and_forge_no_line(name):
    node, message = "a\x1b[2J\rb\tc\nFORGED\u2028FORGED", "x\x1b\r\x85\nFORGED"
    told = dict.fromkeys(["message", "case", "diagnosis", "reason", "symptom"], message)
    faults = [make_fault(str(n), nodes=[node], notes=[message], **told) for n in range(12)]
    results = results_of(*faults, replace(faults[0], verdict="known"), problems=[message])
    results.run.target, section = node, results.sections[0]
    section.problems = section.warnings = results.not_checked = [message]
    section.reasons = [Reason("not run", f"{node}: too large", 1), Reason("declined", node, 1, node, node)]
    assert "\n" not in section.reasons[0].text  # pytest prints it as the reason for a skip.
    text = FORMATS[name](results)
    assert not re.search(r"[\0-\x09\x0b-\x1f\x7f-\x9f\u2028]|^FORGED", text, re.MULTILINE)
    assert r"nodes: a\x1b[2J\rb\tc\nFORGED\u2028FORGED" in text


def test_control_characters_stay_out_of_progress_lines():
    stream = io.StringIO()
    stream.isatty = lambda: True
    Progress(stream).status("a\x1b\r\n")
    Progress(stream).line("a\x1b\r")
    assert stream.getvalue().split("\r\x1b[K") == ["", r"a\x1b\r\n", "a\\x1b\\r\n"]


@pytest.mark.parametrize("name", ["terminal", "summary", "page", "gate page"])
def test_the_worst_error_does_not_hide_failures(name):
    results = results_of(make_fault())
    results.sections[0].worst_share = 0.0
    assert "7 wrong; passed cases: 0%" in FORMATS[name](results)


def test_a_green_host_run_states_its_scope_and_explains_its_words(tmp_path):
    options = "--op", "HannWindow", "--device", "host", "--jobs", "1"
    checks = [word for check in ("agreement", "capture", "rejection") for word in ("--check", check)]
    run = kernelproof(tmp_path, "check", *options, *checks, *QUICK).expect(0)
    page = read_html((run.out / "index.html").read_text())
    assert "Scope" in texts(page, ".//header//dt")
    for text in (run.stdout, (run.out / "summary.md").read_text(), words(page.find(".//header"))):
        for fact in ("No GPU ran: the host device", "valid cases must", "CUDA graph", "refused cleanly"):
            assert fact in text


def entries(gate):
    """The TOML that the terminal, the summary and the page give."""
    printed = gate_closing_text(gate, {})
    return [
        "\n".join(re.findall(r"^\[\[regression\]\]\n.*\n.*", printed, re.MULTILINE)),
        "\n".join(block for _, block in re.findall(r"(```+)toml\n(.*?)\n\1", gate_summary(gate), re.DOTALL)),
        "".join(pre.text for pre in read_html(gate_page(gate)).iterfind(".//div[@class='accepting']//pre")),
    ]


def test_the_entry_to_copy_holds_any_key():
    gate = varied_gate()
    key = gate.changes[0].key = "a \"b\" \\ 'c' <d> &amp; ``` é \N{GRINNING FACE} \n\t\x1b\x7f\x85\u202e"
    for text in entries(gate):
        assert [entry["key"] for entry in tomllib.loads(text)["regression"]] == [key]


def test_the_summary_and_the_page_give_an_entry_for_every_regression():
    counts = [len(tomllib.loads(text)["regression"]) for text in entries(as_gate(large_results(40, 30, 1)))]
    assert counts == [10, 30, 30]


def test_pasting_the_entry_makes_the_gate_pass(tmp_path):
    base = python_target(tmp_path, "", "base")
    target = python_target(tmp_path, "if output.dtype == np.float64: output += 1")
    gate = "gate", "--base", base, "--target", target, "--op", "HannWindow", "--jobs", "1", *QUICK
    run = kernelproof(tmp_path, *gate).expect(1)
    pasted = re.findall(r"```toml\n(.*?)```", (run.out / "summary.md").read_text(), re.DOTALL)
    assert all(entry in run.stdout for entry in pasted)
    (tmp_path / "known.toml").write_text("\n".join(pasted))
    assert "because: Say why" in kernelproof(tmp_path, *gate, "--known", "known.toml").expect(0).stdout
