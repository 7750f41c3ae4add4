"""Launch-rules files that a crate took from 0.1.0."""

import shutil

import pytest
from command_line import kernelproof
from onnx import defs
from released.first_release import (
    HOST,
    SEVEN,
    STORED,
    replayed,
    unpack,
    verdicts,
    write_one_of_each,
    write_test_data,
)
from released.stand_in_crate import SOURCES, write_crate

DECLINING = '\n\nfrom ..launch import Decline\n\n\ndef plan(call):\n    raise Decline("by our own rules")\n'


@pytest.fixture(params=["stand-in", "real"])
def crate(request, tmp_path):
    root = tmp_path / "crate"
    if request.param == "stand-in":
        write_crate(root)
        return root
    # Links, so that rules can be added without writing to the checkout.
    upstream = request.getfixturevalue("upstream_dir")
    folder = min(upstream.rglob("grid_sample.rs"), key=lambda path: "cuda" not in str(path.parent)).parent
    (root / "src" / "kernels").mkdir(parents=True)
    for stem in SOURCES:
        (root / "src" / "kernels" / f"{stem}.rs").symlink_to(folder / f"{stem}.rs")
    return root


def copy_rules(tmp_path, home, addition=""):
    unpack("rules.tar.gz", tmp_path)
    (home / "kernelproof").mkdir()
    for stem in SOURCES:
        text = (tmp_path / "harness/targets/upstream/rules" / f"{stem}.py").read_text()
        (home / "kernelproof" / f"{stem}.py").write_text(text + addition)


def replay(tmp_path):
    write_one_of_each(tmp_path / "cases")
    return kernelproof(tmp_path, "replay", "cases", "--target", "upstream:crate", *HOST)


def test_unchanged_copies_of_the_built_in_files(tmp_path, crate):
    copy_rules(tmp_path, crate / "src" / "kernels")
    assert verdicts(replay(tmp_path).expect(0)) == dict.fromkeys(SEVEN, "passed")


def test_the_copies_are_what_is_used(tmp_path):
    write_crate(tmp_path / "crate")
    copy_rules(tmp_path, tmp_path / "crate" / "src" / "kernels", DECLINING)
    run = replay(tmp_path).expect(1)
    assert verdicts(run) == dict.fromkeys(SEVEN, "declined")
    assert all("by our own rules" in " ".join(lines) for _, lines in replayed(run).values())


@pytest.mark.skipif(defs.onnx_opset_version() < 29, reason="HammingWindow 29 needs onnx 1.24")
def test_the_documented_override(tmp_path, crate):
    (crate / "kernelproof").mkdir()
    shutil.copy(STORED / "examples" / "window.py.txt", crate / "kernelproof" / "window.py")
    write_test_data(tmp_path / "cases" / "newer", "HammingWindow", 29, [7])
    run = replay(tmp_path).expect(0)
    assert verdicts(run) == dict.fromkeys(SEVEN, "passed") | {"newer": "declined"}
    assert "alpha and beta are not implemented" in run.stdout
