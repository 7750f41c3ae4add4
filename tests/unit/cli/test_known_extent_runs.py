"""A scattered fault, from recording it to its growing."""

import tomllib

from command_line import QUICK, kernelproof, python_target

SPOIL = "if output.dtype.kind in 'iuf' and output.size and {}: output.reshape(-1).view(np.uint8)[-1] ^= 64"
SMALL = ("--op", "ConstantOfShape", "--check", "agreement", "--jobs", "1", *QUICK)


def test_a_recorded_fault_excuses_no_more_until_it_is_recorded_anew(tmp_path):
    few = "--target", python_target(tmp_path, SPOIL.format("output.nbytes % 7 == 3"), "few")
    every = "--target", python_target(tmp_path, SPOIL.format("True"), "every")
    known = tmp_path / "known.toml"
    kernelproof(tmp_path, "check", *few, *SMALL, "--write-known", known).expect(0)
    known.write_text(known.read_text().replace("Recorded by --write-known", "Ours"))
    before = tomllib.loads(known.read_text())["fault"][0]
    assert 0 < before["extent"][0]["failed"] < before["extent"][0]["matched"]

    grown = kernelproof(tmp_path, "check", *every, *SMALL, "--seed", 1, "--known", known).expect(1)
    assert "has grown" in grown.stdout
    assert (
        "has grown" in kernelproof(tmp_path, "replay", grown.out, *every, "--known", known).expect(1).stdout
    )

    again = kernelproof(tmp_path, "check", *every, *SMALL, "--write-known", known).expect(0)
    assert "is recorded anew" in again.stdout
    after = tomllib.loads(known.read_text())["fault"][0]
    assert after["reason"] == before["reason"]
    assert [extent["failed"] > before["extent"][0]["failed"] for extent in after["extent"]] == [True]
