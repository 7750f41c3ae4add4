"""When a run has judged enough to pass."""

from dataclasses import replace

import pytest
from report_samples import run_info

from kernelproof.core.errors import SetupError
from kernelproof.core.files import results_document
from kernelproof.judge.finding import Finding
from kernelproof.run.conclusion import conclude
from kernelproof.run.options import settings_from
from kernelproof.run.record import Record
from kernelproof.run.scope import Scope
from kernelproof.run.summary import summarise

FINDINGS = {
    "right": Finding("passed", graded=3),
    "empty": Finding("passed"),
    "declined": Finding("declined", message="no"),
    "not_run": Finding("not run", message="asm"),
    "known_wrong": Finding("known", "wrong values", graded=3),
    "known_crash": Finding("known", "crash"),
    "disputed": Finding("disputed", "a ruling", graded=3),
}


def section(op, check="agreement", **counts):
    findings = [FINDINGS[kind] for kind, count in counts.items() for _ in range(count)]
    records = [Record(str(n), {"version": 0}, 1, finding) for n, finding in enumerate(findings)]
    return summarise(op, check, records, every_cell=False)


def concluded(*sections, claims=None, **options):
    scope = replace(Scope.of(settings_from({"target": "ort", **options})), has=claims)
    return conclude(scope.outline, run_info(), list(sections), True, 1.0)


RIGHT = section("OneHot", right=5)


@pytest.mark.parametrize(
    "counts",
    [
        {"empty": 10, "not_run": 153},
        {"empty": 1, "declined": 50},
        {"not_run": 9},
        {"disputed": 9},
        {"empty": 2, "known_crash": 9},
        {"declined": 2, "known_crash": 9},
    ],
)
@pytest.mark.parametrize("ops", [[], ["all"], ["layout", "index"]])
def test_an_operator_without_a_judged_output_fails_beside_one_that_passes(counts, ops):
    results = concluded(RIGHT, section("ConstantOfShape", right=1), section("Pad", **counts), op=ops)
    (problem,) = results.problems
    assert results.verdict == "failed"
    assert problem.startswith("no non-empty output of Pad was judged")


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "passed"),
        ({"op": ["all"]}, "passed"),
        ({"op": ["OneHot", "Pad"]}, "failed"),
        ({"op": ["OneHot", "layout"]}, "failed"),
        ({"claims": ["OneHot", "Pad"]}, "failed"),
        ({"min_passed": 1}, "failed"),
    ],
)
def test_declining_throughout_is_allowed_only_for_what_nobody_promised(options, verdict):
    results = concluded(RIGHT, section("Pad", declined=8, disputed=1), **options)
    assert results.verdict == verdict
    assert "Pad: no non-empty output was judged (8 declined, 1 disputed)" in results.not_checked


def test_other_checks_do_not_stand_in_for_agreement():
    assert concluded(RIGHT, section("Pad", empty=1), section("Pad", "rejection", right=9)).verdict == "failed"


@pytest.mark.parametrize("check", ["capture", "rejection"])
@pytest.mark.parametrize("by_option", [True, False], ids=["--check", "pytest -k"])
def test_a_check_that_runs_alone_needs_a_judged_output(check, by_option):
    options = {"check": [check]} if by_option else {}
    assert concluded(section("Pad", check, right=1), **options).verdict == "passed"
    assert concluded(section("Pad", check, empty=4), **options).verdict == "failed"
    assert concluded(section("Pad", check, not_run=4), **options).verdict == "failed"


def test_rejections_alone_do_not_fail_an_operator_that_was_never_claimed():
    sections = section("OneHot", "rejection", right=1), section("Pad", "rejection", not_run=4)
    assert concluded(*sections, check=["rejection"]).verdict == "passed"
    assert concluded(*sections, check=["rejection"], claims=["OneHot", "Pad"]).verdict == "failed"


def test_recorded_wrong_values_were_judged():
    results = concluded(section("Pad", empty=2, known_wrong=9), op=["Pad"])
    assert (results.verdict, results.coverage.not_judged) == ("passed", {})


def test_steps_that_did_not_run_are_listed():
    results = concluded(section("Pad", right=1), op=["Pad", "OneHot"], check=["agreement"])
    assert "agreement of OneHot, which did not run" in results.not_checked


@pytest.mark.parametrize(("least", "verdict"), [(57, "passed"), (57.1, "failed")])
def test_min_passed_is_a_share_of_each_operators_valid_cases(least, verdict):
    sections = (
        section("OneHot", right=1000),
        section("Pad", right=57, declined=20, not_run=10, known_wrong=10, disputed=3),
        section("Pad", "capture", not_run=50),
        section("Pad", "rejection", right=500),
    )
    results = concluded(*sections, min_passed=least)
    assert results.verdict == verdict
    assert all("57 of 100 valid cases of Pad" in problem for problem in results.problems)


def test_min_passed_without_valid_cases_is_refused():
    with pytest.raises(SetupError, match="--min-passed counts valid cases"):
        concluded(check=["rejection"], min_passed=50)


def test_the_stored_results_give_the_share():
    results = concluded(RIGHT, section("Pad", empty=1, not_run=14))
    assert results_document(results)["coverage"] == {
        "cases": 20,
        "judged": 6,
        "share": 0.3,
        "operators": 2,
        "not_judged": {"Pad": "1 passed with an empty output, 14 not run"},
    }
