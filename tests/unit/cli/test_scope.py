"""Which operators and checks run."""

import json
import subprocess
import sys

import pytest
from command_line import QUICK, kernelproof, python_target

from kernelproof import backend
from kernelproof.cli import main
from kernelproof.core.errors import SetupError
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.operators.registry import FAMILY_OF, OPERATORS
from kernelproof.run.options import settings_from
from kernelproof.run.scope import Scope

MORE = len(OPERATORS) - len(FIRST_SEVEN)


def scope(target, *ops):
    return Scope.of(settings_from({"target": target, "op": ops}))


def family(name):
    return [op for op in OPERATORS if FAMILY_OF[op] == name]


def listing(folder, names):
    (folder / "listing.py").write_text(f"OPERATORS = {names}\ndef run(model, inputs): ...\n")
    return "python:listing:run"


def test_ops_lists_each_operator_with_its_family_versions_and_kernel(capsys):
    assert main(["ops"]) == 0
    rows = [line.replace(",", "").split() for line in capsys.readouterr().out.splitlines()[2:]]
    assert rows == [
        [
            op,
            FAMILY_OF[op],
            *map(str, OPERATORS[op].reference.versions),
            "yes" if op in backend.OPERATORS else "no",
        ]
        for op in OPERATORS
    ]


@pytest.mark.parametrize("target", ["ort", "exec:runner", "backend:onnxruntime.backend"])
def test_a_target_that_does_not_say_gets_the_first_seven_and_is_told_of_the_rest(target):
    assert scope(target).ops == list(FIRST_SEVEN)
    assert scope(target).not_checked == [f"{MORE} more operators, which --op all would check"]
    assert (scope(target, "all").ops, scope(target, "all").not_checked) == (list(OPERATORS), [])


def test_families_and_names_add_up_in_the_registrys_order():
    assert scope("ort", "reduce", "add", "Binary").ops == family("binary") + family("reduce")


def test_a_target_that_says_gets_what_it_has(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (scope("builtin").ops, scope("builtin").not_checked) == (list(backend.OPERATORS), [])
    assert scope("builtin", "layout").ops == ["ConstantOfShape", "Pad"]
    assert scope("builtin", "layout").not_checked[0].startswith("builtin lacks Concat, Split")
    listed = scope(listing(tmp_path, {"TopK": 1, "Add": 2, "Ad": 3}))
    assert listed.ops == ["Add", "TopK"]
    assert [note.partition(",")[0] for note in listed.not_checked] == [
        "python:listing:run lacks ConstantOfShape",
        "Ad",
    ]
    assert scope(listing(tmp_path, {"pad": 1})).ops == list(FIRST_SEVEN)
    assert scope(listing(tmp_path, "[int, float]")).ops == list(FIRST_SEVEN)
    for names, cause in [("'Add'", "should be a list of names"), ("[]", "has no operator")]:
        with pytest.raises(SetupError, match=cause):
            scope(listing(tmp_path, names))


def test_a_crate_gets_the_operators_of_its_files(tmp_path):
    (tmp_path / "window.rs").touch()
    assert scope(f"upstream:{tmp_path}").ops == [op for op in family("signal") if op.endswith("Window")]


@pytest.mark.parametrize(
    "command", [["check", *QUICK], ["gate", "--base", "ort", *QUICK], ["mutate"], ["bench"]]
)
def test_naming_an_operator_that_the_target_lacks_fails_in_one_line(tmp_path, command):
    run = kernelproof(tmp_path, *command, "--op", "Add").expect(1)
    assert [line for line in run.stdout.splitlines() if line.startswith("FAILED") and " on " not in line] == [
        "FAILED builtin lacks the operator Add"
    ]


def test_a_family_fails_only_if_nothing_of_it_passes(tmp_path):
    only = "--check", "agreement", *QUICK, "--op", "HannWindow"
    assert kernelproof(tmp_path, "check", *only, "--op", "binary").expect(1).read()["verdict"] == "failed"
    target = python_target(tmp_path, "if node.op != 'Add': raise NotImplementedError")
    passing = kernelproof(tmp_path, "check", *only[:4], "--op", "binary", "--target", target).expect(0)
    assert passing.section("Equal")["counts"].keys() == {"declined"}
    failing = kernelproof(tmp_path, "check", *only, "--op", "binary", "--target", target).expect(1)
    assert failing.read()["problems"] == ["no agreement case of HannWindow passed"]


def test_only_the_chosen_checks_run_and_every_report_says_so(tmp_path):
    run = kernelproof(
        tmp_path, "check", "--op", "HannWindow", "--check", "rejection", "--check", "capture", *QUICK
    )
    assert [section["check"] for section in run.expect(0).read()["sections"]] == ["capture", "rejection"]
    note = "agreement, compile, which --check left out"
    assert run.read()["not_checked"] == [note]
    assert note in run.stdout
    assert note in (run.out / "index.html").read_text()
    assert "agreement, compile, which" in (run.out / "summary.md").read_text()


@pytest.mark.parametrize("check", ["capture", "compile"])
def test_a_chosen_check_that_cannot_run_is_not_green(tmp_path, check):
    arguments = "--target", "ort", "--op", "Add", "--check", "agreement", "--check", check
    assert kernelproof(tmp_path, "check", *arguments, *QUICK).expect(1).read()["problems"] == [
        f"no {check} case passed"
    ]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["target=ort", "op=Add", "op=Xor", "check=agreement"], 0),
        (["op=Add"], 1),
        (["target=ort", "op=Add", "check=compile"], 1),
    ],
)
def test_the_same_under_pytest(tmp_path, options, status):
    words = [f"--kernelproof-{option}" for option in (*options, "profile=quick", "out=out")]
    command = [sys.executable, "-m", "pytest", "--pyargs", "kernelproof.suite", *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status, done.stdout
    by_command = kernelproof(tmp_path, "check", *QUICK, *(f"--{option}" for option in options)).expect(status)
    assert (
        json.loads((tmp_path / "out/results.json").read_text())["sections"] == by_command.read()["sections"]
    )


def test_the_command_line_runs_without_pytest(tmp_path):
    (tmp_path / "pytest.py").write_text("raise ImportError('pytest was imported')")
    command = [sys.executable, "-B", "-m", "kernelproof", "check", "--target=ort", "--op=Add", *QUICK]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
