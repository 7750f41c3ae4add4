"""The gate on `cuda:` targets: each side runs its own files, and each change is judged or listed."""

import json
import shutil
import sys
from importlib.util import module_from_spec, spec_from_file_location
from types import SimpleNamespace

import pytest
from command_line import QUICK, kernelproof
from users_repository import HEADER, HELPER, RULES, SOURCE, UsersRepository, git

from kernelproof.cli import main
from kernelproof.core.errors import SetupError
from kernelproof.core.gate_results import GateResults
from kernelproof.core.results import Results, Section
from kernelproof.devices.errors import DeviceUnavailable
from kernelproof.devices.nvrtc import nvrtc_version
from kernelproof.gate import cuda_sources
from kernelproof.gate.coverage import account_for_files
from kernelproof.run.progress import Progress
from kernelproof.run.settings import Settings
from kernelproof.run.used_files import as_of_commit
from kernelproof.targets.spec import TargetSpec

slow = pytest.mark.assurance


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setattr(cuda_sources, "ARCHITECTURES", (90,))
    return UsersRepository(tmp_path)


@pytest.fixture
def nvrtc():
    try:
        nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))


def accounted(target, base=None, launched=("negate<float>",)):
    """Of a gate that has compared Neg, by default against the last commit."""
    spec = TargetSpec.parse(target)
    scope, pool = SimpleNamespace(ops=["Neg"]), SimpleNamespace(spread=map)
    runner = SimpleNamespace(settings=Settings(spec), scope=scope, pool=pool, progress=Progress())
    section = Section("Neg", "agreement", graded=1, launched=list(launched))
    found = GateResults(None, Results(None, [section]), [])
    if base:
        account_for_files(runner, TargetSpec.parse(base), False, found)
    else:
        with as_of_commit("main", spec) as old:
            account_for_files(runner, old, True, found)
    return dict(text.split(": ", 1) for text in found.not_judged), [one.key for one in found.regressions]


def gate(repository, *more):
    out = repository.root.parent / "out"
    arguments = ["--target", repository.target, "--device=host", "--profile=quick", "--jobs=1", *more]
    status = main(["gate", "--base=git:main", f"--out={out}", *arguments])
    changes = json.loads((out / "gate.json").read_text())["changes"]
    return status, [change["key"] for change in changes if change["direction"] == "worse"]


@pytest.mark.parametrize(
    ("name", "old", "new", "key"),
    [
        (HEADER, "-value", "value", "Neg agreement: wrong values"),
        pytest.param(HELPER, "min(-(-count // threads), 4)", "count // threads", "unwritten", marks=slow),
        pytest.param("settings.json", "64", "2048", "invalid launch", marks=slow),
        pytest.param(RULES, '["float32"]', '["float32"], versions=13', "declined", marks=slow),
        pytest.param(HEADER, "return -value;", 'asm("nop;"); return -value;', "not run", marks=slow),
    ],
)
def test_a_fault_outside_the_folder_is_a_regression(repository, name, old, new, key):
    repository.edit(name, old, new)
    status, worse = gate(repository)
    assert status == 1
    assert any(key in one for one in worse), worse


@slow
def test_a_fix_a_comment_and_a_rename_are_none(repository):
    repository.edit(HEADER, "-value", "value")
    repository.commit()
    repository.edit(HEADER, "return value;", "return -value; /* Mended. */")
    git(repository.root, "mv", SOURCE, "src/renamed.cu")
    repository.edit(RULES, "negate.cu", "renamed.cu")
    (repository.root / "kernels" / "spare.cu").unlink()
    assert gate(repository) == (0, [])


@slow
def test_a_plugins_operator_is_compared(repository):
    repository.turn_to_a_plugin()
    repository.commit()
    repository.edit(HEADER, "-value", "value")
    options = ("--base=git:main", "--target=cuda:kernels", "--plugin=quick_gelu", "--jobs=1", *QUICK)
    assert "WORSE QuickGelu" in kernelproof(repository.root, "gate", *options).expect(1).stdout


def test_what_ran_is_not_listed_and_neither_are_comments_and_moves(repository):
    repository.edit(SOURCE, "long long i =", "int i =")
    repository.edit(SOURCE, "    negate<<<", "    // One launch.\n\n  negate <<<")
    repository.edit(HELPER, "4", "8")
    repository.edit("settings.json", "64", "32")
    git(repository.root, "mv", SOURCE, "kernels/negate.cu")
    repository.edit(RULES, "../src/", "")
    assert accounted(repository.target) == ({}, [])


