import sys

import pytest

from kernelproof.devices import Program, nvrtc
from kernelproof.devices.cuda import CudaDevice
from kernelproof.kernels import CompileError, DeviceUnavailable
from kernelproof.run.compile_check import compile_section, compile_variants
from kernelproof.targets.spec import TargetSpec

TWO_ENTRIES = """
#include <cuda_bf16.h>
#include "width.cuh"
extern "C" __global__ void light(__nv_bfloat16* x) { x[0] = __float2bfloat16_rn(1); }
extern "C" __global__ void __launch_bounds__(1024, 2) heavy(volatile float* x) {
  float kept[WIDTH];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) kept[i] = x[i];
#pragma unroll
  for (int i = 0; i < WIDTH; ++i) x[i] = kept[WIDTH - 1 - i];
}
"""


@pytest.fixture
def toolchain(tmp_path, monkeypatch):
    try:
        nvrtc.nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))
    monkeypatch.setenv("KERNELPROOF_CACHE", str(tmp_path / "cache"))


@pytest.mark.usefixtures("toolchain")
def test_resources_belong_to_the_entry_and_follow_its_headers(tmp_path):
    program = Program("two.cu", TWO_ENTRIES, ("light", "heavy"), tmp_path)
    (tmp_path / "width.cuh").write_text("#define WIDTH 100")
    light, heavy = (nvrtc.compile_entry(program, entry, 90) for entry in program.entries)
    assert light.registers < heavy.registers
    assert light.spill_bytes == 0 < heavy.spill_bytes
    assert nvrtc.compile_entry(program, "heavy", 90) == heavy
    (tmp_path / "width.cuh").write_text("#define WIDTH 4")
    assert nvrtc.compile_entry(program, "heavy", 90).spill_bytes == 0


@pytest.mark.usefixtures("toolchain")
def test_an_error_names_the_file_and_line():
    with pytest.raises(CompileError, match=r"(?s)^broken\.cu: .*broken\.cu\(2\)"):
        nvrtc.compile_entry(Program("broken.cu", "\n__global__ void f() { g(); }", ("f",)), "f", 75)


def test_missing_packages_get_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.setitem(sys.modules, "cuda.bindings", None)
    for opening in (CudaDevice, nvrtc._toolchain.__wrapped__):
        with pytest.raises(DeviceUnavailable, match=r"not installed: pip install 'kernelproof\[cuda12\]'"):
            opening()


@pytest.fixture
def nvrtc_as(toolchain, monkeypatch):
    """The installed NVRTC, under another version and with fewer architectures."""
    from cuda.bindings import nvrtc as bindings

    def pretend(version, architectures):
        monkeypatch.setattr(bindings, "nvrtcVersion", lambda: (0, *version))
        monkeypatch.setattr(bindings, "nvrtcGetSupportedArchs", lambda: (0, architectures))
        monkeypatch.setattr(nvrtc, "_toolchain", nvrtc._toolchain.__wrapped__)

    return pretend


@pytest.mark.parametrize(("version", "has_cache"), [((12, 8), False), ((12, 9), True), ((13, 0), True)])
def test_only_an_nvrtc_with_a_cache_is_told_not_to_use_it(nvrtc_as, version, has_cache):
    nvrtc_as(version, [90])
    assert ("--no-cache" in nvrtc._toolchain().options) == has_cache


def test_an_architecture_that_nvrtc_lacks_is_named_and_does_not_pass(nvrtc_as):
    nvrtc_as((12, 8), [90])
    results = compile_variants(TargetSpec("builtin"), "ConstantOfShape", False, 0, 1)
    section = compile_section("ConstantOfShape", results, "")
    assert 2 * section.counts["passed"] == section.counts["not run"]
    assert [reason.text for reason in section.reasons] == [
        "NVRTC 12.8 cannot build for sm_120, so that architecture is left out: install a newer one",
        "NVRTC 12.8 cannot build for sm_75, so that architecture is left out: install an older one",
    ]
