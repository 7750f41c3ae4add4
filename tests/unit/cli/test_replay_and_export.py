import numpy as np
import pytest
from command_line import kernelproof
from official_cases import official_cases

from kernelproof.cli import main
from kernelproof.core.case import Case
from kernelproof.core.case_folder import read_tensor, read_trials, write_call
from kernelproof.judge.solved import SolvedTrial
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import call_of


def test_exported_cases_hold_their_answers_and_replay(tmp_path):
    assert main(["export", str(tmp_path / "cases"), "--count", "12", "--seed", "3"]) == 0
    folders = list((tmp_path / "cases").iterdir())
    assert len(folders) == 12 * len(OPERATORS)
    bounded = 0
    for folder in folders:
        (trial,) = read_trials(folder)
        expectation, data = SolvedTrial(trial).expectation(house=False), folder / "test_data_set_0"
        assert not expectation.wrong(read_tensor(data / "output_0.pb")).any()
        if expectation.low is not None:
            bounded += 1
            np.testing.assert_array_equal(read_tensor(data / "low_0.pb"), expectation.low)
            np.testing.assert_array_equal(read_tensor(data / "high_0.pb"), expectation.high)
    assert bounded > 30
    assert f"\n{len(folders)} passed" in kernelproof(tmp_path, "replay", "cases").expect(0).stdout


def test_folders_from_elsewhere_replay(tmp_path):
    for official in official_cases():
        case = Case(official.op, official.opset, official.attributes, official.inputs)
        write_call(tmp_path / "node" / official.name, call_of(case), {"output_0": official.expected})
    assert f"\n{len(official_cases())} passed" in kernelproof(tmp_path, "replay", "node").expect(0).stdout


@pytest.mark.parametrize(("path", "cause"), [("absent", "does not exist"), (".", "no model.onnx")])
def test_a_wrong_path_is_named(tmp_path, capsys, path, cause):
    assert main(["replay", str(tmp_path / path)]) == 2
    assert cause in capsys.readouterr().err


def test_an_output_too_large_to_judge_is_refused(tmp_path, capsys):
    write_call(tmp_path, call_of(Case("ConstantOfShape", 21, {}, (np.array([2**40]),))))
    assert main(["replay", str(tmp_path)]) == 2
    assert "too large to judge" in capsys.readouterr().err
