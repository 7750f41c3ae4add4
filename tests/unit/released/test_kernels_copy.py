"""A copy of the kernels folder of 0.1.0, which has its own devices."""

from command_line import kernelproof
from released.first_release import HOST, SMALL, STORED, edit, replayed, unpack

OP = "ConstantOfShape"
CHECKS = ("agreement", "capture", "rejection")


def test_as_a_target(tmp_path):
    unpack("kernels.tar.gz", tmp_path)
    run = kernelproof(tmp_path, "check", "--target", "kernels:kernels", "--op", OP, *SMALL).expect(0)
    for check in CHECKS:
        assert list(run.section(OP, check)["counts"]) == ["passed"]
    assert not list(tmp_path.rglob("__pycache__"))


def test_as_the_base_of_todays_kernels(tmp_path):
    unpack("kernels.tar.gz", tmp_path)
    run = kernelproof(tmp_path, "gate", "--base", "kernels:kernels", "--op", OP, *SMALL).expect(0)
    gate = run.read("gate.json")
    for side in ("base", "target"):
        passing = {section["check"] for section in gate[side]["sections"] if "passed" in section["counts"]}
        assert passing >= set(CHECKS)


def test_as_a_commit_that_wrong_edits_are_gated_against(wrong_gate):
    gate = wrong_gate.read("gate.json")
    assert {verdict for section in gate["base"]["sections"] for verdict in section["counts"]} == {"passed"}
    assert {change["fault"]["symptom"] for change in gate["changes"]} == {
        "wrong values",
        "stray KeyError (negative size)",
        "stray KeyError (out overlapping an input)",
    }


def test_its_own_cuda_source_is_judged(tmp_path):
    unpack("kernels.tar.gz", tmp_path)
    edit(tmp_path / "kernels", [("cuda/constant_of_shape.cu", "broadcast(pattern)", "broadcast(~pattern)")])
    case = STORED / "kernel_failures" / "4b0e2e95af05"
    run = kernelproof(tmp_path, "replay", case, "--target", "kernels:kernels", *HOST).expect(1)
    verdict, lines = replayed(run)[case.name]
    assert verdict == "failed"
    assert "wrong values" in lines
