"""JUnit XML and Markdown, read back with parsers."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_samples import (
    HOSTILE,
    hostile_gate,
    hostile_results,
    large_results,
    make_fault,
    results_of,
    varied_gate,
    varied_results,
)

from kernelproof.core.results import Evidence, Reason, Section
from kernelproof.report import gate_summary, junit_xml, markdown, markdown_summary
from kernelproof.report.terminal import outcome_text

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
LIVE_ON_GITHUB = re.compile(r"@\w|#\d|www\.|://|\$|:smile:")


def outcomes(results):
    root = ElementTree.fromstring(junit_xml(results).encode())
    for element in (root, *root):
        for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            assert int(element.get(total)) == len(list(element.iter(tag)))
    return [(case.get("name"), case[0].tag.replace("system-out", "passed")) for case in root.iter("testcase")]


def test_junit_has_each_fault_once_and_passes_only_what_passed():
    found = outcomes(varied_results())
    assert found[:6] + found[-2:] == [
        ("wrong values [pad1]", "failure"),
        ("wrong values [slices]", "failure"),
        ("wrong values [old]", "skipped"),
        ("declined: strings are not supported", "skipped"),
        ("disputed: wide reflect", "skipped"),
        ("passed cases", "passed"),
        ("not run: no way to capture", "skipped"),
        ("passed variants", "passed"),
    ]
    root = ElementTree.fromstring(junit_xml(varied_results()))
    assert (root.get("failures"), root.get("skipped")) == ("4", "4")
    assert "kernelproof replay 'my reports/failures/pad1'" in root.find(".//failure").text
    assert root.find(".//testcase").get("classname") == "kernelproof.host.Pad.agreement"


@pytest.mark.parametrize(
    ("section", "outcome"),
    [
        ({"counts": {"failed": 1}}, "failure"),
        ({"problems": ["a stale entry"]}, "failure"),
        ({"complete": False}, "error"),
        ({}, "skipped"),
        *(({"counts": {verdict: 1}}, "skipped") for verdict in ("declined", "disputed", "known", "not run")),
    ],
)
def test_junit_of_a_section_without_faults_or_reasons(section, outcome):
    found = outcomes(results_of(sections=[Section("Pad", "agreement", **section)]))
    assert [each for _, each in found] == [outcome]


def test_junit_of_an_incomplete_run_with_a_problem():
    found = outcomes(results_of(sections=[], complete=False, problems=["nothing passed"]))
    assert found == [("incomplete", "error"), ("nothing passed", "failure")]


def test_junit_always_holds_a_test():
    assert outcomes(results_of(sections=[])) == [("no problems", "passed")]


def test_junit_is_valid_whatever_a_message_holds():
    every_character = "".join(map(chr, [*range(0x300), *range(0xD7F0, 0xE010), *range(0xFFF0, 0x10010)]))
    assert outcomes(results_of(make_fault(command=every_character)))[0][1] == "failure"
    root = ElementTree.fromstring(junit_xml(hostile_results()).encode())
    assert root.find(".//failure").get("message") == HOSTILE[:-4] + r"\x00\x1b\udcff\uffff"


def test_the_summary_of_a_run():
    summary = markdown_summary(varied_results())
    assert summary.startswith(
        "## ❌ kernelproof: failed\n\n4 faults in 3 operators; 270 of 314 cases passed; "
        "judged 97.1% of the cases, 3 of 3 operators."
    )
    assert "| Pad | agreement | 90 | 14 | 4 | 2 | 7 |  |  |" in summary
    assert "```sh\nkernelproof replay failures/pad1\n```" in summary
    for fact in ("**Device:** host", "seed 1234", "waiting for a fix", "3 not run: no way to capture"):
        assert fact in summary
    assert "kernelproof: incomplete" in markdown_summary(results_of(complete=False))


def test_the_summary_of_a_gate():
    summary = gate_summary(varied_gate())
    assert summary.startswith("## ❌ kernelproof gate: failed\n\n1 regression, 1 accepted, 1 fix")
    for fact in (
        "**Key:** `Pad/wrap crop`",
        "**Reason:** faster all the same",
        "### Fixes\n\n- GridSample",
        "| accuracy | not run | no bounded operator was chosen |",
        "pad.rs changed outside its CUDA source",
        "| pad-halo | inconclusive | 250.0 | 275.0 |",
    ):
        assert fact in summary


@pytest.mark.parametrize(
    ("render", "make"), [(markdown_summary, hostile_results), (gate_summary, hostile_gate)]
)
def test_users_text_stays_text_in_summaries(render, make):
    blocks = PARSER.parse(render(make()).encode().decode())
    inline = [token for each in blocks for token in each.children or []]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert not any(LIVE_ON_GITHUB.search(token.content) for token in inline if token.type == "text")
    assert not any("img" in each.content for each in blocks if each.type == "html_block")
    assert not any(each.tag == "h1" for each in blocks)
    assert any(each.info == "sh" and each.content.startswith(HOSTILE[:-4]) for each in blocks)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>&~|#@$!-+=.:1a \n", "://", "&amp;", "    "]), max_size=12).map(
        "".join
    )
)
def test_escaped_text_reads_back_the_same(raw):
    escaped = markdown.text(raw)
    for source in (markdown.bullets([escaped]), markdown.table([escaped], [], 1), f"### {escaped}"):
        inline = [token for each in PARSER.parse(source) for token in each.children or []]
        assert {token.type for token in inline} <= {"text", "code_inline"}
        assert "".join(token.content for token in inline) == " ".join(raw.split())


def test_summaries_fit_a_pull_request_comment():
    long = "\N{GRINNING FACE}" * 5000
    fault = make_fault(symptom=long, case=long, message=long, nodes=[long] * 100)
    gate = varied_gate()
    gate.changes = [replace(gate.changes[0], summary=long, fault=fault)] * 500
    for summary in (markdown_summary(results_of(*[fault] * 500)), gate_summary(gate)):
        assert len(summary.encode()) <= 60_000
        assert "kernelproof replay" in summary
        assert "left out" in PARSER.parse(summary)[-2].content


def test_the_terminal_stays_short_when_most_operators_fail():
    results = large_results(faults=400)
    for section in results.sections:
        section.counts["failed"] = 1
        section.reasons.append(Reason("not run", f"{section.op} 1: not reviewed", 0))
    results.problems = [f"problem {number}" for number in range(100)]
    text = outcome_text(results, Path("out"))
    assert len(text.splitlines()) < 350
    for words in ("and 180 more faults", "and 110 more faults", "and 50 more problems", " failing)"):
        assert words in text
    assert text.count("not reviewed") == 1


def test_all_wrong_outputs_are_named():
    one, other = np.zeros(2), np.ones(2)
    outputs = {"Y": (one, other), "Y_h": (one, one), "Y_c": (one, one[:1])}
    evidence = tuple(
        Evidence(expected, got=got, wrong=expected != got if name != "Y_c" else None, name=name)
        for name, (expected, got) in outputs.items()
    )
    results = results_of(replace(make_fault(), evidence=evidence))
    assert "wrong outputs: Y, Y_c" in outcome_text(results, Path("out"))
    assert "wrong outputs: Y, Y_c" in markdown_summary(results)


def test_commands_with_a_python_path_name_the_right_files():
    command = "PYTHONPATH=lib kernelproof replay out/failures/a1 --target python:m:f"
    fault = replace(make_fault(), command=command, folder="failures/a1", repro="failures/a1/repro.py")
    assert "python out/failures/a1/repro.py" in outcome_text(results_of(fault), Path("out"))
    assert command.replace("out/", "") in markdown_summary(results_of(fault))