def test_host_code_and_kernels_that_were_not_launched_are_listed(repository, nvrtc):
    repository.edit(HEADER, "+ 63", "+ 62")
    repository.edit(HEADER, "value * 2", "value * 3")
    repository.edit(SOURCE, "LAUNCH_THREADS 64", "LAUNCH_THREADS 32")
    assert accounted(repository.target)[0] == {
        f"../{HEADER}": "host code changed, and it does not run (blocks_for); "
        "code changed that no launched kernel reaches (doubled)",
        f"../{SOURCE}": "code changed that no launched kernel reaches (LAUNCH_THREADS)",
    }


def test_an_entry_that_no_case_launched_is_listed(repository):
    repository.edit(SOURCE, "long long i =", "int i =")
    listed, _ = accounted(repository.target, launched=())
    assert listed == {f"../{SOURCE}": "code changed that no launched kernel reaches (negate)"}


@pytest.mark.parametrize(("new", "is_broken"), [("y[1]", False), ("z[0]", True)])
def test_a_file_that_no_rule_names_is_compiled_with_the_rules_settings(repository, nvrtc, new, is_broken):
    repository.edit("kernels/spare.cu", "y[0]", new)
    listed, broken = accounted(repository.target)
    assert bool(broken) == is_broken
    assert listed["spare.cu"].startswith("changed, and no operator")
    assert listed["spare.cu"].endswith("no longer compiles" if is_broken else "its changed CUDA compiles")


def test_the_rules_of_an_operator_that_was_left_out_are_listed(repository):
    other = repository.root / "kernels" / "other.py"
    other.write_text((repository.root / RULES).read_text().replace('"Neg"', '"Abs"'))
    assert accounted(repository.target)[0] == {"other.py": "added, and no output of Abs was compared"}


def test_a_rule_that_asks_more_of_its_callers_is_a_regression(repository):
    repository.edit(RULES, '["float32"]', '["float32"], alignment=16, repeats=False')
    repository.edit(RULES, "defines=", "min_architecture=80, defines=")
    worse = ["Neg assumes more alignment", "Neg no longer repeats", "Neg needs a newer GPU"]
    assert accounted(f"{repository.target}/rules.py")[1] == worse
    repository.commit()
    git(repository.root, "checkout", "HEAD~", "--", ".")
    assert accounted(repository.target)[1] == []


def test_a_changed_plugin_is_listed_and_one_from_elsewhere_is_not(repository, tmp_path, monkeypatch):
    for name, path in (("inside", repository.root / "plugin.py"), ("outside", tmp_path / "plugin.py")):
        path.touch()
        monkeypatch.setitem(sys.modules, name, module_from_spec(spec_from_file_location(name, path)))
    repository.commit()
    assert accounted(repository.target) == ({}, [])
    (repository.root / "plugin.py").write_text("OPERATORS = []")
    assert accounted(repository.target)[0] == {
        "../plugin.py": "changed, and as part of a plugin it was the same on both sides"
    }


def test_another_folder_as_the_base(repository):
    shutil.copytree(repository.root / "kernels", repository.root / "next")
    shutil.copy(repository.root / SOURCE, repository.root / "src" / "next.cu")
    repository.edit("next/rules.py", "negate.cu", "next.cu")
    repository.edit("src/next.cu", "buffers[0]", "buffers[2]")
    listed, _ = accounted(f"cuda:{repository.root / 'next'}", base=repository.target)
    assert listed == {"../src/next.cu": "host code changed, and it does not run (launch_negate)"}


@pytest.mark.parametrize("name", [HEADER, HELPER, "settings.json"])
def test_the_base_never_reads_a_changed_file_of_the_working_tree(repository, name):
    repository.edit(RULES, "Path(__file__).parent.parent", f"Path({str(repository.root)!r})")
    repository.edit(RULES, '"../include"', 'ROOT / "include"')
    repository.commit()
    assert accounted(repository.target) == ({}, [])
    with (repository.root / name).open("a") as file:
        file.write("\n")
    with pytest.raises(SetupError, match=f"would read the working tree's .*{name}"):
        accounted(repository.target)
