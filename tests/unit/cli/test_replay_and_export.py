import numpy as np
import pytest
from command_line import kernelproof
from official_cases import official_cases, official_cases_of_our_kernels

from kernelproof import backend
from kernelproof.cli import main
from kernelproof.core.case import Case
from kernelproof.core.case_folder import read_trials, write_call
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.solving import call_of


def test_exported_cases_replay(tmp_path):
    """test_every_operator.py looks into the folders of every operator."""
    ops = [*backend.OPERATORS, "TopK"]
    assert (
        main(["export", str(tmp_path / "cases"), *(f"--op={op}" for op in ops), "--count=6", "--seed=3"]) == 0
    )
    solved = [
        SolvedTrial(trial) for folder in (tmp_path / "cases").iterdir() for trial in read_trials(folder)
    ]
    assert len(solved) == 6 * len(ops)
    ours = sum(one.case.op in backend.OPERATORS and not one.beyond_our_kernels for one in solved)
    replayed = kernelproof(tmp_path, "replay", "cases").expect(0).stdout
    assert f"\n{ours} passed, {len(solved) - ours} declined" in replayed


def test_folders_from_elsewhere_replay(tmp_path):
    splits = [official for official in official_cases() if official.case.op == "Split"]
    ours = official_cases_of_our_kernels()
    for official in (*ours, *splits):
        write_call(
            tmp_path / "node" / official.name, call_of(official.case), {"output_0": official.expected[0]}
        )
    printed = kernelproof(tmp_path, "replay", "node").expect(0).stdout
    assert f"\n{len(ours)} passed\n" in printed
    assert f"not checked: {len(splits)} folders" in printed
    replayed = kernelproof(tmp_path, "replay", "node", "--op", "Split", "--target", "ort").expect(0)
    assert f"\n{len(splits)} passed\n" in replayed.stdout
    lacking = kernelproof(tmp_path, "replay", "node", "--op", "Split", "--op", "Pad").expect(1)
    assert "the target ran no case of Split" in lacking.stdout


@pytest.mark.parametrize(("path", "cause"), [("absent", "does not exist"), (".", "no model.onnx")])
def test_a_wrong_path_is_named(tmp_path, capsys, path, cause):
    assert main(["replay", str(tmp_path / path)]) == 2
    assert cause in capsys.readouterr().err


def test_an_output_too_large_to_judge_is_refused(tmp_path, capsys):
    write_call(tmp_path, call_of(Case("ConstantOfShape", 21, {}, (np.array([2**40]),))))
    assert main(["replay", str(tmp_path)]) == 2
    assert "too large to judge" in capsys.readouterr().err
