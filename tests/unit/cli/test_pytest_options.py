"""Options from pytest's configuration file, and those whose value pytest takes for a path."""

import json
import shutil
from dataclasses import fields

import pytest
from pytest_project import SUITE, XDIST, run_pytest
from released.first_release import STORED

from kernelproof.core.errors import SetupError
from kernelproof.core.shard import Shard
from kernelproof.pytest_options import require_intended_ini, settings_of
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

VALUES = {
    "target": "kernels:ours",
    "device": "host",
    "op": ["Pad", "OneHot"],
    "check": ["capture"],
    "plugin": ["more"],
    "profile": "quick",
    "seed": 3,
    "jobs": 99,
    "known": "known.toml",
    "write_known": "new.toml",
    "strict": True,
    "sanitize": True,
    "constants": True,
    "min_passed": 50,
    "timeout": 1.5,
    "out": "my reports",
    "model": ["a.onnx"],
}
NATIVE = pytest.param(
    "pyproject.toml",
    "tool.pytest",
    marks=pytest.mark.skipif(pytest.version_tuple < (9,), reason="[tool.pytest] came with pytest 9"),
)
FILES = [
    ("pytest.ini", "pytest"),
    ("tox.ini", "pytest"),
    ("pyproject.toml", "tool.pytest.ini_options"),
    NATIVE,
]
LIGHT = "import sys\ndef test_light():\n    assert not {'onnx', 'numpy'} & sys.modules.keys()\n"


def write_ini(folder, values, file="pytest.ini", table="pytest", more=""):
    def text(value):
        if file.endswith(".toml"):
            return json.dumps(value)
        return "\n  ".join(value) if isinstance(value, list) else value

    lines = [f"kernelproof_{name} = {text(value)}" for name, value in values.items()]
    (folder / file).write_text("\n".join([f"[{table}]", *lines, more]))


@pytest.fixture
def configured(monkeypatch):
    """pytest's configuration for a command line, without a session."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def parse(folder, *arguments):
        found = []

        class Stop:
            @pytest.hookimpl(tryfirst=True)
            def pytest_cmdline_main(self, config):
                found.append(config)
                return 0

        monkeypatch.chdir(folder)
        pytest.main(["-p", "kernelproof.plugin", "--assert=plain", "-s", *arguments], [Stop()])
        return found[0]

    return parse


@pytest.fixture
def project(tmp_path):
    """It has a test of its own, and an earlier report."""
    folder = tmp_path / "project"
    (folder / "out").mkdir(parents=True)
    shutil.copy(STORED / "gate.json", folder / "out")
    (folder / "test_theirs.py").write_text(LIGHT)
    return folder


@pytest.mark.parametrize(("file", "table"), FILES)
def test_every_option_can_be_in_the_file_and_paths_start_there(tmp_path, configured, file, table):
    write_ini(tmp_path, VALUES, file, table)
    for folder in ("ours", "below"):
        (tmp_path / folder).mkdir()
    settings = settings_of(configured(tmp_path / "below"))
    assert [f.name for f in fields(Settings) if getattr(settings, f.name) == getattr(Settings(), f.name)] == [
        "shard",  # It does not go with write_known.
        "base",
    ]
    write_ini(tmp_path, {"shard": "2/3"}, file, table)
    assert settings_of(configured(tmp_path)).shard == Shard(2, 3)
    assert settings.target == TargetSpec("kernels", str(tmp_path / "ours"))
    assert (settings.out, settings.models) == (tmp_path / "my reports", (tmp_path / "a.onnx",))
    assert (settings.ops, settings.seed, settings.timeout) == (("Pad", "OneHot"), 3, 1.5)


def test_the_command_line_overrides_the_file(tmp_path, configured):
    write_ini(tmp_path, {"op": ["Pad"], "seed": 3, "strict": True, "profile": "deep"})
    words = "--kernelproof-op=OneHot --kernelproof-seed=0 -o kernelproof_strict=false"
    settings = settings_of(configured(tmp_path, *words.split()))
    assert (settings.ops, settings.seed, settings.strict, settings.profile) == (("OneHot",), 0, False, "deep")


@pytest.mark.parametrize(("file", "table"), [FILES[0], NATIVE])
@pytest.mark.parametrize(
    ("name", "value"),
    [("profile", "fast"), ("check", ["all"]), ("jobs", 0), ("seed", 1.5), ("strict", "2"), ("target", "gpu")],
)
def test_a_bad_value_is_refused_by_name(tmp_path, configured, file, table, name, value):
    write_ini(tmp_path, {name: value}, file, table)
    with pytest.raises(SetupError, match=f"the ini option kernelproof_{name}: "):
        settings_of(configured(tmp_path))


@pytest.mark.parametrize("jobs", [(), XDIST], ids=["alone", "xdist"])
def test_a_bad_file_leaves_no_verdict_whatever_is_selected(project, jobs):
    write_ini(project, {"out": "out", "profile": "fast"})
    run = run_pytest(project, *SUITE, "-k", "Pad", *jobs).expect(2)
    assert "kernelproof_profile: expected one of quick, ci, deep, not 'fast'" in run.stdout + run.stderr
    assert not list(run.out.iterdir())


@pytest.mark.parametrize("jobs", [(), XDIST], ids=["alone", "xdist"])
def test_standing_options_leave_other_tests_alone(project, jobs):
    write_ini(project, {"out": "out", "seed": "bad"}, more="addopts = --kernelproof-target=python:absent:run")
    run = run_pytest(project, "-q", *jobs).expect(0)
    assert "kernelproof" not in run.stdout
    assert (run.out / "gate.json").exists()


def test_standing_options_keep_the_report_if_the_suite_is_deselected(project):
    write_ini(project, {"out": "out", "target": "ort"})
    (project / "test_theirs.py").write_text("def test_other(): pass")
    run = run_pytest(project, *SUITE, "test_theirs.py", "-k", "test_other").expect(0)
    assert (run.out / "gate.json").exists()


def test_a_typed_option_fails_a_run_without_the_suite(project):
    (project / "test_theirs.py").write_text("def test_other(): pass")
    run = run_pytest(project, "--kernelproof-seed=0").expect(1)
    assert "nothing was checked, since no test of the suite ran" in run.stdout


def test_a_space_that_loses_the_file_is_refused(project):
    write_ini(project, {"target": "ort"})
    (project.parent / "reports").mkdir()
    typed = run_pytest(project, *SUITE, "--kernelproof-out", "../reports")
    for run in (typed, run_pytest(project, PYTEST_ADDOPTS="--kernelproof-out ../reports")):
        assert "write --kernelproof-out=../reports." in run.expect(2).stderr


def test_a_space_is_refused_under_xdist_before_the_folder_exists(project):
    write_ini(project, {"target": "ort"})
    run = run_pytest(project, *SUITE, *XDIST, "--kernelproof-out", "../reports").expect(2)
    assert "write --kernelproof-out=../reports." in run.stderr


def test_only_a_space_that_changes_the_file_is_refused(project, configured):
    write_ini(project, {})
    (project.parent / "known.toml").touch()
    (project / "ort").mkdir()
    write_ini(project / "ort", {})
    for harmless in ("out out", "out ../new", "known ../known.toml -c pytest.ini", "strict .."):
        require_intended_ini(configured(project, *f"--kernelproof-{harmless}".split()))
    for harmful in ("known ../known.toml", "target ort"):
        with pytest.raises(SetupError, match=f"write --kernelproof-{harmful.replace(' ', '=')}"):
            require_intended_ini(configured(project, *f"--kernelproof-{harmful}".split()))
