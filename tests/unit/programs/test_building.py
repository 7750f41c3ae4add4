import shutil
import subprocess
from pathlib import Path

import pytest

from kernelproof.cli import main
from kernelproof.devices.host.programs.options import BuildRequest

OLD_PROGRAM = b"\x7fELF of an earlier build"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_makefiles_command_builds_files_with_any_line_ending(capsys):
    Path("my headers").mkdir()
    Path("my headers/set.cuh").write_bytes(
        b"\xef\xbb\xbf__global__ void set(int* p) {\r\n *p = A + \\\r\n B; }\r\n"
    )
    Path("my file.cu").write_bytes(
        b"#include <set.cuh>\r\n// caf\xe9\r\nint version = 0\r\n#ifdef __CUDA_ARCH__\r\n+ 1\r\n#endif\r\n;"
        b'int main() { asm volatile("nop"); int* p; cudaMallocManaged(&p, 4); set<<<1, 1>>>(p); return *p; }'
    )
    flags = (
        "-O3 -g -arch=sm_90 -gencode arch=compute_80,code=sm_80 -lineinfo --std c++20 -Xcompiler -Wall,-fPIC"
    )
    words = [*flags.split(), "-I", "my headers", "-DA=40", "-D", "B=2", "-lm", "-lcudart"]
    assert main(["cxx", "my file.cu", *words, "-o", "my program"]) == 0
    assert "my file.cu:3 depends on __CUDA_ARCH__" in capsys.readouterr().err
    assert subprocess.run(["./my program"], env={}).returncode == 42


def test_each_side_gets_its_own_code_under_cuda_arch(program):
    assert subprocess.check_output([program, "sides"], text=True).splitlines() == [
        "device: made 8, where 900, newer 80, twice 1, sum 3, lambda 8",
        "device: made 8, where 900, newer 80, twice 1, sum 3, lambda 8",
        "one clock: 1",
        "host: made 0, where 0, older 7, twice 2, lambda 0, lines kept 1",
    ]


def test_a_program_needs_nothing_from_the_build_cache(program):
    if not shutil.which("ldd"):
        pytest.skip("needs ldd")
    libraries = subprocess.check_output(["ldd", program], text=True)
    assert "libc.so" in libraries
    assert "/builds/" not in libraries
    assert "not found" not in libraries


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("void f() { k<<<1,\n 1>>>(); missing(); }", "a.cu:3:"),
        ("void f() { k<<<1>>>(); }", "expected kernel<<<grid, block"),
        ("#include <cublas_v2.h>", "a.cu:2 uses a CUDA library"),
        ("#include <thrust/sort.h>", "a.cu:2 uses a CUDA library"),
        ("void f() { cudaIpcCloseMemHandle(0); }", "a.cu:2 uses a part of the runtime API"),
        ("__global__ void f() { k<<<1, 1>>>(); }", "dynamic parallelism"),
    ],
)
def test_a_failed_build_says_why_and_leaves_no_program(capsys, line, complaint):
    Path("a.cu").write_text(f"__global__ void k() {{}}\n{line}\nint main() {{}}\n")
    Path("program").write_bytes(OLD_PROGRAM)
    assert main(["cxx", "a.cu", "-o", "program"]) == 2
    assert complaint in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("a.cu")]


@pytest.mark.parametrize("output", ["a.cu", "link", "notes", "new.cu"])
def test_only_a_program_is_ever_replaced(output):
    for name in ("a.cu", "notes"):
        Path(name).write_text("int main() {}")
    Path("link").symlink_to("a.cu")
    assert main(["cxx", "a.cu", "-o", output]) == 2
    assert {path.name: path.read_text() for path in Path().iterdir()} == dict.fromkeys(
        ["a.cu", "notes", "link"], "int main() {}"
    )


@pytest.mark.parametrize(
    ("word", "complaint"),
    [
        ("-c", "-c is not supported"),
        ("-lcublas", "CUDA library"),
        ("b.cu", "no file b.cu"),
        ("b.o", "not a source"),
    ],
)
def test_wrong_usage_leaves_no_stale_program(capsys, word, complaint):
    Path("a.cu").touch()
    Path("program").write_bytes(OLD_PROGRAM)
    assert main(["cxx", word, "a.cu", "-oprogram"]) == 2
    assert complaint in capsys.readouterr().err
    assert not Path("program").exists()


def test_nvccs_lists_are_split_and_a_macros_commas_are_not():
    request = BuildRequest.parse(["--include-path=a,b", "-DX=1,Y", "-DT=pair<int,int>", "-std=c++14"])
    assert request.folders == ["a", "b"]
    assert request.macros == ["-DX=1", "-DY", "-DT=pair<int,int>"]
    assert request.standard == "gnu++17"
