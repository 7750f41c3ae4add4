"""A C program that was linked as a toolkit links it: to the real NVRTC, and to a stub of the driver."""

import re
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def link(programs, tmp_path_factory):
    finder = pytest.importorskip(
        "cuda.pathfinder", reason="needs CUDA's headers: install kernelproof[cuda12]"
    )
    folder, source = tmp_path_factory.mktemp("linked"), programs / "linked.c"
    nvrtc = Path(finder.load_nvidia_dynamic_lib("nvrtc").abs_path)
    includes = [f"-I{finder.find_nvidia_header_directory(package)}" for package in ("cudart", "nvrtc")]
    subprocess.run(["cc", "-c", source, *includes], cwd=folder, check=True)
    needs = subprocess.run(["nm", "-u", "linked.o"], cwd=folder, capture_output=True, text=True).stdout
    (folder / "stub.c").write_text(
        "".join(f"void {name}() {{}}\n" for name in re.findall(r" (cu\w+)", needs))
    )
    subprocess.run(
        ["cc", "-shared", "stub.c", "-Wl,-soname,libcuda.so.1", "-o", "libcuda.so"], cwd=folder, check=True
    )

    def program(tags):
        search = f"-Wl,-rpath,{nvrtc.parent},--{tags}-new-dtags"
        subprocess.run(["cc", "linked.o", nvrtc, "-L.", "-lcuda", search, "-o", tags], cwd=folder, check=True)
        return folder / tags

    return program


def test_it_runs_and_is_checked(run, link):
    program = link("enable")
    assert run(program, 4).expect(0).stdout == "2 4 6 8\n"
    done = run(program, 5).expect(1)
    assert "FAILED with out-of-bounds read: twice.cu:1" in done.stderr
    assert "thread (4, 0, 0)" in done.stderr


def test_an_old_style_rpath_that_leads_to_the_real_nvrtc_is_not_run(run, link):
    assert "link with -Wl,--enable-new-dtags" in run(link("disable"), 4).expect(2).stderr
