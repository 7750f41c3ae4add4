"""A `.cu` file as people write it: host code, headers in folders, and CUDA that the host may lack."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kernelproof.devices import Program, nvrtc, open_device
from kernelproof.devices.errors import (
    ArgumentError,
    ArgumentOverflow,
    CannotRunOnHost,
    CompileError,
    DeviceUnavailable,
)
from kernelproof.devices.plan import OUTPUT, BoundPlan, KernelLaunch, LaunchPlan, TensorSpec
from kernelproof.devices.source import device_files
from kernelproof.devices.tensor import ONNX_DTYPES

FOLDER = Path(__file__).with_name("ordinary")
APPLY = "ops::detail::apply<float, Twice>"
SHAPE = np.array([2, 3, 4, 0], np.int32)
EXPECTED = {
    APPLY: ((1.5, SHAPE, 1), 12 + 24 + 3 + 1),
    "branches": ((2**40,), 2**40 + 7 + 30),
    "standard": ((), 1 + 4 + 1.5 + 3 + 255),
    "traits_f": ((0.5,), 4 + 16 + 100.5),
    "traits_i": ((True,), 1 + 4 + 200 + 1),
}


def program_in(folder, label="scale.cu", entries=tuple(EXPECTED)):
    text, search_path = (folder / label).read_bytes().decode(), (folder / "include", folder / "more")
    return Program(label, text, entries, folder, search_path, (("WIDE", ""), ("TENS", "A"), ("A", "3")), True)


SCALE = program_in(FOLDER)
LACKING = program_in(FOLDER, "lacking.cu", ("plain", "ptx", "chosen<0>", "chosen<1>", "library", "unlisted"))
MIXED = replace(program_in(FOLDER, "mixed.cu", ("kernels::mixed<double>", "tanh(double*)")), defines=())


def result(device, program, entry, *arguments):
    spec = TensorSpec((), ONNX_DTYPES[np.dtype(float)])
    launch, out = KernelLaunch(program, entry, (1, 1, 1), (1, 1, 1), arguments), device.empty(*spec)
    BoundPlan(LaunchPlan([spec], [launch]), device, 0).run([out.pointer])
    return device.download(out)


@pytest.fixture
def with_nvrtc():
    try:
        nvrtc.nvrtc_version()
    except DeviceUnavailable as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("entry", EXPECTED)
def test_kernels_run_among_host_code(device, entry):
    arguments, expected = EXPECTED[entry]
    assert result(device, SCALE, entry, OUTPUT, *arguments) == expected


@pytest.mark.usefixtures("with_nvrtc")
def test_nvrtc_takes_them_too_and_sees_the_same_parameters():
    parameters = nvrtc.compile_entry(SCALE, APPLY, 75).parameters
    assert parameters == open_device("host").function(SCALE, APPLY).parameters
    assert parameters == ((8, "p"), (4, "f"), (16, "V"), (4, "i"))


def test_what_is_left_out_does_not_change_which_declaration_is_chosen(device):
    assert result(device, MIXED, MIXED.entries[0], OUTPUT) == 4095


def test_an_overloaded_kernel_is_named_with_its_parameters(device):
    assert result(device, MIXED, "tanh(double*)", OUTPUT) == 2


@pytest.mark.usefixtures("with_nvrtc")
def test_nvrtc_finds_the_same_overload():
    assert nvrtc.compile_entry(MIXED, "tanh(double*)", 75).lowered_name == "_Z4tanhPd"


def test_an_ambiguous_entry_says_how_to_name_it():
    with pytest.raises(CompileError, match="An entry names one function"):
        open_device("host").function(replace(MIXED, entries=("tanh",)), "tanh")


def test_a_header_whose_folder_was_not_listed_is_an_error(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include" / "settings.h").write_text("#define FAST")
    program = Program("a.cu", "#include <settings.h>\n__global__ void a() {}", ("a",), tmp_path, (), (), True)
    with pytest.raises(CompileError, match=r"(?s)settings\.h.*include=\["):
        open_device("host").function(program, "a")


def test_an_assertion_about_the_kernels_constants_holds():
    program = replace(MIXED, text=MIXED.text.replace("TILE = 32", "TILE = 48"))
    with pytest.raises(CompileError, match="whole warps"):
        open_device("host").function(program, MIXED.entries[0])


@pytest.mark.usefixtures("with_nvrtc")
def test_nvrtc_takes_them_beside_cudas_libraries():
    program = replace(MIXED, text=f"#include <cub/cub.cuh>\n#include <cuda_pipeline.h>\n{MIXED.text}")
    assert nvrtc.compile_entry(program, MIXED.entries[0], 80).parameters == ((8, "p"),)


def test_lines_keep_their_numbers_however_a_file_was_saved(tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "a b")
    for path in filter(Path.is_file, folder.rglob("*")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    files = device_files(program_in(folder))
    assert files == device_files(SCALE)
    assert list(map(len, files["scale.cu"].split("\n"))) == list(map(len, SCALE.text.split("\n")))
    assert "<<<" not in files["scale.cu"]


@pytest.mark.parametrize(
    ("entry", "arguments", "message"),
    [
        (
            APPLY,
            (OUTPUT, 1),
            r"takes 4 arguments, but was given 2: nothing is left for parameter 3 \(Shape shape\)",
        ),
        ("standard", (OUTPUT, 1), r"takes 1 arguments, but was given 2: the last is parameter 1"),
        (
            "branches",
            (OUTPUT, np.int32(1)),
            r"2 \(int64_t n\) .* of 8 bytes, but was given int32, of 4 bytes",
        ),
        ("branches", (OUTPUT, np.float64(1)), r"int64_t n.* an integer .* given float64"),
        ("branches", (OUTPUT, 1.0), r"int64_t n.* given the float 1\.0"),
        ("branches", (OUTPUT, OUTPUT), r"int64_t n.* given a buffer"),
        ("branches", (1, 1), r"parameter 1 \(double\* out\) .* a pointer .* given the int 1"),
        (APPLY, (OUTPUT, 1, SHAPE[:3], 0), r"Shape shape.* 16 bytes, but was given an array of int32, of 12"),
        ("traits_f", (OUTPUT, np.int32(1)), r"parameter 2 \(T extra\) of traits_f in scale\.cu is a float"),
    ],
)
def test_a_wrong_argument_names_its_parameter(device, entry, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        result(device, SCALE, entry, *arguments)


def test_a_number_is_never_cut_to_fit(device):
    with pytest.raises(ArgumentOverflow, match=r"T extra.* cannot hold 2147483648"):
        result(device, SCALE, "traits_i", OUTPUT, 2**31)


@pytest.mark.parametrize("entry", ["plain", "chosen<0>"])
def test_what_the_host_lacks_spares_the_other_entries(entry):
    assert result(open_device("host"), LACKING, entry, OUTPUT) == 127


@pytest.mark.parametrize(
    ("entry", "marker", "construct"),
    [
        ("ptx", "laneid", "inline PTX"),
        ("chosen<1>", "smid", "inline PTX"),
        ("library", "wmma::fragment", "tensor cores"),
        ("unlisted", "__clusterDimIsSpecified", "__clusterDimIsSpecified"),
    ],
)
@pytest.mark.usefixtures("with_nvrtc")
def test_an_entry_that_uses_it_names_the_construct(entry, marker, construct):
    line = LACKING.text[: LACKING.text.index(marker)].count("\n") + 1
    with pytest.raises(CannotRunOnHost, match=rf"lacking\.cu:{line} uses .*{construct}"):
        open_device("host").function(LACKING, entry)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("= limit();", "= limitt();", "limitt"),
        ("<mma.h>", '"absent.h"', r"absent\.h"),
        ("return 0;\n}", "return 0;\n", "expected"),
    ],
)
def test_a_mistake_is_still_a_compile_error(right, wrong, message):
    assert right in LACKING.text
    with pytest.raises(CompileError, match=rf"(?s)lacking\.cu.*{message}"):
        open_device("host").function(replace(LACKING, text=LACKING.text.replace(right, wrong)), "plain")
