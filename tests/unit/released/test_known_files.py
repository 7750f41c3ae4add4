"""Known-faults files that were written with 0.1.0."""

import tomllib

from command_line import kernelproof
from released.first_release import (
    CHECK_WRONG,
    HOST,
    NEGATIVE_SIZE,
    SMALL,
    STORED,
    edit,
    unpack,
    write_test_data,
    write_wrong_kernels,
)

KNOWN = STORED / "known.toml"
RECORDED = "Recorded by --write-known, and not looked into yet."
REASONS = {
    **{folder.name: RECORDED for folder in (STORED / "kernel_failures").iterdir()},
    "82e24e18840f": "Every key of a placement.",
    "b0be033c2e5c": "Their product is positive.",
}


def test_the_faults_are_known_under_the_same_ids(tmp_path):
    write_wrong_kernels(tmp_path)
    run = kernelproof(tmp_path, *CHECK_WRONG, "--known", KNOWN).expect(0)
    assert {fault["id"]: fault["reason"] for fault in run.places} == REASONS
    assert {fault["verdict"] for fault in run.places} == {"known"}
    assert run.read()["counts"]["known"]


def test_a_regression_is_accepted_by_its_key(tmp_path):
    unpack("kernels.tar.gz", tmp_path)
    edit(tmp_path / "kernels", [NEGATIVE_SIZE])
    arguments = ("--base", "builtin", "--target", "kernels:kernels", "--op", "BlackmanWindow", *SMALL)
    run = kernelproof(tmp_path, "gate", *arguments, "--known", KNOWN).expect(0)
    (entry,) = tomllib.loads(KNOWN.read_text())["regression"]
    worse = [change for change in run.read("gate.json")["changes"] if change["direction"] == "worse"]
    assert [(change["key"], change["accepted"]) for change in worse] == [(entry["key"], entry["reason"])]


def test_traits_keep_their_names_and_meanings(tmp_path):
    """A file loads only if each `where` names real traits, and holds for its witness."""
    write_test_data(tmp_path / "case", "HannWindow", 17, [4])
    kernelproof(tmp_path, "replay", "case", *HOST, "--known", STORED / "traits.toml").expect(0)

    # Without this refusal, loading would prove nothing.
    text = (STORED / "traits.toml").read_text()
    (tmp_path / "untrue.toml").write_text(text.replace("crops = true", "crops = false"))
    run = kernelproof(tmp_path, "replay", "case", *HOST, "--known", "untrue.toml").expect(2)
    assert "crops" in run.stderr
