"""Without `--op`, a target that was written for 0.1.0 meets only the operators that it knew."""

import json

import numpy as np
from command_line import kernelproof
from released.first_release import (
    ADAPTER,
    HOST,
    SEVEN,
    verdicts,
    write_adapter,
    write_one_of_each,
    write_test_data,
)


def operators(run):
    return list(dict.fromkeys(section["op"] for section in run.read()["sections"]))


def test_check(adapter_check):
    assert operators(adapter_check) == SEVEN
    for op in SEVEN:
        assert adapter_check.section(op)["counts"]["passed"]


def test_check_of_a_model_with_an_add_node(model_check):
    assert operators(model_check) == ["Pad", "HannWindow"]


def test_replay_of_a_tree_with_an_add_folder(tmp_path):
    write_adapter(tmp_path)
    write_one_of_each(tmp_path / "tree")
    write_test_data(tmp_path / "tree" / "Add", "Add", 21, [np.float32([1, 2]), np.float32([3, 4])])
    run = kernelproof(tmp_path, "replay", "tree", "--target", ADAPTER, *HOST).expect(0)
    assert verdicts(run) == dict.fromkeys(SEVEN, "passed")


def test_export(tmp_path):
    kernelproof(tmp_path, "export", "cases", "--count", "1").expect(0)
    exported = []
    for folder in (tmp_path / "cases").iterdir():
        notes = json.loads((folder / "case.json").read_text())
        exported.append(notes["op"])
        assert folder.name.startswith(f"test_{notes['op'].lower()}_")
        assert isinstance(notes["house_rulings"], list)
        for name in ("model.onnx", "test_data_set_0/input_0.pb", "test_data_set_0/output_0.pb"):
            assert (folder / name).is_file()
    assert sorted(exported) == sorted(SEVEN)
