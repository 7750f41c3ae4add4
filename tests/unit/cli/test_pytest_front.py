"""pytest exits 0, and leaves "passed", only for what it has checked."""

import shutil
import subprocess
import sys

import pytest
from command_line import Run, python_target
from released.first_release import STORED

from kernelproof.core.out_folder import claimed

CRASH = """
import os
def pytest_runtest_call(item):
    if "capture" in item.name:
        os._exit(9)
"""


@pytest.fixture
def options(tmp_path, monkeypatch):
    """For a run into a folder that holds an earlier gate."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "out").mkdir()
    shutil.copy(STORED / "gate.json", tmp_path / "out")
    ours = f"target={python_target(tmp_path, '')} op=HannWindow profile=quick jobs=1 out=out".split()
    theirs = "--pyargs kernelproof.suite -p kernelproof.plugin --assert=plain -p no:faulthandler -s"
    return [*theirs.split(), *(f"--kernelproof-{option}" for option in ours)]


def test_a_setup_error_leaves_no_verdict(options, tmp_path):
    assert pytest.main([*options, "--kernelproof-op=Convolve"]) == 2
    assert not list((tmp_path / "out").iterdir())


def test_a_folder_in_use_is_refused_but_listing_needs_none(options, tmp_path, capsys):
    with claimed(tmp_path / "out", ()):
        assert pytest.main(options) == 2
        assert "another run is writing to out" in capsys.readouterr().err
        assert pytest.main([*options, "--kernelproof-target=ort", "--collect-only"]) == 0
    assert (tmp_path / "out/gate.json").exists()


def test_skipping_every_selected_test_fails(options, tmp_path, capsys):
    assert pytest.main([*options, "--kernelproof-target=ort", "-k", "compiles"]) == 1
    assert "nothing was checked" in capsys.readouterr().out
    assert not list((tmp_path / "out").iterdir())


def test_a_crash_of_xdists_worker_leaves_the_run_incomplete(options, tmp_path):
    (tmp_path / "crash.py").write_text(CRASH)
    more = ["-p", "crash", "-p", "xdist.plugin", "-n", "1", "--max-worker-restart=0"]
    command = [sys.executable, "-m", "pytest", *options, *more, "-k", "agreement or capture"]
    done = subprocess.run(command, capture_output=True, text=True)
    run = Run(done.returncode, done.stdout, done.stderr, tmp_path / "out").expect(2)
    assert "ended before their checks did" in run.stdout
    assert run.read()["verdict"] == "incomplete"
    assert run.section("HannWindow")["counts"]["passed"]
