"""Declaring layouts, and what `check`, `replay`, `gate` and a bug report make of them."""

import subprocess
import sys

import pytest
from command_line import QUICK, kernelproof
from stride_mistakes import python_module, rules_folder

from kernelproof.core.errors import SetupError
from kernelproof.judge.finding import Finding
from kernelproof.run.record import Record
from kernelproof.run.summary import summarise
from kernelproof.targets.catalogue import catalogue_of
from kernelproof.targets.spec import TargetSpec

OPTIONS = "--op", "Sub", "--jobs", 1, *QUICK
LAYOUT_TRAITS = {"strided_input", "last_stride_not_1", "zero_stride", "negative_stride"}
DECLINING = """
def run(model, feeds, right=run):
    if not all(array.flags.c_contiguous or array.strides[-1] == array.itemsize for array in feeds.values()):
        raise NotImplementedError
    return right(model, feeds)
"""


def test_a_functions_fault_names_its_layout_and_replays(tmp_path):
    wrong = "--target", python_module(tmp_path, "ignores strides", 1, said="{'Sub': 'B'}")
    run = kernelproof(tmp_path, "check", *wrong, *OPTIONS, "--check", "agreement").expect(1)
    assert all(one["where"].keys() & LAYOUT_TRAITS and "strides of B=" in one["case"] for one in run.faults)
    fault = run.faults[0]
    assert "strides of B" in "".join(page.read_text() for page in run.out.rglob("*.html"))

    def script():
        return subprocess.run([sys.executable, run.out / fault["repro"]], cwd=tmp_path, capture_output=True)

    assert b"FAULT" in script().stderr
    python_module(tmp_path, "none", 1, said="")
    assert script().returncode == 0
    silent = kernelproof(tmp_path, "replay", run.out / fault["folder"], *wrong).expect(0)
    assert "does not say that it takes strided B" in silent.stdout


def test_the_gate_holds_a_target_to_what_its_base_takes(tmp_path):
    # The base would misread a strided B, and the target declines one whose last stride is not 1.
    base = python_module(tmp_path, "ignores strides", 1, said="{'Sub': 'A'}", name="base")
    target = python_module(tmp_path, said="{'Sub': 'B'}")
    with (tmp_path / "viewing.py").open("a") as file:
        file.write(DECLINING)
    found = (
        kernelproof(tmp_path, "gate", "--base", base, "--target", target, *OPTIONS)
        .expect(1)
        .read("gate.json")
    )
    assert {change["key"]: change["direction"] for change in found["changes"]} == {
        "Sub no longer takes strided A": "worse",
        "Sub now takes strided B": "better",
    }
    assert found["target"]["sections"][0]["counts"]["declined"]
    assert not found["problems"]


@pytest.mark.parametrize(("declined", "problems", "warnings"), [(20, 1, 0), (3, 0, 1)])
def test_a_layout_that_is_always_declined_does_not_pass(declined, problems, warnings):
    def record(verdict, *layouts):
        return Record("", {"version": 14}, 1, Finding(verdict, graded=verdict == "passed"), layouts=layouts)

    records = [record("passed", "strided A"), *[record("declined", "strided A", "strided B")] * declined]
    section = summarise("Sub", "agreement", records)
    assert (len(section.problems), len(section.warnings)) == (problems, warnings)
    assert "take strided B" in "".join(section.problems + section.warnings)


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("['A']", "should be True, or a dict"),
        ("{'Subb': True}", "names 'Subb'"),
        ("{'Sub': [0]}", "are A, B"),
    ],
)
def test_a_modules_mistaken_declaration_is_named(tmp_path, monkeypatch, said, cause):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "viewing", raising=False)
    with pytest.raises(SetupError, match=f"STRIDED_INPUTS in 'viewing'.*{cause}"):
        catalogue_of(TargetSpec.parse(python_module(tmp_path, said=said)), ["Sub"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("strided=['X']", "names 'X', but the inputs of Sub are A, B"),
        ("channels_last_out='C'", "True or False"),
    ],
)
def test_a_rules_mistaken_declaration_is_named(tmp_path, options, cause):
    with pytest.raises(SetupError, match=rf"(?s)rules\.py.*{cause}"):
        catalogue_of(TargetSpec.parse(rules_folder(tmp_path, options=options)), ["Sub"])


def test_a_target_that_says_nothing_claims_nothing(tmp_path):
    assert catalogue_of(TargetSpec.parse(rules_folder(tmp_path, options="")), ["Sub"]).claims == {"Sub": ()}
