"""What the suite finds in the upstream crate, knowing nothing of it."""

import pytest
from command_line import QUICK, kernelproof
from onnx import defs


def test_ci_finds_the_real_faults_and_no_others(tmp_path, upstream_dir):
    run = kernelproof(tmp_path, "check", "--target", f"upstream:{upstream_dir}").expect(1)
    faults = {fault["op"]: fault for fault in run.faults}
    assert len(faults) == len(run.faults)
    assert faults.keys() == {"Pad", "GridSample"} | (
        {"HammingWindow"} if defs.onnx_opset_version() >= 29 else set()
    )
    assert "data: float32[2] = [1.0, 2.0]" in faults["Pad"]["case"]
    assert faults["Pad"]["where"]["mode"] == ["wrap"]
    assert "got nan, expected 0.0" in faults["GridSample"]["message"]
    assert faults.get("HammingWindow", {"where": {"version": [29]}})["where"] == {"version": [29]}
    assert "Only device code" in run.read()["run"]["scope"]
    for check in ("capture", "rejection"):
        assert run.section("Pad", check)["counts"].keys() == {"not run"}


def test_the_host_sanitizers_find_the_unguarded_casts(tmp_path, upstream_dir):
    arguments = "--target", f"upstream:{upstream_dir}", "--op", "GridSample", "--device", "host", "--sanitize"
    faults = kernelproof(tmp_path, "check", *arguments, *QUICK).expect(1).faults
    assert any("float-cast-overflow" in f["symptom"] and "grid_sample.rs:" in f["message"] for f in faults)


@pytest.mark.assurance
def test_deep_finds_the_read_past_the_end(tmp_path, upstream_dir):
    arguments = "--target", f"upstream:{upstream_dir}", "--op", "GridSample", "--device", "host"
    faults = kernelproof(tmp_path, "check", *arguments, "--profile", "deep").expect(1).faults
    assert any(f["symptom"] == "memory fault" and "reflection" in f["case"] for f in faults)
