"""A build is found again only if all that it was built from is the same, and it is whole."""

import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from kernelproof.devices import Program, nvrtc
from kernelproof.devices.cache import build_once
from kernelproof.devices.errors import CompileError, DeviceUnavailable
from kernelproof.devices.host.compiler import Compiler
from kernelproof.devices.host.modules import ModuleSource
from kernelproof.devices.source.headers import reachable_headers

KERNEL = '\nextern "C" __global__ void f(int* x) { *x = VALUE; }\n'
INCLUDES = {
    "sub-folder": ('#include "sub/value.cuh"', "sub/value.cuh"),
    "other suffix": ("#  include <value.h>", "value.h"),
    "above": ('#include "../shared/value.inc"', "../shared/value.inc"),
    "beside a header": ('#include "sub/first.h"', "sub/second.h"),
    "continued line": ('#inc\\\r\nlude "value.h"', "value.h"),
    "macro": ('#define NAME "../value.h"\n#include NAME', "../value.h"),
    "spelled by a macro": ("#define TEXT(x) #x\n#include TEXT(sub/value.h)", "sub/value.h"),
    "absolute": ('#include "{}/../far.h"', "../far.h"),
}


def build_for_host(program):
    library, output = ModuleSource(Compiler(), program).build("plain", nullcontext)
    if output:
        raise CompileError(output)
    return library


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "kernels/cuda/sub/first.h", '#pragma once\n#include "first.h"\n#include "second.h"\n')
    return tmp_path / "kernels/cuda"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(params=["nvrtc", "host"])
def build(request, cache, monkeypatch):
    monkeypatch.setenv("KERNELPROOF_CACHE", str(cache))
    if request.param == "host":
        return build_for_host
    try:
        nvrtc.nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))
    return lambda program: nvrtc.compile_entry(program, "f", 75).path


@pytest.mark.parametrize("form", INCLUDES)
def test_every_form_of_include_is_followed(folder, form):
    line, name = INCLUDES[form]
    write(folder / name, "#define VALUE 1")
    assert reachable_headers(Program("f.cu", line.format(folder), (), folder))[name] == b"#define VALUE 1"


def test_a_copy_has_the_same_headers_and_an_unused_one_does_not_count(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    write(copy / "unused.cuh", "")
    ours, theirs = (
        reachable_headers(Program("f.cu", '#include "sub/first.h"', (), f)) for f in (folder, copy)
    )
    assert ours == theirs != {}


def test_an_edit_of_a_distant_header_gives_another_build(folder, build):
    write(folder / "sub/second.h", '#include "../../value.h"')
    program, images = Program("f.cu", f'#include "sub/first.h"{KERNEL}', ("f",), folder), []
    for value in (1, 2):
        write(folder / "../value.h", f"#define VALUE {value}")
        images.append(build(program).read_bytes())
    assert images[0] != images[1]


def test_the_working_folder_does_not_stand_in_for_the_targets_headers(folder, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "value.h", "#define VALUE 1")
    write(folder / "value.h", "#error the header of the target")
    with pytest.raises(CompileError, match="the header of the target"):
        build(Program("f.cu", f'#include "value.h"{KERNEL}', ("f",), folder))


def test_a_header_on_the_compilers_search_path_counts(tmp_path, cache, monkeypatch):
    monkeypatch.setenv("KERNELPROOF_CACHE", str(cache))
    monkeypatch.setenv("CPATH", str(tmp_path))
    program = Program("f.cu", f"#include <value.h>{KERNEL}", ("f",))
    write(tmp_path / "value.h", "#define VALUE 1")
    build_for_host(program)
    write(tmp_path / "value.h", "#error edited")
    with pytest.raises(CompileError, match="edited"):
        build_for_host(program)


def test_a_truncated_build_is_made_again(build):
    program = Program("f.cu", f"#define VALUE 3{KERNEL}", ("f",))
    path = build(program)
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert len(build(program).read_bytes()) == len(whole)


@pytest.mark.parametrize("half", ["", ".facts"])
@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"17", b"71")),
    ],
    ids=["missing", "empty", "truncated", "altered"],
)
def test_any_damage_costs_one_build(tmp_path, half, damage):
    path, builds = tmp_path / "entry", []

    def make(partial):
        builds.append(partial.write_bytes(b"image 17"))
        return ["name", 17]

    build_once(path, make)
    damage(Path(f"{path}{half}"))
    assert build_once(path, make) == build_once(path, make) == ["name", 17]
    assert (path.read_bytes(), len(builds)) == (b"image 17", 2)


@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("/usr/bin/ld: final link failed: No space left on device", "folders that have room"),
        ("c++: fatal error: Killed signal terminated program cc1plus", "lack of memory"),
    ],
)
def test_the_machines_trouble_is_no_compile_error(tmp_path, cache, monkeypatch, complaint, remedy):
    monkeypatch.setenv("KERNELPROOF_CACHE", str(cache))
    write(tmp_path / "cxx", f'case "$*" in *program.cpp*) echo "{complaint}" >&2; exit 1;; esac\n'
          'for last; do :; done; [ "$1" = --version ] && echo stand-in || : > "$last"')  # fmt: skip
    monkeypatch.setenv("CXX", f"sh {tmp_path / 'cxx'}")
    with pytest.raises(DeviceUnavailable, match=remedy):
        build_for_host(Program("f.cu", KERNEL, ("f",)))
