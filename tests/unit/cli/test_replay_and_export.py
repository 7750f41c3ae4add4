import json

import numpy as np
import pytest
from command_line import kernelproof
from official_cases import official_cases, official_cases_of_our_kernels

from kernelproof import backend
from kernelproof.cli import main
from kernelproof.core.case import Case
from kernelproof.core.case_folder import read_tensor, read_trials, write_call
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of


def test_exported_cases_hold_their_answers_and_replay(tmp_path):
    assert main(["export", str(tmp_path / "cases"), "--op", "all", "--count", "12", "--seed", "3"]) == 0
    folders = list((tmp_path / "cases").iterdir())
    assert len(folders) == 12 * len(OPERATORS)
    bounded = ours = 0
    for folder in folders:
        (trial,) = read_trials(folder)
        assert folder.name.endswith(trial.id)
        solved, data = SolvedTrial(trial), folder / "test_data_set_0"
        ours += trial.case.op in backend.OPERATORS and not solved.beyond_our_kernels
        assert (
            json.loads((folder / "case.json").read_text()).get("several_answers", False)
            != solved.solution.is_unique
        )
        for index, expectation in enumerate(solved.expectations(house=False)):
            assert not expectation.wrong(read_tensor(data / f"output_{index}.pb")).any()
            if expectation.low is not None:
                bounded += 1
                np.testing.assert_array_equal(read_tensor(data / f"low_{index}.pb"), expectation.low)
                np.testing.assert_array_equal(read_tensor(data / f"high_{index}.pb"), expectation.high)
    assert bounded > 30
    replayed = kernelproof(tmp_path, "replay", "cases").expect(0).stdout
    assert f"\n{ours} passed, {len(folders) - ours} declined" in replayed


def test_folders_from_elsewhere_replay(tmp_path):
    for official in official_cases():
        write_call(
            tmp_path / "node" / official.name, call_of(official.case), {"output_0": official.expected[0]}
        )
    ours = len(official_cases_of_our_kernels())
    printed = kernelproof(tmp_path, "replay", "node").expect(0).stdout
    assert f"\n{ours} passed\n" in printed
    assert f"not checked: {len(official_cases()) - ours} folders" in printed
    splits = sum(official.case.op == "Split" for official in official_cases())
    replayed = kernelproof(tmp_path, "replay", "node", "--op", "Split", "--target", "ort").expect(0)
    assert f"\n{splits} passed\n" in replayed.stdout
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
