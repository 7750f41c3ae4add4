"""Arithmetic and choices that small conformance cases do not show."""

import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto

from kernelproof import kernels, references
from kernelproof.bench.workloads import model_workloads, node_of, workloads
from kernelproof.devices.tensor import ONNX_DTYPES
from kernelproof.kernels import Tuning
from kernelproof.kernels.claim import check_operands
from kernelproof.kernels.launch import I32, I64
from kernelproof.kernels.launchers import launcher_for
from kernelproof.kernels.launchers.base import ValidCall
from kernelproof.kernels.schema import InputSpec
from kernelproof.operators.families.layout.pad_workloads import pad
from kernelproof.operators.families.sample.grid_sample_workloads import grid
from kernelproof.operators.families.signal.window_workloads import window
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.workloads import OPSET, Generated, sliced


class Hopper:
    multiprocessors = 132
    max_shared_bytes = 227 << 10


def launches_for(workload, scratch_bytes=2**40):
    operator = launcher_for(node_of(workload), OPSET)
    specs = [InputSpec(given.shape, ONNX_DTYPES[given.dtype]) for given in workload.inputs]
    operands = check_operands(operator, specs)
    values = [None if isinstance(given, Generated) else given for given in workload.inputs] + [None] * 2
    strides = {
        position: given.layout.place(given.shape)[1]
        for position, given in enumerate(workload.inputs)
        if isinstance(given, Generated) and given.layout.name
    }
    shape, _ = operator.output(operands, values)
    call = ValidCall(
        operands, values, shape, Hopper, Tuning(), strides, workload.channels_last_out, scratch_bytes
    )
    launches = operator.launches(call)
    for launch in launches:
        assert launch.entry in launch.program.entries
        assert launch.program in kernels.programs(workload.op)
    return launches


def entries_for(workload, **options):
    return " ".join(launch.entry for launch in launches_for(workload, **options))


def paths_for(workload, **options):
    return re.findall(r"_([a-z]+)<", entries_for(workload, **options))


TIMED = {one.name: one for one in [*workloads(OPERATORS), *model_workloads(OPERATORS, 0)]}


@pytest.mark.parametrize("index", [I32, I64], ids=lambda index: index.name)
def test_division_by_multiplication_is_exact_up_to_the_largest_index(index):
    draw, largest = random.Random(0), 2 ** (index.bits - 1) - 1
    near_powers = [2**power + step for power in range(1, index.bits - 1) for step in (-1, 0, 1)]
    for divisor in [*near_powers, largest, *(draw.randint(1, 10**6) for _ in range(200))]:
        _, multiplier, shift = index.divisor(divisor)
        last_multiple = largest - largest % divisor
        for n in (0, divisor - 1, divisor, last_multiple - 1, last_multiple, largest):
            high = n * (int(index.scalar(multiplier)) % 2**index.bits) >> index.bits
            assert (high + n) >> shift == n // divisor


def test_no_workload_falls_back_to_a_general_kernel():
    assert not [name for name, one in TIMED.items() if re.search("general|i64", entries_for(one))]


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("pad-halo", ["rows"]),
        ("channels-last-map", ["rows"]),
        ("late-feature-map", ["words"]),
        ("rgb-to-rgba", ["words"]),
        ("token-ids", ["elements"]),
        ("onehot-segment", ["planes"]),
        ("grid-flow", ["cached"]),
        ("grid-deform", ["staged"]),
        ("grid-cubic", ["windowed"]),
        ("coarse-flow-lookup", ["flat"]),
        ("optical-flow-lookup", ["cached"]),
        ("colour-lut", ["cached", "staged"]),
        ("feature-warp", ["staged"]),
        ("channels-last-warp", ["interleaved"]),
        ("tri-planes", ["turned", "interleaved"]),
    ],
)
def test_a_workload_gets_the_kernel_that_was_made_for_it(name, paths):
    assert paths_for(TIMED[name]) == paths


