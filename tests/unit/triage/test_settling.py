"""A recorded file holds on other seeds, and for no other fault."""

import pytest
from command_line import QUICK, kernelproof, python_target

from kernelproof.judge.known import load_known

OP = "--op", "ConstantOfShape", "--check", "agreement", *QUICK
# `quick` seldom draws an int16 or a negative zero.
FAULTS = """
if output.dtype.name in ('uint8', 'int16') and output.size: output.reshape(-1)[0] ^= 1
if output.dtype == np.float32: output[output == 0] = 0
if output.ndim == 0 and output.dtype.name in ('float32', 'float64', 'int64'): output[()] = os.getpid()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("settled")
    arguments = "--target", python_target(folder, FAULTS), *OP, "--write-known", "known.toml"
    kernelproof(folder, "check", *arguments).expect(0)
    return folder


def test_each_fault_has_one_entry_that_says_how_far_it_reaches(folder):
    entries = load_known(folder / "known.toml").faults
    said = {"rank_0" in entry.where: entry for entry in entries if not entry.cause}
    assert len(entries) == 3
    assert (said[False].where, said[False].erratic) == ({"dtype": ["int16", "uint8"]}, False)
    assert said[True].erratic
    assert [entry.cause for entry in entries if entry.cause] == ["sign of zero"]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_it_is_green_on_any_seed(folder, seed):
    arguments = "--target", "python:mine:run", *OP, "--known", "known.toml", "--seed", seed
    assert kernelproof(folder, "check", *arguments).expect(0).read()["counts"]["known"]


def test_an_entry_with_a_cause_excuses_no_other_wrong_value(folder):
    worse = python_target(
        folder, FAULTS + "if output.dtype == np.float32 and output.size > 99: output += 1", "b"
    )
    run = kernelproof(folder, "check", "--target", worse, *OP, "--known", "known.toml", "--seed", 1).expect(1)
    assert [fault["cause"] for fault in run.faults if fault["verdict"] == "failed"] == [""]
