import json
import tomllib
from dataclasses import dataclass, replace

import numpy as np
import onnx
import pytest
from generated import trials

from kernelproof.core.case import Case, Placement
from kernelproof.core.case_folder import read_trials, write_call, write_notes
from kernelproof.core.errors import SetupError
from kernelproof.core.literal import trial_from, trial_literal
from kernelproof.core.onnx_form import to_model
from kernelproof.judge.known_literal import toml_value
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.solving import any_call


def some(op):
    return trials(op)[::17] + trials(op, "capture")[::20] + trials(op, "rejection")[::5]


@pytest.mark.parametrize("op", OPERATORS)
def test_a_folder_gives_the_same_trial_back(tmp_path, op):
    for trial in some(op):
        write_call(tmp_path / trial.id, any_call(trial))
        write_notes(tmp_path / trial.id, trial)
        (read,) = read_trials(tmp_path / trial.id)
        assert (read.id, read.defect) == (trial.id, trial.defect)


@pytest.mark.parametrize("op", OPERATORS)
def test_toml_gives_the_same_trial_back(op):
    for trial in some(op):
        read = trial_from(op, trial.check, tomllib.loads(f"w = {toml_value(trial_literal(trial))}")["w"])
        assert (read.id, read.parent and read.parent.id) == (trial.id, trial.parent and trial.parent.id)


@pytest.mark.parametrize("op", OPERATORS)
def test_models_satisfy_the_checker_and_bake_in_only_constant_inputs(op):
    for trial in trials(op)[::17]:
        model = to_model(any_call(trial))
        constants = [model.graph.node[0].input[i] for i in trial.case.placement.constant_inputs]
        assert [tensor.name for tensor in model.graph.initializer] == constants
        # The checker takes an attribute that is an empty list for a missing one.
        if [] not in [value for value in trial.case.attributes.values() if isinstance(value, list)]:
            onnx.checker.check_model(model)


@pytest.fixture
def saved(tmp_path):
    write_call(tmp_path, any_call(trials("Pad")[0]))
    return tmp_path


def test_notes_in_format_1_as_an_editor_saves_them(saved):
    notes = {"format_version": 1, "op": "Pad", "check": "capture", "defect": "", "placement": {"path": 2}}
    (saved / "case.json").write_bytes(json.dumps(notes, indent=1).replace("\n", "\r\n").encode("utf-8-sig"))
    (trial,) = read_trials(saved)
    assert (trial.check, trial.case.placement.path) == ("capture", 2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.onnx", b"not a model", "damaged"),
        ("model.onnx", b"", "damaged"),
        ("test_data_set_0/input_0.pb", b"\xff\xff", "not a readable ONNX tensor"),
        ("test_data_set_0/input_0.pb", b"", "not a readable ONNX tensor"),
        ("case.json", b"{", "not valid JSON"),
        ("case.json", b'{"format_version": 9, "check": "capture"}', "upgrade"),
    ],
)
def test_a_damaged_file_is_named(saved, name, content, cause):
    (saved / name).write_bytes(content)
    with pytest.raises(SetupError, match=f"{name}.*{cause}"):
        read_trials(saved)


def test_a_new_placement_field_changes_no_id_until_it_is_set():
    @dataclass(frozen=True)
    class Later(Placement):
        strides: int = 0

    case = Case("Pad", 19, {}, (np.ones(2),), Placement(out_offset=3))
    assert replace(case, placement=Later(out_offset=3)).id == case.id
    others = [replace(case, placement=Later(out_offset=3, strides=2)), replace(case, domain="other")]
    others += [replace(case, outputs=(True, True)), replace(case, outputs=(False, True))]
    assert len({one.id for one in (case, *others)}) == 5
