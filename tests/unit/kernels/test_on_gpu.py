"""What only a GPU can show: CuPy and PyTorch arrays, streams, threads and very large tensors."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from onnx import helper

from kernelproof import kernels
from kernelproof.bench.buffers import Buffers
from kernelproof.bench.workloads import node_of
from kernelproof.operators.families.index.one_hot_workloads import one_hot
from kernelproof.operators.families.layout.constant_of_shape_workloads import fill
from kernelproof.operators.families.layout.pad_workloads import pad
from kernelproof.operators.families.sample.grid_sample_workloads import grid
from kernelproof.operators.families.signal.window_workloads import window
from kernelproof.operators.workloads import OPSET, permuted, sliced

pytestmark = pytest.mark.gpu

IMAGE = np.arange(6, dtype=np.float32).reshape(2, 3)
PADDED = np.pad(IMAGE, 1)


@pytest.fixture
def cupy():
    return kernels.open_device("cuda").cupy


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_cupy_in_gives_cupy_out(cupy):
    result = kernels.pad(cupy.asarray(IMAGE), [1, 1, 1, 1])
    assert isinstance(result, cupy.ndarray)
    np.testing.assert_array_equal(result.get(), PADDED)
    assert kernels.hann_window(4).get().tolist() == pytest.approx([0, 0.5, 1, 0.5])
    assert kernels.hann_window(4, output_datatype=ml_dtypes.bfloat16).dtype == ml_dtypes.bfloat16
    assert kernels.constant_of_shape([0, 2]).shape == (0, 2)


def test_a_dtype_that_cupy_lacks_comes_back_as_a_tensor():
    result = kernels.constant_of_shape([3], np.array(-2, ml_dtypes.int4))
    assert result.device.download(result).tolist() == [-2, -2, -2]


def test_any_dlpack_array_is_taken(cupy):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    out = cupy.empty((4, 5), np.float32)
    kernels.pad(Foreign(cupy.asarray(IMAGE)), [1, 1, 1, 1], out=Foreign(out))
    np.testing.assert_array_equal(out.get(), PADDED)


VIEWS = {
    "transposed": lambda square: square.T,
    "sliced": lambda square: square[1:, ::2],
    "reversed": lambda square: square[::-1, ::-1],
    "one row": lambda square: square.T[2:3],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_is_not_taken_for_a_plain_array_of_its_shape(cupy, view):
    square = np.arange(16, dtype=np.float32).reshape(4, 4)
    for data in (cupy.asarray(view(square).copy()), view(cupy.asarray(square))):
        np.testing.assert_array_equal(kernels.pad(data, [1] * 4).get(), np.pad(view(square), 1))


def test_torchs_views_are_not_taken_for_plain_tensors(torch):
    row = torch.arange(3.0, device="cuda")
    for data in (row.expand(3, 3).contiguous(), row.expand(3, 3), row.expand(3, 3).T):
        assert kernels.pad(data, [1] * 4).tolist() == torch.nn.functional.pad(data, [1] * 4).tolist()


def test_strides_of_part_of_an_element_are_refused(cupy):
    memory = cupy.zeros(64, np.uint8).data
    with pytest.raises(kernels.Unsupported, match="data must have strides of whole elements"):
        kernels.pad(cupy.ndarray((3,), np.float32, memory, (6,)), [1, 1])


def test_a_warm_call_with_out_allocates_nothing(cupy):
    data, out = cupy.asarray(IMAGE), cupy.empty((4, 5), np.float32)
    kernels.pad(data, [1, 1, 1, 1], out=out)
    with cupy.cuda.using_allocator(lambda nbytes: pytest.fail(f"allocated {nbytes} bytes")):
        assert kernels.pad(data, [1, 1, 1, 1], out=out) is out


def test_torch_tensors_are_used_in_place(torch):
    data = torch.tensor(IMAGE, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    out = torch.empty(4, 5, device="cuda", dtype=torch.bfloat16)
    assert kernels.pad(data, torch.tensor([1, 1, 1, 1]), out=out) is out
    assert out.tolist() == PADDED.tolist()
    assert torch.from_dlpack(kernels.pad(data, [1, 1, 1, 1])).tolist() == PADDED.tolist()


def test_a_sparse_tensor_is_refused(torch):
    with pytest.raises(kernels.Unsupported, match="data must be a dense tensor"):
        kernels.pad(torch.ones(3, device="cuda").to_sparse(), [1, 1])


def test_a_lazy_conjugate_is_refused(torch):
    plain = torch.ones(3, device="cuda", dtype=torch.complex64)
    kernels.pad(plain, [1, 1])
    with pytest.raises(kernels.Unsupported, match="lazy conjugate"):
        kernels.pad(plain.conj(), [1, 1])


def test_torch_tensors_run_on_torchs_stream_and_in_its_graphs(torch):
    data, out = torch.zeros(2, 3, device="cuda"), torch.empty(4, 5, device="cuda")
    kernels.pad(data, [1, 1, 1, 1], out=out)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.pad(data, [1, 1, 1, 1], out=out)
    data.copy_(torch.tensor(IMAGE))
    graph.replay()
    assert out.tolist() == PADDED.tolist()


def test_a_thread_whose_first_act_is_a_warm_launch(cupy):
    data, out = cupy.asarray(IMAGE), cupy.empty((4, 5), np.float32)
    kernel = kernels.create(helper.make_node("Pad", ["data", "pads"], ["out"]), 22)
    kernel.execute([data, [1] * 4], out).fill(-1)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(kernel.execute, [data, [1] * 4], out).result()
    np.testing.assert_array_equal(out.get(), PADDED)


def test_two_threads_on_two_streams(cupy):
    def work(value):
        with cupy.cuda.Stream(non_blocking=True):
            data = kernels.constant_of_shape([1 << 20], float(value))
            for _ in range(200):
                data = kernels.pad(data, [1, 0], value + 0.5)
            return data.get()

    with ThreadPoolExecutor(2) as pool:
        for value, got in enumerate(pool.map(work, range(2))):
            np.testing.assert_array_equal(got, np.repeat([value + 0.5, value], [200, 1 << 20]))


def _with_grid_dtype(workload, dtype):
    image, points = workload.inputs
    return replace(workload, inputs=(image, replace(points, dtype=np.dtype(dtype))))


def _with_indices(workload, dtype, low=0):
    indices, *rest = workload.inputs
    return replace(workload, inputs=(replace(indices, dtype=np.dtype(dtype), low=low), *rest))


_HALO = {1: (2, 1), 2: (1, 3)}
LARGE = [
    fill("fill", (2**32 + 5,), np.uint8),
    pad("pad-rows", (3, 40001, 40003), np.uint8, "reflect", _HALO),
    pad("pad-words", (2**26 + 1, 3, 2), np.float16, "wrap", _HALO),
    pad("pad-one-axis", (2**31 + 9,), np.float16, "reflect", {0: (7, 2**20)}),
    pad("pad-just-32-bit", (2**31 - 2**21,), np.uint8, "constant", {0: (3, 5)}),
    pad("pad-crop", (2**32 + 99,), np.uint8, "edge", {0: (-(2**32), 5)}),
    # The most axes that Pad takes, alternating so that none can be merged.
    pad("pad-32-axes", (2, 1) * 16, np.uint8, "edge", dict.fromkeys(range(1, 32, 2), (0, 1))),
    one_hot("one-hot-runs", (70001,), 32003, -1, np.float16),
    one_hot("one-hot-deep", (1,), 2**32 + 3, -1, np.uint8),
    one_hot("one-hot-planes", (3, 2**25 + 1), 23, 1, np.float16),
    _with_indices(one_hot("one-hot-float", (1,), 2**32 + 3, -1, np.uint8), np.float64, low=2**31),
    _with_indices(one_hot("one-hot-inner", (2**31 + 2**24,), 2, 0, np.uint8), np.int8),
    window("hann", "HannWindow", 2**31 + 7, np.float16),
    window("hamming", "HammingWindow", 2**30 - 2**20, np.float32),
    window("blackman", "BlackmanWindow", 2**31 + 1, np.float32, periodic=0),
    grid("grid-output", (3, 700, 1024, 1027), np.float16, "linear", "zeros"),
    grid("grid-staged", (3, 700, 30, 40), np.float16, "nearest", "border", (1024, 1027)),
    grid("grid-staged-input", (3, 90000, 96, 96), np.float16, "nearest", "border", (70, 70)),
    grid("grid-points", (1, 1, 9, 9), np.float16, "linear", "border", (46349, 46351)),
    grid("grid-plane", (1, 1, 46349, 46351), np.float32, "nearest", "zeros", (99, 99)),
    grid("grid-batch", (70001, 2, 5, 6), np.float32, "cubic", "reflection"),
    grid("grid-channels", (2, 70001, 5, 6), np.float32, "linear", "border"),
    _with_grid_dtype(
        grid("grid-axis", (1, 2, 2, 2**24 + 4), np.float64, "linear", "reflection", (9, 999)),
        np.float32,
    ),
    pad("pad-turned", (2, 64, 4099, 4101), np.uint8, "reflect", _HALO).laid_out(0, permuted(0, 2, 3, 1)),
    pad("pad-far-rows", (3, 5), np.uint8, "wrap", {0: (1, 2), 1: (2, 1)}).laid_out(
        0, sliced({1: (0, 2**31)})
    ),
    one_hot("one-hot-far", (3, 5), 7, 1, np.uint8).laid_out(0, sliced({1: (0, 2**29)})),
    grid("grid-channels-last", (3, 704, 1024, 1027), np.float16, "linear", "zeros").channels_last(),
    grid("grid-windowed", (3, 700, 1024, 1024), np.float16, "cubic", "border"),
    grid("grid-axis-f32", (1, 2, 2, 2**24 + 4), np.float32, "linear", "reflection", (9, 999)),
]


@pytest.mark.parametrize("workload", LARGE, ids=lambda workload: workload.name)
def test_sizes_beyond_32_bits(workload, cupy):
    cupy.get_default_memory_pool().free_all_blocks()
    if cupy.cuda.Device().mem_info[0] < 14 << 30:
        pytest.skip("needs 14 GiB of free GPU memory")
    buffers = Buffers(workload, kernels.open_device("cuda"))
    buffers.poison()
    kernels.create(node_of(workload), OPSET).execute(buffers.inputs, buffers.out)
    assert buffers.mistakes() == ""


@pytest.mark.parametrize("points", [None, (128, 128)], ids=["smooth", "random"])
def test_a_kernel_that_starts_early_sees_all_that_the_one_before_wrote(points, cupy):
    """This GridSample is two launches, of which the first lets the second in at once and only one writes."""
    device = kernels.open_device("cuda")
    with device.new_stream():
        buffers = Buffers(grid("split", (8, 64, 128, 128), np.float32, scattered=points), device)
        sampled, padded = buffers.out, device.empty((8, 64, 130, 128), buffers.out.dtype)

        def chain():
            kernels.constant_of_shape(sampled.shape, np.float32("nan"), out=sampled)
            kernels.grid_sample(*buffers.inputs, out=sampled)
            kernels.pad(sampled, [1, 1], axes=[2], out=padded)

        chain()
        with device.capture() as graph:
            chain()
        for run in [chain, graph.replay] * 10:
            run()
            assert not np.isnan(device.download(padded)).any()
        assert buffers.mistakes() == ""


def test_the_two_launches_of_a_split_agree_on_a_grid_that_was_just_rewritten(cupy):
    device = kernels.open_device("cuda")
    with device.new_stream():
        calls = [
            Buffers(grid("split", (8, 64, 128, 128), np.float32, scattered=points), device)
            for points in (None, (128, 128))
        ]
        for call in calls:
            kernels.grid_sample(*call.inputs, out=call.out)
            assert call.mistakes() == ""
        points = device.empty(calls[0].inputs[1].shape, calls[0].out.dtype)
        outs = [device.empty(calls[0].out.shape, calls[0].out.dtype) for _ in range(8)]
        for out in outs:
            kernels.constant_of_shape(out.shape, np.float32("nan"), out=out)
        with device.capture() as graph:
            for out, call in zip(outs, calls * 4, strict=True):
                kernels.pad(call.inputs[1], [0] * 8, out=points)
                kernels.grid_sample(call.inputs[0], points, out=out)
        graph.replay()
        for out, call in zip(outs, calls * 4, strict=True):
            assert np.array_equal(device.download(out), device.download(call.out))
