"""Every report says what was left out, for real targets and models."""

import json
import subprocess
import sys

from command_line import QUICK, kernelproof, python_target

SMALL = *QUICK, "--check", "agreement", "--jobs", "1"
HEAD = '<ir_version: 9, opset_import: ["": 20]>'


def texts(run):
    return run.stdout, (run.out / "summary.md").read_text(), (run.out / "index.html").read_text()


def test_a_stray_value_error_is_plain_in_every_report(tmp_path):
    target = python_target(tmp_path, "output.reshape(1)")
    line = len((tmp_path / "mine.py").read_text().splitlines()) - 1
    run = kernelproof(tmp_path, "check", "--target", target, "--op", "ConstantOfShape", *SMALL).expect(0)
    (reason,) = run.section("ConstantOfShape")["reasons"]
    assert reason["raised"] == f"ValueError at mine.py:{line}"
    for text in texts(run):
        for fact in (reason["raised"], "cannot reshape array", reason["case"].splitlines()[1].strip()):
            assert fact in text


def test_empty_outputs_alone_fail_under_pytest(tmp_path):
    target = python_target(tmp_path, "if output.size: raise NotImplementedError")
    options = f"target={target}", "op=ConstantOfShape", "profile=quick", "jobs=1", "out=out"
    command = [sys.executable, "-m", "pytest", "--pyargs", "kernelproof.suite", "-k", "agreement"]
    done = subprocess.run(
        command + [f"--kernelproof-{option}" for option in options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout
    assert "FAILED no non-empty output of ConstantOfShape was judged" in done.stdout
    assert json.loads((tmp_path / "out/results.json").read_text())["counts"]["passed"]


def check_model(folder, body, stored=""):
    inputs = "float[N, 4] x, float[1, 64, 1024, 1024] image, float[1, 8, 8, 2] grid"
    (folder / "model.onnxtxt").write_text(
        f"{HEAD} g ({inputs}) => (float[] y) <int64[4] p = {{0, 1, 0, 1}} {stored}> {{ {body} }}"
    )
    return kernelproof(folder, "check", "model.onnxtxt", "--target", "ort", *SMALL)


def test_a_model_whose_only_grid_sample_is_too_large_fails(tmp_path):
    run = check_model(tmp_path, "y = Pad (x, p) g = GridSample (image, grid)").expect(1)
    assert run.read()["problems"] == ["no non-empty output of GridSample was judged (no cases)"]
    assert run.read()["model_coverage"]["not_judged"] == {
        "GridSample": {"count": 1, "reason": "a tensor has over 33,554,432 elements"}
    }


def test_a_models_run_lists_what_it_left_out(tmp_path):
    body = """
        a = Pad (x, p) b = Pad (x, p) c = Pad (image, wide) nothing = ConstantOfShape (zero)
        d = Bernoulli (a) e = Bernoulli (b) y = Add (d, e)
    """
    run = check_model(tmp_path, body, ", int64[1] zero = {0}, int64[8] wide = {0, 0, 0, 0, 0, 0, 0, 1}")
    assert run.expect(0).read()["model_coverage"] == {
        "nodes": 7,
        "judged": 2,
        "not_judged": {
            "Bernoulli": {"count": 2, "reason": "kernelproof has no reference for the operator"},
            "Add": {"count": 1, "reason": "the operator was not chosen with --op"},
            "ConstantOfShape": {"count": 1, "reason": "the model makes its output empty"},
            "Pad": {"count": 1, "reason": "a tensor has over 33,554,432 elements"},
        },
    }
    assert run.stdout.splitlines()[-2].endswith("1 of 2 operators, 2 of 7 nodes")
    for text in texts(run):
        for fact in ("2 of 7 nodes", "Bernoulli", "has no reference", "makes its output empty"):
            assert fact in text


def test_a_wrong_parent_is_listed_once_and_never_passes(tmp_path):
    wrong = python_target(tmp_path, "output = output + np.ones_like(output)")
    options = "--target", wrong, "--op", "HannWindow", *QUICK, "--jobs", "1"
    alone = kernelproof(tmp_path, "check", *options, "--check", "rejection").expect(1)
    assert {fault["symptom"] for fault in alone.faults} == {"wrong values in the valid parent"}
    then = alone.section("HannWindow", "rejection")["counts"]
    both = kernelproof(tmp_path, "check", *options).expect(1)
    assert {fault["check"] for fault in both.faults} == {"agreement"}
    now = both.section("HannWindow", "rejection")["counts"]
    assert (now.get("passed"), now["not run"]) == (then.get("passed"), then["not run"] + then["failed"])
