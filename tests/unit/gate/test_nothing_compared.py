"""Gates that compare too little, or lean on an old entry, do not pass."""

from dataclasses import replace

import pytest
from command_line import python_target

from kernelproof.core.errors import SetupError
from kernelproof.gate import comparison
from kernelproof.generate.plan import PROFILES
from kernelproof.run.progress import Progress
from kernelproof.run.settings import Settings
from kernelproof.targets.spec import TargetSpec

SMALL = Settings(device="host", profile="quick", jobs=1)
FILL = """const SOURCE: &str = r#"typedef unsigned long long Count;
extern "C" __global__ void fill_pattern(char*, Count, int, Count, Count) { BODY }"#;"""
OLD_ENTRY = """[[fault]]
reason = "Old."
op = "HannWindow"
symptom = "wrong values"
where = { dtype = "float32" }
witness = { opset = 17, inputs = [{ dtype = "int64", shape = [], values = [4] }] }
"""


@pytest.fixture(autouse=True)
def few_cases_in_own_folder(tmp_path, monkeypatch):
    few = replace(PROFILES["quick"], agreement=20, attempts=0)
    monkeypatch.setitem(PROFILES, "quick", few)
    monkeypatch.setattr(comparison, "CHECKS", ["agreement"])
    monkeypatch.chdir(tmp_path)


def gate(base, target, **settings):
    return comparison.compare(replace(SMALL, target=TargetSpec.parse(target), **settings), base, Progress())[
        0
    ]


def crate(folder, body):
    folder.mkdir()
    (folder / "constant_of_shape.rs").write_text(FILL.replace("BODY", body))
    return f"upstream:{folder}"


def test_a_base_that_does_not_build_is_a_set_up_error(tmp_path):
    with pytest.raises(SetupError, match="the base's ConstantOfShape does not build"):
        gate(crate(tmp_path / "base", "broken("), crate(tmp_path / "target", ""))


def test_empty_outputs_alone_do_not_pass_and_neither_does_an_unjudged_file_when_strict(tmp_path):
    base, target = (crate(tmp_path / side, 'asm volatile("exit;");') for side in ("base", "target"))
    (tmp_path / "target" / "lib.rs").write_text("fn more() {}")
    idle, unjudged = gate(base, target, strict=True).problems
    assert "no non-empty output of ConstantOfShape" in idle
    assert "--strict" in unjudged
    assert "lib.rs" in unjudged


def test_giving_up_fails_and_an_old_entry_accepts_no_case_that_passed(tmp_path):
    wrong = "if node.op == 'HannWindow' and output.dtype == np.float32 and output.size in {}: output += 1\n"
    hangs = "if node.op == 'HammingWindow': time.sleep(1000)"
    base = python_target(tmp_path, wrong.format([4]) + hangs, "base")
    target = python_target(tmp_path, wrong.format(range(99)))
    (tmp_path / "known.toml").write_text(OLD_ENTRY)
    found = gate(
        base, target, ops=("HannWindow", "HammingWindow"), timeout=0.7, known=tmp_path / "known.toml"
    )
    assert {(change.op, change.base) for change in found.regressions} == {("HannWindow", "passed")}
    assert not any(change.accepted for change in found.changes)
    assert "agreement check of the base: gave up" in found.problems[0]
