import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from generated import trials

from kernelproof.core.case import Case, Placement
from kernelproof.core.case_folder import read_trials, write_call
from kernelproof.core.errors import SetupError
from kernelproof.operators.solving import any_call


@pytest.fixture
def saved(tmp_path):
    write_call(tmp_path, any_call(trials("Pad", profile="quick")[0]))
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
