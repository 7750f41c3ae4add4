"""The model-sized workloads, and inputs that are not contiguous."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from kernelproof.bench.buffers import Buffers, Sampled
from kernelproof.bench.contenders import KernelContender
from kernelproof.bench.ways import time_side_by_side
from kernelproof.bench.workloads import case_of, model_workloads, sweep_cases, workloads
from kernelproof.devices.tensor import Tensor, dense_strides
from kernelproof.operators.families import FIRST_SEVEN
from kernelproof.operators.families.layout.pad_workloads import pad
from kernelproof.operators.families.sample.grid_sample_workloads import grid
from kernelproof.operators.registry import OPERATORS
from kernelproof.operators.workloads import OPSET, broadcast, permuted, sliced
from kernelproof.targets.spec import TargetSpec

PAD = pad("", (2, 3, 4, 5), np.float32, "edge", {2: (1, 2)})


def described(seed, ops=FIRST_SEVEN):
    return {one.name: one.description for one in model_workloads(ops, seed)}


def test_the_seed_varies_most_sizes_and_no_name():
    first, second, third = map(described, (1, 2, 3))
    assert first == {name: text for op in FIRST_SEVEN for name, text in described(1, [op]).items()}
    assert list(first) == list(second)
    assert sum(len({first[name], second[name], third[name]}) > 1 for name in first) >= 45
    assert first["tri-planes"] == "linear zeros float32 [3, 32, 256, 256], random grid [3, 1, 786432, 2]"


def test_every_operator_is_in_the_set_and_no_name_is_used_twice():
    models = model_workloads(FIRST_SEVEN, 0)
    assert {one.op for one in models} == set(FIRST_SEVEN)
    names = Counter(one.name for one in (*models, *workloads(FIRST_SEVEN), *sweep_cases(FIRST_SEVEN, 0)))
    assert set(names.values()) == {1}


@pytest.mark.parametrize("seed", range(5))
def test_every_workload_is_a_valid_call_of_at_most_half_a_gibibyte(seed):
    for workload in model_workloads(FIRST_SEVEN, seed):
        case = case_of(workload)
        (result,) = (
            OPERATORS[workload.op].reference.solve(OPSET, case.attributes, case.inputs, [True]).results
        )
        assert 0 < math.prod(result.shape) * result.dtype.itemsize <= 2**29, workload.name


@pytest.mark.parametrize(
    ("layout", "view"),
    [
        (permuted(0, 2, 3, 1), lambda memory: memory[:120].reshape(2, 4, 5, 3).transpose(0, 3, 1, 2)),
        (sliced({1: (1, 0), 3: (2, 1)}), lambda memory: memory[:256].reshape(2, 4, 4, 8)[:, 1:, :, 2:7]),
        (
            sliced({0: (1, 1)}, (1, 0, 2, 3)),
            lambda memory: memory[:240].reshape(3, 4, 4, 5).swapaxes(0, 1)[1:3],
        ),
        (broadcast(1), lambda memory: np.broadcast_to(memory[:40].reshape(2, 1, 4, 5), (2, 3, 4, 5))),
    ],
)
def test_a_layout_is_numpys_view_and_is_sampled_and_counted_as_one(host, layout, view):
    places = view(np.arange(256))
    assert layout.place(places.shape) == (places.flat[0], tuple(step // 8 for step in places.strides))
    buffers = Buffers(PAD.laid_out(0, layout), host)
    whole = host.download(buffers.inputs[0])
    np.testing.assert_array_equal(Sampled(buffers.inputs[0]).take(np.arange(120)), whole.ravel())
    assert buffers.bytes_read == 4 * len(np.unique(places)) == 4 * len(np.unique(whole))


def test_a_smooth_grid_is_the_same_in_any_layout(host):
    workload = grid("", (2, 1, 3, 4, 5), np.float32, smooth=(2, 6, 7))
    plain, planes = (
        Buffers(one, host).inputs[1] for one in (workload, workload.laid_out(1, permuted(0, 4, 1, 2, 3)))
    )
    assert not planes.contiguous
    np.testing.assert_array_equal(host.download(planes), host.download(plain))


@pytest.mark.parametrize(
    "workload", [PAD.channels_last(), grid("", (2, 3, 9, 11), np.float32).laid_out(1, permuted(0, 3, 1, 2))]
)
def test_our_kernels_are_timed_on_views_and_others_decline_them(host, upstream_dir, workload):
    specs = TargetSpec("builtin"), TargetSpec("upstream", str(upstream_dir))
    with host.new_stream():
        timings = time_side_by_side(
            [KernelContender("", spec, host) for spec in specs], Buffers(workload, host)
        )
    assert [timing.status for timing in timings] == ["timed", "declined"]


def test_a_result_is_judged_in_the_layout_that_it_has(host):
    buffers = Buffers(PAD.channels_last(), host)
    assert buffers.out.strides == dense_strides((2, 3, 7, 5), channels_last=True)
    right = host.upload(np.pad(host.download(buffers.inputs[0]), [(0, 0), (0, 0), (1, 2), (0, 0)], "edge"))
    assert buffers.mistakes(right) == ""
    assert "miss the reference" in buffers.mistakes(replace(buffers.out, pointer=right.pointer))
    assert "shape is [2, 3, 5, 7]" in buffers.mistakes(Tensor(host, right.pointer, (2, 3, 5, 7), right.dtype))