@pytest.mark.parametrize(
    ("workload", "paths"),
    [
        (pad("one-image", (1, 98, 477, 64), np.uint8, "reflect", {1: (3, 3), 2: (3, 3)}), ["rows"]),
        (pad("two-images", (2, 49, 477, 64), np.uint8, "reflect", {1: (3, 3), 2: (3, 3)}), ["rows"]),
        (pad("many-images", (64, 14, 55, 16), np.float16, "wrap", {1: (2, 2), 2: (2, 2)}), ["words"]),
        (grid("small-warp", (2, 64, 96, 160), np.float32), ["flat", "staged"]),
        (grid("upsampling", (4, 16, 128, 128), np.float16, smooth=(512, 512)), ["staged"]),
        (grid("one-channel-fits", (1, 96, 208, 272), np.float32), ["cached", "staged"]),
        (grid("cubic-mask", (16, 1, 384, 384), np.float32, "cubic"), ["cached"]),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_other_shapes_get_the_kernels_that_were_timed_as_their_fastest(workload, paths):
    assert paths_for(workload) == paths


@pytest.mark.parametrize("shape", [(1, 2, 480, 640), (1, 4, 32, 64, 64), (1, 64, 16, 40, 48)])
def test_a_small_call_is_one_wave_of_blocks_that_is_at_least_half_full(shape):
    (launch,) = launches_for(grid("", shape, np.float64, "nearest"))
    assert 512 <= launch.grid[0] * math.prod(launch.block) / Hopper.multiprocessors <= 1024


def test_a_staged_block_that_has_its_multiprocessor_to_itself_is_large():
    (launch,) = launches_for(grid("", (64, 2, 72, 64), np.float32, smooth=(144, 128)))
    assert launch.grid[0] * launch.block[0] / Hopper.multiprocessors > 512


def test_a_workspace_that_is_a_byte_short_is_not_used():
    needed = 3 * 32 * 256 * 256 * 4
    assert paths_for(TIMED["tri-planes"], scratch_bytes=needed) == ["turned", "interleaved"]
    assert paths_for(TIMED["tri-planes"], scratch_bytes=needed - 1) == ["flat"]


def test_every_kernel_waits_for_the_one_before_it_and_has_no_load_that_may_pass_the_wait():
    for path in Path(kernels.__file__).with_name("cuda").iterdir():
        code = re.sub("//.*", "", path.read_text())
        assert not re.search("__restrict__|__ldg", code), path.name
        for kernel in code.split("__global__")[1:]:
            assert "wait_for_earlier_kernels();" in kernel.partition("\n}\n")[0], path.name


_FAR_APART = sliced({1: (0, 2**31)})


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        (pad("output", (2**31 - 8,), np.uint8, "constant", {0: (4, 4)}), "i64"),
        (pad("input", (2**31,), np.uint8, "constant", {0: (8 - 2**31, 0)}), "i64"),
        (pad("phase", (2**30,), np.uint8, "reflect", {0: (1, 1)}), "i64"),
        (window("distance", "HannWindow", 2**30, np.float32), "i64"),
        (grid("plane", (1, 1, 2**16, 2**15), np.float32, "linear", "zeros", (2, 2)), "general"),
        (grid("axis", (1, 1, 1, 2**24 + 1), np.float32, "linear", "zeros", (2, 2)), "general"),
        (pad("stride", (2, 3), np.uint8, "edge", {1: (1, 1)}).laid_out(0, _FAR_APART), "i64"),
        (grid("image-stride", (1, 1, 2, 2), np.float32).laid_out(0, sliced({3: (0, 2**31)})), "general"),
        (grid("grid-stride", (1, 1, 2, 2), np.float32).laid_out(1, sliced({2: (0, 2**30)})), "general"),
        (grid("out-stride", (1, 2**11, 2, 2), np.float32, smooth=(2**10, 2**10)).channels_last(), "general"),
        (grid("batch-stride", (2, 1, 2, 2), np.float32).laid_out(0, _FAR_APART), "cached"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_what_32_bits_cannot_hold_gets_64(workload, words):
    assert words in entries_for(workload)


def test_pad_of_rank_32(device):
    data = np.arange(8, dtype=np.int16).reshape(2, *[1] * 15, 2, *[1] * 14, 2)
    pads = np.zeros((2, 32), np.int64)
    pads[0, ::5], pads[1, 3::7] = 1, 1
    result = kernels.pad(device.upload(data), pads.ravel(), mode="reflect")
    np.testing.assert_array_equal(device.download(result), np.pad(data, pads.T, "reflect"))


@pytest.mark.parametrize("dtype", [TensorProto.FLOAT, TensorProto.DOUBLE])
@pytest.mark.parametrize("op", ["HannWindow", "HammingWindow", "BlackmanWindow"])
def test_windows_are_symmetric_with_exact_ends_and_peak(device, op, dtype):
    function = getattr(kernels, f"{op.removesuffix('Window').lower()}_window")
    for size in [*range(3, 200, 2), 100_001]:
        got = device.download(
            function(size, periodic=0, out=device.empty((size,), dtype), output_datatype=dtype)
        )
        np.testing.assert_array_equal(got, got[::-1])
        assert got[size // 2] == got.max() == 1
        assert got[0] == got.min() == got.dtype.type(4 / 46 if op == "HammingWindow" else 0)
    attributes = {"periodic": 0, "output_datatype": dtype}
    assert references.expect(op, OPSET, attributes, [np.array(size)]).share(got) < 1
