"""Run by `tox -e package`, against an installed wheel with no extras."""

import json
import os
import subprocess
import sys
from pathlib import Path

import kernelproof
from kernelproof import backend

REPOSITORY = Path(__file__).parents[2]
INSTALLED = Path(kernelproof.__file__).parent
FOLDERS = {
    "src/kernelproof": "",
    "kernels": "kernels",
    "references": "references",
    "tests/conformance": "suite",
}


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in found if "__pycache__" not in path.parts}


def test_the_wheel_holds_every_source_file_under_one_name():
    assert INSTALLED.parent.name == "site-packages"
    sources = {Path(there) / path for here, there in FOLDERS.items() for path in files(REPOSITORY / here)}
    assert files(INSTALLED) == sources
    assert not {path.name for path in INSTALLED.parent.iterdir()} & {
        "kernels",
        "references",
        "src",
        "tests",
    }


def test_check_works_in_any_folder_and_writes_only_to_out_and_the_cache(tmp_path):
    work, home = tmp_path / "work", tmp_path / "home"
    (work / "kernelproof").mkdir(parents=True)  # As in a crate with launch rules of its own.
    (work / "conftest.py").write_text("raise SystemExit('the user's conftest was loaded')")
    (work / "pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    home.mkdir()
    before = files(INSTALLED), files(work)
    command = [Path(sys.executable).with_name("kernelproof"), "check", "--op", "OneHot", "--profile", "quick"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    done = subprocess.run(
        [*command, "--out", tmp_path / "out"], cwd=work, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (files(INSTALLED), files(work)) == before
    assert {path.parts[:2] for path in files(home)} == {(".cache", "kernelproof")}
    sections = {s["check"]: s for s in json.loads((tmp_path / "out/results.json").read_text())["sections"]}
    assert sections["agreement"]["counts"].keys() - {"declined"} == {"passed"}
    assert sections["compile"]["counts"].keys() == {"not run"}


def test_the_installed_package_draws_the_cases_that_a_checkout_does(tmp_path):
    """Hypothesis treats modules outside site-packages as the user's own."""
    (tmp_path / "kernelproof").mkdir()
    for path in files(INSTALLED):
        (tmp_path / "kernelproof" / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "kernelproof" / path).write_bytes((INSTALLED / path).read_bytes())
    exported = []
    for options in (["-P"], []):
        folder = tmp_path / f"cases{len(exported)}"
        subprocess.run(
            [sys.executable, *options, "-m", "kernelproof", "export", folder], cwd=tmp_path, check=True
        )
        exported.append({path.name for path in folder.iterdir()})
    assert exported[0] == exported[1]
    assert len(exported[0]) == 100 * len(backend.OPERATORS)
