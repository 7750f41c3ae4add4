"""Other people's programs, unchanged. test_like_a_gpu.py has one on cuda.bindings."""

import importlib.util
import os
import re
import sys

import pytest
from command_line import QUICK, kernelproof


def needing(package):
    reason = f"needs {package}, which `tox -e tests` installs"
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=reason)


@needing("tinygrad")
def test_tinygrad_agrees_with_numpy(run, bindings, programs, tmp_path, monkeypatch):
    monkeypatch.setenv("DEV", "CUDA")
    monkeypatch.setenv("CACHEDB", str(tmp_path / "cache.db"))
    done = run(sys.executable, programs / "on_tinygrad.py").expect(0)
    operators = "add", "sum", "matmul", "softmax", *["jit"] * 4
    assert done.stdout.splitlines() == ["CUDA", *(f"{name} agrees" for name in operators)]
    assert "no kernel ran" not in done.stderr
    assert "does not support" not in done.stderr


@pytest.fixture(scope="module")
def checked(bindings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    # Its own compile cache must be as new as ours.
    environment = os.environ | {"ONNX_GENAI_KERNEL_CACHE_DIR": str(folder / "compiled")}
    target = "--target", "ort-plugin:nxrt_ep_cuda", "--device", "host"
    scope = "--op", "Transpose", "--op", "MatMul", "--op", "Attention", "--check", "agreement", *QUICK
    return kernelproof(folder, "check", *target, *scope, "--jobs", "1", env=environment).expect(1)


@needing("nxrt_ep_cuda")
class TestThePublishedCudaPlugin:
    def test_it_passes_on_the_host_with_its_kernels_named(self, checked):
        section = checked.section("Transpose")
        assert checked.read()["run"]["device"] == "host"
        assert section["counts"]["passed"] > 20
        assert set(section["counts"]) <= {"passed", "declined"}
        assert section["launched"] == ["transpose_bytes"]

    def test_what_needs_cublaslt_is_not_run(self, checked):
        section = checked.section("MatMul")
        reasons = [reason["text"] for reason in section["reasons"] if reason["verdict"] == "not run"]
        assert "does not support cuBLASLt" in reasons[0]
        assert "failed" not in section["counts"]

    def test_the_host_pointer_that_attention_gives_its_kernel_is_found_and_shrunk(self, checked):
        (fault,) = (fault for fault in checked.faults if fault["symptom"] == "host pointer")
        assert fault["op"] == "Attention"
        assert "in the kernel build_kv" in fault["message"]
        assert "outputs: Y, (left out), (left out), qk_matmul_output" in fault["case"]
        assert re.search(r"Q: \w+\[1(, 1)+\]", fault["case"])
