"""Whole runs of a small runtime that uses the driver and NVRTC."""

import shlex
import shutil
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from command_line import QUICK, kernelproof, python_target
from pytest_project import SMALL, SUITE, run_pytest

from kernelproof.core.case import Case
from kernelproof.devices.errors import DeviceUnavailable
from kernelproof.devices.nvrtc import nvrtc_version
from kernelproof.operators.solving import call_of
from kernelproof.run.remote import RemoteTarget
from kernelproof.run.stand_in.backends import launches_on_cuda
from kernelproof.targets.spec import TargetSpec

pytest.importorskip("cuda.bindings.driver", reason="needs the package cuda-bindings")

FUNCTION, BACKEND = "python:negating:run", "backend:negating"
COMMAND = "exec:" + shlex.join([sys.executable, "negating.py"])
ON_HOST = ("--device", "host", *QUICK, "--jobs", "1")
OVERRUN = repr({1: "overrun"})
KNOWN = """
[[fault]]
op = "Neg"
device = "host"
symptom = "out-of-bounds write"
reason = "planted"
where = { dtype = "float32" }
witness = { opset = 13, inputs = [{ dtype = "float32", shape = [], values = [1.0] }] }
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(f"needs NVRTC: {error}")
    for name in ("negating.py", "negate.cu"):
        shutil.copy(Path(__file__).with_name(name), tmp_path)


def check(folder, target, *options):
    return kernelproof(
        folder, "check", "--target", target, *ON_HOST, "--op", "Neg", "--check", "agreement", *options
    )


def started(text, seconds=60, **options):
    return closing(RemoteTarget(TargetSpec.parse(text), "host", seconds, **options))


def neg(size):
    return call_of(Case("Neg", 13, {}, (np.ones(size, np.float32),)))


def test_each_finding_goes_to_its_own_case(monkeypatch):
    monkeypatch.setenv(
        "FAULTS", repr(dict(enumerate(["overrun", "host pointer", "race", "ptx", "cublas"], 2)))
    )
    with started(FUNCTION, sanitize=True) as target:
        *faults, ptx, cublas, right = (target.run(neg(size)) for size in range(2, 8))
    symptoms = ["out-of-bounds write", "host pointer", "sanitizer: global memory race"]
    assert [fault.symptom for fault in faults] == symptoms
    assert all("negate.cu:" in fault.message and "in the kernel negate" in fault.message for fault in faults)
    assert "inline PTX" in ptx.reason
    assert "cublasSscal" in cublas.reason
    assert (right.launched, right.arrays[0].tolist()) == (("negate",), [-1] * 7)


def test_a_division_by_zero_goes_on_as_on_a_gpu_unless_sanitized(monkeypatch):
    monkeypatch.setenv("FAULTS", repr({2: "division"}))
    with started(FUNCTION) as plain, started(FUNCTION, sanitize=True) as sanitized:
        assert plain.run(neg(2)).arrays[0].tolist() == [4, 4]
        assert sanitized.run(neg(2)).symptom == "sanitizer: integer-divide-by-zero"


def test_a_launch_of_too_many_threads_for_the_timeout_is_not_run(monkeypatch):
    monkeypatch.setattr("kernelproof.devices.host.reports._STEPS_A_SECOND", 100)
    with started(FUNCTION) as hasty, started(FUNCTION, seconds=120) as patient:
        assert "a larger --timeout runs it" in hasty.run(neg(10_000)).reason
        assert hasty.run(neg(5_000)).launched == patient.run(neg(10_000)).launched == ("negate",)


def test_a_command_runs_on_it():
    with started(COMMAND) as target:
        assert (target.run(neg(2)).launched, target.info().device) == (("negate",), "host")


def test_a_fault_is_shrunk_replays_and_can_be_known_on_the_host(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTS", OVERRUN)
    run = check(tmp_path, BACKEND).expect(1)
    (fault,) = run.faults
    assert (fault["symptom"], run.section("Neg")["launched"]) == ("out-of-bounds write", ["negate"])
    assert "X: float32[1] = [1.0]" in fault["case"]
    assert (run.read()["run"]["device"], run.read()["run"]["scope"][:10]) == ("host", "No GPU ran")
    assert "\nkernels that ran: negate\n" in run.stdout
    assert "<dt>Kernels that ran</dt><dd>negate</dd>" in (run.out / "index.html").read_text()
    (tmp_path / "known.toml").write_text(KNOWN)
    words = fault["command"].replace(BACKEND, FUNCTION).split()[1:]
    printed = kernelproof(tmp_path, *words, "--known", "known.toml").expect(0).stdout
    assert all(line in printed for line in ("device: external", "device: host", "known: ", "out-of-bounds"))


def test_both_sides_of_the_gate_run_on_it(tmp_path):
    run = kernelproof(tmp_path, "gate", "--base", FUNCTION, "--target", FUNCTION, "--op", "Neg", *ON_HOST)
    found = run.expect(0).read("gate.json")
    assert [found[side]["run"]["device"] for side in ("base", "target")] == ["host", "host"]


def test_a_shard_under_pytest_merges_with_one_that_never_starts_cuda(tmp_path):
    check(tmp_path, FUNCTION, "--shard", "2/2", "--out", "idle").expect(0)
    options = {"target": FUNCTION, "device": "host", "op": "Neg", "check": "agreement", "shard": "1/2"}
    words = [f"--kernelproof-{name}={value}" for name, value in (options | {"out": "out"}).items()]
    assert "kernels that ran: negate" in run_pytest(tmp_path, *SUITE, *SMALL, *words).expect(0).stdout
    run = kernelproof(tmp_path, "merge", "idle", "out", "--out", "reports/latest").expect(0)
    assert run.read()["run"]["device"] == "host"


def test_a_backend_keeps_to_its_cpu_unless_its_cuda_launches_kernels(monkeypatch):
    monkeypatch.setenv("NO_KERNELS", "1")
    assert not launches_on_cuda(TargetSpec.parse(BACKEND), ["Neg"], 60)
    monkeypatch.setenv("DEVICES", "CUDA")
    with started(BACKEND) as target:
        assert target.info().device == "host"


def test_a_target_that_only_looks_for_a_gpu_is_judged_as_ever_and_fails_sanitize(tmp_path):
    pytest.importorskip("cupy")
    target = python_target(tmp_path, "import cupy\ntry: cupy.cuda.is_available()\nexcept RuntimeError: pass")
    run = check(tmp_path, target, "--sanitize").expect(1)
    assert run.read()["run"]["device"] == "external"
    assert run.read()["problems"] == ["--sanitize checked nothing, since no kernel ran on the host device"]
