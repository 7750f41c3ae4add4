"""The command lines and pytest runs of 0.1.0. Later releases may add flags and tests."""

import json
import re
import subprocess
import sys

import pytest
from command_line import kernelproof
from released.first_release import ADAPTER, SEVEN, write_adapter, write_mixed_model

JUDGING = "--target ort --device auto --device cuda --device host --known k.toml --strict --timeout 1.5"
DRAWING = "--op Pad --op OneHot --profile quick --profile ci --profile deep --seed 1 --jobs 2"
FLAGS = {
    "check": f"a.onnx b.onnx {JUDGING} {DRAWING} --write-known k.toml --sanitize --out out",
    "replay": f"a b {JUDGING} --sanitize",
    "export": "cases --op Pad --seed 1 --count 10000",
    "gate": f"--base git:main {JUDGING} {DRAWING} --out out",
    "bench": "--target builtin --op Pad --seed 1 --out out --against torch --against git:main --sweep",
    "mutate": "--target builtin --device host --op Pad --seed 1 --jobs 2 --timeout 1.5 --out out --sample 5",
}
TESTS = ("test_agreement", "test_capture", "test_rejection", "test_compiles")


def run_suite(folder, *arguments):
    command = [sys.executable, "-P", "-m", "pytest", "-q", "--pyargs", "kernelproof.suite", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("command", FLAGS)
def test_flags(tmp_path, command):
    """Values are parsed before `--help` ends the command. Unknown flags are not, so they are looked up."""
    arguments = FLAGS[command].split()
    run = kernelproof(tmp_path, command, *arguments, "--help").expect(0)
    assert {word for word in arguments if word.startswith("--")} <= set(re.findall(r"--[a-z-]+", run.stdout))


def test_version(tmp_path):
    assert re.match(r"kernelproof \d+\.\d+", kernelproof(tmp_path, "--version").expect(0).stdout)


def test_the_suites_test_ids(tmp_path):
    listed = re.findall(r"test_conformance\.py::(\w+)\[(\w+)\]", run_suite(tmp_path, "--collect-only"))
    assert [(test, op) for test, op in listed if test in TESTS] == [(t, op) for t in TESTS for op in SEVEN]


def test_pytest_options(tmp_path):
    write_adapter(tmp_path)
    write_mixed_model(tmp_path)
    (tmp_path / "known.toml").write_text("format_version = 1\n")
    options = (
        f"target={ADAPTER} device=host op=HannWindow model=mixed.onnx profile=quick seed=3 jobs=1 "
        "known=known.toml write-known=new.toml strict timeout=600 out=out"
    )
    run_suite(tmp_path, *(f"--kernelproof-{option}" for option in options.split()))
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    expected = {"target": ADAPTER, "models": ["mixed.onnx"], "profile": "quick", "seed": 3, "strict": True}
    assert {key: results["run"][key] for key in expected} == expected
    assert {section["op"] for section in results["sections"]} == {"HannWindow"}
    assert (tmp_path / "new.toml").exists()


def test_the_pytest_option_for_sanitizers(tmp_path):
    """Apart from the others, since a `python:` target cannot take it."""
    assert "test_agreement[Pad]" in run_suite(tmp_path, "--collect-only", "--kernelproof-sanitize")
