"""Users' modules are found where pytest finds them, and stand in for none of ours."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import python_target
from pytest_project import SUITE, XDIST, run_pytest

from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@pytest.mark.parametrize("jobs", [(), XDIST], ids=["forked", "spawned"])
def test_the_ini_file_alone_finds_the_target_and_its_fault_replays(tmp_path, jobs):
    adapters, source = tmp_path / "my adapters", tmp_path / "source"
    adapters.mkdir()
    source.mkdir()
    (tmp_path / "conftest.py").write_text(f"import sys\nsys.path.append({str(source)!r})\n")
    (source / "runtime.py").write_text("def spoil(output): return output[None]\n")
    (adapters / "onnxruntime.py").write_text("raise ImportError('shadowed')\n")
    target = python_target(adapters, "import runtime\noutput = runtime.spoil(output)")
    ours = f"target={target} op=HannWindow check=agreement profile=quick jobs=1 out=out".split()
    lines = ["[pytest]", "pythonpath = 'my adapters'", *(f"kernelproof_{option}" for option in ours)]
    (tmp_path / "pytest.ini").write_text("\n".join(lines))
    run = run_pytest(tmp_path, *SUITE, *jobs, **ONE_THREAD).expect(1)
    assert run.section("HannWindow")["votes"]["agreed"]
    fault = run.faults[0]
    assert fault["symptom"].startswith("wrong shape")
    assert "my adapters:source" in fault["command"]
    if jobs:
        return  # The command is the same, and replaying it takes seconds.

    (adapters / "onnxruntime.py").unlink()
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    again = subprocess.run(
        fault["command"], shell=True, cwd=tmp_path, env=os.environ | path, capture_output=True, text=True
    )
    assert (again.returncode, "wrong shape" in again.stdout) == (1, True), again.stdout + again.stderr


def test_a_command_names_folders_only_for_a_module_that_needs_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "added")
    (tmp_path / "added").mkdir()
    for file in ("near.py", "added/far.py"):
        (tmp_path / file).touch()

    def command(target, *plugins):
        return Settings(TargetSpec.parse(target), plugins=plugins).command("auto", "", "Pad")

    assert command("python:near:run").startswith("kernelproof check")
    assert command("backend:onnxruntime.backend").startswith("kernelproof check")
    assert command("backend:far").startswith("PYTHONPATH=added")
    assert command("ort", "far").startswith("PYTHONPATH=added")
