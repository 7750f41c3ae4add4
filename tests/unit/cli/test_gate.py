import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import QUICK, REPOSITORY, kernelproof, python_target

from kernelproof.core.errors import SetupError
from kernelproof.gate import changes as compare
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.run.compile_check import Compiled
from kernelproof.targets.git import checked_out
from kernelproof.targets.spec import TargetSpec


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def committed(folder, source, name):
    """A repository whose main branch has a copy of `source`."""
    shutil.copytree(
        source, folder / name, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
    )
    (folder / name).chmod(0o755)
    (folder / ".gitignore").write_text("reports/\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder / name


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def changes(run, direction="worse"):
    return [change for change in run.read("gate.json")["changes"] if change["direction"] == direction]


def test_a_comment_passes_and_the_repository_is_untouched(tmp_path):
    source = committed(tmp_path, REPOSITORY / "kernels", "kernels") / "cuda" / "constant_of_shape.cu"
    source.write_text(source.read_text() + "// A remark.\n")
    git(tmp_path, "add", ".")
    before = git(tmp_path, "status", "--porcelain", "--ignored"), (tmp_path / ".git/index").read_bytes()
    arguments = (
        "--target",
        "kernels:kernels",
        "--base",
        "git:main",
        "--op",
        "ConstantOfShape",
        "--device",
        "host",
    )
    run = kernelproof(tmp_path, "gate", *arguments, *QUICK).expect(0)
    assert run.read("gate.json")["changes"] == []
    assert "speed" in run.read("gate.json")["not_run"]
    assert (run.out / "summary.md").read_text()
    assert (tmp_path / ".git/index").read_bytes() == before[1]
    assert git(tmp_path, "status", "--porcelain", "--ignored") == before[0] + "!! reports/\n"

    source.write_text(source.read_text() + "int broken(\n")
    broken = kernelproof(tmp_path, "gate", *arguments, *QUICK).expect(1)
    assert {change["aspect"] for change in changes(broken)} == {"compilation"}


def test_a_change_that_adds_an_operator_passes_unless_it_is_wrong_and_one_that_loses_it_fails(tmp_path):
    folder, added = (
        committed(tmp_path, REPOSITORY / "kernels", "kernels"),
        Path(__file__).with_name("new_operator"),
    )
    # One operator keeps the gate short, and shows that it runs what either side has.
    launchers = folder / "launchers" / "__init__.py"
    only_one = launchers.read_text() + 'LAUNCHERS = {"ConstantOfShape": ConstantOfShape}\n'
    launchers.write_text(only_one)
    git(tmp_path, "commit", "-am", "Keep one operator")
    shutil.copy(added / "identity.cu", folder / "cuda")
    shutil.copy(added / "identity.py", folder / "launchers")
    launchers.write_text(only_one + 'from .identity import Identity\nLAUNCHERS["Identity"] = Identity\n')
    arguments = "gate", "--target", "kernels:kernels", "--base", "git:main", "--device", "host", *QUICK

    run = kernelproof(tmp_path, *arguments).expect(0)
    assert {change["op"] for change in changes(run, "better")} == {"Identity"}
    assert all(
        run.section("Identity", check)["counts"]["passed"] for check in ("agreement", "capture", "rejection")
    )

    edit(folder / "cuda" / "identity.cu", "byte < count", "byte < count - 1")
    worse = changes(kernelproof(tmp_path, *arguments, "--op", "Identity").expect(1))
    assert {(change["op"], change["base"]) for change in worse} == {("Identity", "declined")}

    git(tmp_path, "add", ".")
    git(tmp_path, "commit", "-m", "Add Identity")
    launchers.write_text(only_one)
    assert [change["key"] for change in changes(kernelproof(tmp_path, *arguments).expect(1))] == [
        "Identity is lost"
    ]


OLD_FAULT = 'if node.attributes.get("mode") == "edge" and output.dtype == np.float32: output += 1\n'
MENDED = "if output.dtype == np.uint8 and output.size: output += 1\n"
NEW_FAULT = (
    'if node.attributes.get("mode") == "wrap" and output.dtype != object: output = np.zeros_like(output)\n'
)
NARROWED = 'if output.dtype == np.float16: raise NotImplementedError("no float16")\n'


def test_old_faults_neither_fail_the_gate_nor_hide_new_ones(tmp_path):
    base, target = (
        python_target(tmp_path, OLD_FAULT + MENDED, "base"),
        python_target(tmp_path, NARROWED + OLD_FAULT + NEW_FAULT),
    )
    arguments = "gate", "--target", target, "--base", base, "--op", "Pad", *QUICK
    run = kernelproof(tmp_path, *arguments).expect(1)
    worse = [change for change in changes(run) if change["fault"]["check"] == "agreement"]
    assert {change["target"]: change["fault"]["where"] for change in worse} == {
        "failed": {"mode": ["wrap"]},
        "declined": {"dtype": ["float16"]},
    }
    assert [change["base"] for change in changes(run, "better")] == ["failed (wrong values)"]

    entries = [
        f'[[regression]]\nkey = "{change["key"]}"\nreason = "Agreed <on> Tuesday"\n'
        for change in changes(run)
    ]
    (tmp_path / "known.toml").write_text("".join(entries))
    accepted = kernelproof(tmp_path, *arguments, "--known", "known.toml").expect(0)
    assert "Tuesday" in (accepted.out / "summary.md").read_text()


def test_a_base_that_does_not_say_what_it_has_is_taken_to_have_the_first_seven(tmp_path):
    base = python_target(tmp_path, "if node.op == 'Add': raise KeyError(node.op)", "base")
    target = python_target(
        tmp_path, "if node.op == 'Add' and output.size > 9: output = np.zeros_like(output)"
    )
    with (tmp_path / "mine.py").open("a") as module:
        module.write("OPERATORS = ['Add']\n")
    worse = changes(kernelproof(tmp_path, "gate", "--target", target, "--base", base, *QUICK).expect(1))
    assert {change["op"] for change in worse if change["key"].endswith(" is lost")} == set(FIRST_SEVEN)
    assert any((change["op"], change["target"]) == ("Add", "failed") for change in worse)


def test_error_that_grows_inside_its_bound_is_worse(tmp_path):
    sloppy = python_target(tmp_path, "if output.dtype == np.float32: output += np.float32(2e-7)")
    base = python_target(tmp_path, "", "base")
    run = kernelproof(
        tmp_path, "gate", "--target", sloppy, "--base", base, "--op", "HannWindow", *QUICK
    ).expect(1)
    assert {change["aspect"] for change in changes(run)} == {"accuracy"}


def test_the_crate_in_its_own_repository(tmp_path, upstream_dir):
    pad = committed(tmp_path, next(upstream_dir.rglob("onehot.rs")).parent, "kernels") / "pad.rs"
    arguments = (
        "gate",
        "--target",
        "upstream:kernels",
        "--base",
        "git:main",
        "--op",
        "Pad",
        "--device",
        "host",
        *QUICK,
    )
    pad.write_text(pad.read_text() + "\nfn more() {}\n")
    run = kernelproof(tmp_path, *arguments).expect(0)
    assert [text.split(":")[0] for text in run.read("gate.json")["not_judged"]] == ["pad.rs"]
    edit(pad, "? dimension - 1 :", "? 0 :")
    (change,) = changes(kernelproof(tmp_path, *arguments).expect(1))
    assert change["fault"]["where"]["mode"] == ["edge"]


def test_a_base_that_cannot_be_had_gives_the_remedy(tmp_path):
    folder = committed(tmp_path / "full", REPOSITORY / "examples", "kernels")
    git(tmp_path, "clone", "--depth", "1", (tmp_path / "full").as_uri(), "shallow")
    (folder.parent / "new").mkdir()
    for ref, target, remedy in [
        ("absent", f"kernels:{folder}", "git fetch"),
        ("--all", f"kernels:{folder}", "has no commit"),
        ("main", f"kernels:{tmp_path / 'shallow' / 'kernels'}", "--unshallow"),
        ("main", f"kernels:{folder.parent / 'new'}", "has no folder new"),
        ("main", f"kernels:{tmp_path}", "git repository"),
        ("main", "ort", "with a folder"),
    ]:
        with pytest.raises(SetupError, match=remedy), checked_out(ref, TargetSpec.parse(target)):
            pass


def test_new_spills_and_lost_architectures():
    base = [
        Compiled("a", 75),
        Compiled("b", 75, spill_bytes=8),
        Compiled("c", 120),
        Compiled("d", 90, error="old"),
    ]
    target = [
        Compiled("a", 75, spill_bytes=4),
        Compiled("b", 75, spill_bytes=8),
        Compiled("c", 120, error="new"),
        Compiled("d", 90),
    ]
    assert {change.key: change.direction for change in compare.compilation("Pad", base, target)} == {
        "Pad spills: a for sm_75": "worse",
        "Pad does not compile for sm_120": "worse",
        "Pad builds: d for sm_90": "better",
    }


@pytest.mark.parametrize(
    ("ratio", "noise", "verdict"),
    [
        (1.0, 0.01, "same"),
        (1.03, 0.01, "same"),
        (1.15, 0.02, "slower"),
        (0.8, 0.02, "faster"),
        (1.1, 0.3, "inconclusive"),
    ],
)
def test_only_a_clear_slowdown_is_worse(ratio, noise, verdict):
    base, target = np.random.default_rng(0).lognormal(0, noise, (2, 25)) * [[100], [100 * ratio]]
    row = compare.timing("pad-halo", "Pad", base.tolist(), target.tolist())
    assert row.verdict == verdict
    assert [change.direction == "worse" for change in compare.speed([row])].count(True) == (
        verdict == "slower"
    )
