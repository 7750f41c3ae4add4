"""Whole runs of a small runtime that uses the driver and NVRTC."""

import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from command_line import QUICK, kernelproof, python_target
from pytest_project import SMALL, SUITE, run_pytest

from kernelproof.devices.errors import DeviceUnavailable
from kernelproof.devices.nvrtc import nvrtc_version

pytest.importorskip("cuda.bindings.driver", reason="needs the package cuda-bindings")

FUNCTION, BACKEND = "python:negating:run", "backend:negating"
COMMAND = "exec:" + shlex.join([sys.executable, "negating.py"])
ON_HOST = ("--device", "host", *QUICK, "--jobs", "1")
AGREEMENT = ("--op", "Neg", "--check", "agreement")


@pytest.fixture(autouse=True)
def project(tmp_path):
    try:
        nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(f"needs NVRTC: {error}")
    for name in ("negating.py", "negate.cu"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)


def check(folder, target, *options, **env):
    return kernelproof(folder, "check", "--target", target, *ON_HOST, *options, env=os.environ | env)


@pytest.mark.parametrize("target", [FUNCTION, BACKEND, COMMAND])
def test_results_say_host_and_name_the_kernels(tmp_path, target):
    run = check(tmp_path, target, *AGREEMENT, "--sanitize").expect(0)
    assert (run.read()["run"]["device"], run.section("Neg")["launched"]) == ("host", ["negate"])
    assert "No GPU ran" in run.read()["run"]["scope"]
    assert all(line in run.stdout for line in ("\ndevice: host", "\nkernels that ran: negate\n"))
    assert "<dt>Kernels that ran</dt><dd>negate</dd>" in (run.out / "index.html").read_text()


@pytest.mark.parametrize(
    ("fault", "options", "symptom"),
    [
        ("overrun", (), "out-of-bounds write"),
        ("host pointer", (), "host pointer"),
        ("race", ("--sanitize",), "sanitizer: global memory race"),
    ],
)
def test_a_fault_that_the_target_ignores_is_shrunk(tmp_path, fault, options, symptom):
    run = check(tmp_path, FUNCTION, *AGREEMENT, *options, FAULT=fault).expect(1)
    assert {found["symptom"] for found in run.faults} == {symptom}
    assert all(words in run.faults[0]["message"] for words in ("negate.cu:", "in the kernel negate"))
    assert "float32[3]" in run.faults[0]["case"]
    assert run.section("Neg")["counts"]["passed"]


@pytest.mark.parametrize(("fault", "reason"), [("ptx", "inline PTX"), ("cublas", "cublasSscal")])
def test_what_the_host_lacks_is_not_run(tmp_path, fault, reason):
    section = check(tmp_path, FUNCTION, *AGREEMENT, FAULT=fault).expect(0).section("Neg")
    assert section["counts"]["passed"]
    assert any(reason in one["text"] for one in section["reasons"] if one["verdict"] == "not run")


def test_a_failure_replays_and_can_be_known_on_the_host(tmp_path):
    env = os.environ | {"FAULT": "overrun"}
    command = check(tmp_path, FUNCTION, *AGREEMENT, FAULT="overrun").expect(1).faults[0]["command"]
    replayed = kernelproof(tmp_path, *shlex.split(command)[1:], env=env).expect(1).stdout
    assert all(words in replayed for words in ("device: host", "out-of-bounds write"))
    check(tmp_path, FUNCTION, *AGREEMENT, "--write-known", "known.toml", FAULT="overrun").expect(0)
    known = tmp_path / "known.toml"
    known.write_text(known.read_text().replace("[[fault]]", '[[fault]]\ndevice = "host"'))
    run = check(tmp_path, FUNCTION, *AGREEMENT, "--known", known, FAULT="overrun").expect(0)
    assert run.section("Neg")["counts"]["known"]


def test_both_sides_of_the_gate_run_on_it(tmp_path):
    worse = (tmp_path / "negating.py").read_text().replace('"FAULT", ""', '"FAULT", "overrun"')
    (tmp_path / "worse.py").write_text(worse)
    run = kernelproof(tmp_path, "gate", "--base", FUNCTION, "--target", "python:worse:run", *ON_HOST).expect(
        1
    )
    found = run.read("gate.json")
    assert [found[side]["run"]["device"] for side in ("base", "target")] == ["host", "host"]
    assert [change["fault"]["symptom"] for change in found["changes"]] == ["out-of-bounds write"]


def test_a_shard_that_never_starts_cuda_merges_with_one_that_does(tmp_path):
    for index in (1, 2):
        check(tmp_path, FUNCTION, *AGREEMENT, "--sanitize", "--shard", f"{index}/2", "--out", index).expect(0)
    run = kernelproof(tmp_path, "merge", 1, 2, "--out", "reports/latest").expect(0)
    assert run.read()["run"]["device"] == "host"


def test_under_pytest(tmp_path):
    options = (
        f"--kernelproof-target={FUNCTION}",
        "--kernelproof-device=host",
        "--kernelproof-out=out",
        "-k",
        "agreement",
    )
    run = run_pytest(tmp_path, *SUITE, *SMALL, *options).expect(0)
    assert run.read()["run"]["device"] == "host"
    assert "kernels that ran: negate" in run.stdout


@pytest.mark.parametrize(("env", "device"), [({"DEVICES": "CUDA"}, "host"), ({"FAULT": "no kernels"}, "cpu")])
def test_a_backend_keeps_to_its_cpu_unless_its_cuda_launches_kernels(tmp_path, env, device):
    assert check(tmp_path, BACKEND, *AGREEMENT, **env).expect(0).read()["run"]["device"] == device


def test_sanitize_fails_where_no_kernel_ran(tmp_path):
    run = check(tmp_path, python_target(tmp_path, ""), *AGREEMENT, "--sanitize").expect(1)
    assert run.read()["run"]["device"] == "external"
    assert run.read()["problems"] == ["--sanitize checked nothing, since no kernel ran on the host device"]
