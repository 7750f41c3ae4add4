"""pytest exits 0, and leaves "passed", only for what it has checked."""

import os
import shutil
import subprocess
import sys

import pytest
from command_line import Run, python_target
from released.first_release import STORED

from kernelproof.core.out_folder import claimed

ALONE = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
CRASH = """
import os
def pytest_runtest_call(item):
    if "capture" in item.name:
        os._exit(9)
"""


@pytest.fixture
def suite(tmp_path):
    """Runs pytest into a folder that holds an earlier gate."""
    (tmp_path / "out").mkdir()
    shutil.copy(STORED / "gate.json", tmp_path / "out")

    def run(*words, body="", op="HannWindow"):
        options = f"target={python_target(tmp_path, body)} op={op} profile=quick jobs=1 out=out".split()
        command = [sys.executable, "-m", "pytest", "--pyargs", "kernelproof.suite", *words]
        command += ["-p", "kernelproof.plugin", "-p", "xdist.plugin", "--assert=plain"]
        command += [f"--kernelproof-{option}" for option in options]
        done = subprocess.run(command, cwd=tmp_path, env=ALONE, capture_output=True, text=True)
        return Run(done.returncode, done.stdout, done.stderr, tmp_path / "out")

    return run


def test_a_setup_error_leaves_no_verdict(suite):
    assert not list(suite(op="Conv").expect(2).out.iterdir())


def test_a_folder_in_use_is_refused_but_listing_needs_none(suite, tmp_path):
    with claimed(tmp_path / "out", ()):
        assert "another run is writing to out" in suite().expect(2).stderr
        suite("--collect-only").expect(0)
    assert (tmp_path / "out/gate.json").exists()


def test_skipping_every_selected_test_fails(suite):
    run = suite("-k", "compiles").expect(1)
    assert "nothing was checked" in run.stdout
    assert not list(run.out.iterdir())


def test_a_choice_of_tests_is_held_to_passing_a_case_and_names_the_rest(suite):
    results = suite("-k", "rejection", body="raise NotImplementedError").expect(1).read()
    assert (results["verdict"], results["problems"][0]) == ("failed", "no rejection case passed")
    assert "agreement of HannWindow, which did not run" in results["not_checked"]


def test_a_crash_of_xdists_worker_leaves_the_run_incomplete(suite, tmp_path):
    (tmp_path / "crash.py").write_text(CRASH)
    run = suite("-p", "crash", "-n", "1", "--max-worker-restart=0", "-k", "agreement or capture").expect(2)
    assert "ended before their checks did" in run.stdout
    assert run.read()["verdict"] == "incomplete"
    assert run.section("HannWindow")["counts"]["passed"]
