"""`cuda:` with the rest of the command line, and under pytest."""

import shutil

import pytest
from command_line import QUICK, REPOSITORY, kernelproof
from pytest_project import SMALL, SUITE, run_pytest
from rules_folder import write_rules

from kernelproof.run.compile_check import compile_variants

SMALL_RUN = ("--device", "host", "--jobs", 1, "--check", "agreement", *QUICK)
GELU = """
__global__ void gelu(const float* x, float* y, int n, float alpha) {
    for (int i = threadIdx.x; i < n; i += blockDim.x) y[i] = x[i] / (1 + exp(-double(alpha) * x[i]));
}
"""
NEG = """
@rule("Neg", SOURCE, dtypes="float32")
def plan(call):
    return SOURCE.launch("scale", 2, 64, *call.inputs, *call.outputs, call.inputs[0].size, -1)
"""


@pytest.mark.parametrize("options", [(), pytest.param(("--sanitize",), marks=pytest.mark.assurance)])
def test_a_plugins_operator_in_its_own_domain(tmp_path, options):
    """Under a sanitizer the worker is no fork, and has to load the plugin itself."""
    shutil.copy(REPOSITORY / "examples" / "quick_gelu.py", tmp_path)
    (tmp_path / "gelu.cu").write_text(GELU)
    text = """
    GELU = Source("../gelu.cu", "gelu")
    @rule("QuickGelu", GELU, dtypes="float32")
    def plan(call):
        (x,), (y,) = call.inputs, call.outputs
        return GELU.launch("gelu", 1, 64, x, y, y.size, call.attributes["alpha"])
    """
    write_rules(tmp_path, text, "checks/rules.py")
    command = "check", "--target", "cuda:checks/rules.py", "--plugin", "quick_gelu", *SMALL_RUN, *options
    assert kernelproof(tmp_path, *command).expect(0).section("QuickGelu")["counts"]["passed"] > 5


def test_a_rule_that_declines_everything_fails_the_run(tmp_path):
    text = NEG.replace("    return", "    raise Decline('no')\n    return")
    run = kernelproof(tmp_path, "check", "--target", write_rules(tmp_path, text), *SMALL_RUN).expect(1)
    assert "no agreement case passed" in run.stdout


def test_a_rare_dtype_gets_as_many_cases_and_an_idle_entry_is_named(tmp_path):
    (tmp_path / "abs.cu").write_text(
        "template <class T> __global__ void k(const T* x, T* y, int n) { while (n--) y[n] = abs(x[n]); }"
    )
    text = """
    ABS = Source("abs.cu", ["k<short>", "k<int>"])
    @rule("Abs", ABS, dtypes="int16", versions=6)
    def plan(call):
        return ABS.launch("k<short>", 1, 1, *call.inputs, *call.outputs, call.inputs[0].size)
    """
    run = kernelproof(tmp_path, "check", "--target", write_rules(tmp_path, text), *SMALL_RUN).expect(0)
    counts = run.section("Abs")["counts"]
    assert counts["passed"] >= 0.8 * counts["declined"] > 10
    assert "k<int>, which no judged case launched" in run.read()["not_checked"]


@pytest.mark.parametrize(("value", "status"), [(" = {-1}", 0), ("", 1)])
def test_a_constant_that_host_code_fills_is_declined(tmp_path, value, status):
    (tmp_path / "neg.cu").write_text(
        f"__constant__ float sign[1]{value};\n__constant__ int unused;\n"
        "__global__ void k(const float* x, float* y, int n) { while (n--) y[n] = sign[0] * x[n]; }"
    )
    text = """
    NEG = Source("neg.cu", "k")
    @rule("Neg", NEG, dtypes="float32")
    def plan(call):
        return NEG.launch("k", 1, 1, *call.inputs, *call.outputs, call.inputs[0].size)
    """
    run = kernelproof(tmp_path, "check", "--target", write_rules(tmp_path, text), *SMALL_RUN).expect(status)
    assert ("variable sign" in run.stdout, run.faults) == (bool(status), [])


def test_shared_memory_above_48_kib(tmp_path):
    text = NEG.replace("-1)", "-1, shared_bytes=100_000)")
    kernelproof(tmp_path, "check", "--target", write_rules(tmp_path, text), *SMALL_RUN).expect(0)


def test_pytest_finds_one_rules_file_from_its_configuration_file(tmp_path):
    write_rules(tmp_path, NEG, "kernels/neg.py")
    write_rules(tmp_path, "1 / 0", "kernels/other.py")
    (tmp_path / "pytest.ini").write_text("[pytest]\nkernelproof_target = cuda:kernels/neg.py\n")
    options = "-c", "../pytest.ini", "-k", "not compiles", "--kernelproof-device=host"
    run = run_pytest(tmp_path / "kernels", *SUITE, *SMALL, *options).expect(0)
    assert "2 passed, 1 skipped" in run.stdout


def test_a_file_may_need_a_newer_gpu(tmp_path):
    pytest.importorskip("cuda.bindings.nvrtc")
    (tmp_path / "new.cu").write_text("__global__ void sum(int* x) { *x = __reduce_add_sync(~0u, *x); }")
    text = "rule('Neg', Source('new.cu', 'sum', min_architecture={}), dtypes='int32')(print)"
    old, *_ = compile_variants(write_rules(tmp_path, text.format(0)), "Neg", False, 0, 3)
    assert (old.architecture, "min_architecture=80" in old.error) == (75, True)
    newer = compile_variants(write_rules(tmp_path, text.format(80)), "Neg", False, 0, 1)
    assert [(one.architecture, one.error) for one in newer] == [(80, ""), (90, ""), (120, "")]
