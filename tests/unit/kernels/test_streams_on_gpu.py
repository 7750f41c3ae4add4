"""Streams and graphs with the real CuPy, PyTorch and JAX. A stream is kept busy, so a missing wait shows."""

import gc
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

from kernelproof import kernels
from kernelproof.kernels import CaptureError

pytestmark = pytest.mark.gpu

LENGTH = 1 << 16
ROUNDS = (1.0, 2.0, 3.0)
"""The first builds kernels and fills the pools, which may wait for the GPU and so hide a race."""


@pytest.fixture
def cupy():
    return kernels.open_device("cuda").cupy


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    yield torch
    torch.cuda.synchronize()


@pytest.fixture
def jnp(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("needs JAX for CUDA")
    return jax.numpy


@pytest.fixture(params=["torch's stream", "CuPy's stream", "both streams"])
def streams(request, cupy, torch):
    with ExitStack() as stack:
        if request.param != "CuPy's stream":
            stack.enter_context(torch.cuda.stream(torch.cuda.Stream()))
        if request.param != "torch's stream":
            stack.enter_context(cupy.cuda.Stream(non_blocking=True))
        yield
        torch.cuda.synchronize()


def stall(torch, pointer=None):
    """Keeps PyTorch's current stream, or the given one, busy for some 20 ms."""
    stream = torch.cuda.current_stream()
    if pointer is not None:
        stream = torch.cuda.ExternalStream(pointer) if pointer else torch.cuda.default_stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(40_000_000)


def late_tensor(torch, value):
    tensor = torch.zeros(LENGTH, device="cuda")
    stall(torch)
    return tensor.fill_(value)


def padded(value, width=1):
    return np.pad(np.full(LENGTH, value, np.float32), width)


def settled(torch, array):
    torch.cuda.synchronize()
    return array.cpu().numpy() if isinstance(array, torch.Tensor) else array.get()


@pytest.mark.usefixtures("streams")
class TestOrder:
    def test_a_result_feeds_the_next_call(self, torch):
        for value in ROUNDS:
            result = kernels.pad(kernels.pad(late_tensor(torch, value), [1, 1]), [1, 1])
            np.testing.assert_array_equal(settled(torch, result), padded(value, 2))

    def test_a_result_feeds_either_library(self, torch):
        for value in ROUNDS:
            result = kernels.pad(late_tensor(torch, value), [1, 1])
            for doubled in (result * 2, torch.from_dlpack(result) * 2):
                np.testing.assert_array_equal(settled(torch, doubled), padded(2 * value))

    def test_a_call_without_arrays_feeds_one_with_tensors(self, torch, cupy):
        out = torch.empty(LENGTH + 2, device="cuda")
        for value in ROUNDS * 2:
            stall(torch, cupy.cuda.get_current_stream().ptr)
            kernels.pad(kernels.constant_of_shape([LENGTH], value), [1, 1], out=out)
            np.testing.assert_array_equal(settled(torch, out.clone()), padded(value))

    def test_a_shape_is_read_back_after_the_work_that_writes_it(self, torch):
        for value in ROUNDS:
            pads = torch.zeros(2, dtype=torch.int64, device="cuda")
            data = late_tensor(torch, value)
            assert kernels.pad(data, pads.fill_(int(value))).shape == (LENGTH + 2 * value,)

    def test_cupy_does_not_reuse_an_input_that_is_still_to_be_read(self, torch, cupy):
        out = torch.empty(LENGTH + 2, device="cuda")
        for value in ROUNDS:
            data = cupy.full(LENGTH, value, np.float32)
            stall(torch)
            kernels.pad(data, [1, 1], out=out)
            del data
            cupy.full(LENGTH, -1, np.float32)
            np.testing.assert_array_equal(settled(torch, out), padded(value))

    def test_torch_does_not_reuse_an_input_that_is_still_to_be_read(self, torch, cupy):
        for value in ROUNDS:
            data = torch.full((LENGTH,), value, device="cuda")
            stall(torch, cupy.cuda.get_current_stream().ptr)
            result = kernels.pad(data, [1, 1])
            del data
            torch.full((LENGTH,), -1.0, device="cuda")
            np.testing.assert_array_equal(settled(torch, result), padded(value))

    def test_a_result_is_not_reused_while_cupy_still_reads_it(self, torch, cupy):
        data = torch.empty(LENGTH, device="cuda")
        for value in ROUNDS:
            result = kernels.pad(data.fill_(value), [1, 1])
            stall(torch, cupy.cuda.get_current_stream().ptr)
            copy = result.copy()
            del result
            kernels.pad(data.fill_(-1), [1, 1])
            np.testing.assert_array_equal(settled(torch, copy), padded(value))

    def test_jax_hands_over_to_the_stream_of_the_launch(self, torch, jnp):
        out = torch.empty(LENGTH + 2, device="cuda")
        for value in ROUNDS:
            slow = jnp.ones((4096, 4096))
            for _ in range(30):
                slow = slow @ slow / 4096
            kernels.pad(slow.ravel()[:LENGTH] * value, [1, 1], out=out)
            np.testing.assert_array_equal(settled(torch, out), padded(value))

    def test_jax_does_not_reuse_an_input_that_is_still_to_be_read(self, torch, jnp):
        out = torch.empty(LENGTH + 2, device="cuda")
        for value in ROUNDS:
            data = jnp.full(LENGTH, value).block_until_ready()
            stall(torch)
            kernels.pad(data, [1, 1], out=out)
            del data
            others = [jnp.full(LENGTH, -1.0) for _ in range(8)]
            np.testing.assert_array_equal(settled(torch, out), padded(value))
            del others


def test_tensors_alone_leave_the_default_stream_out(torch):
    data, out, stream = torch.ones(3, device="cuda"), torch.empty(5, device="cuda"), torch.cuda.Stream()
    kernels.pad(data, [1, 1], out=out)
    for _ in range(10):
        stall(torch)
    with torch.cuda.stream(stream):
        kernels.pad(data, [1, 1], out=out)
    stream.synchronize()
    assert not torch.cuda.default_stream().query()


@pytest.fixture(params=["torch", "cupy"])
def record(request, torch, cupy):
    """Captures a function's work in the strictest mode, and gives its result and a replay that waits."""

    def by_torch(work):
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            result = work()
        return result, graph.replay

    def by_cupy(work):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
            try:
                result = work()
            finally:
                graph = stream.end_capture()
        return result, lambda: (graph.launch(), stream)

    return by_torch if request.param == "torch" else by_cupy


def test_a_graph_keeps_the_memory_of_calls_without_out(torch, cupy, record):
    data = torch.zeros(LENGTH, device="cuda")
    cupy.get_default_memory_pool().free_all_blocks()
    addresses = []

    def work():
        inner = kernels.pad(data, [1, 1])
        addresses.append(inner.data.ptr)
        return kernels.pad(inner, [1, 1]), kernels.hann_window(4)

    (result, window), replay = record(work)
    cupy.get_default_memory_pool().free_all_blocks()
    bystanders = [cupy.full(LENGTH + 2, -1, np.float32) for _ in range(4)]
    assert addresses[0] not in [array.data.ptr for array in bystanders]
    for value in ROUNDS:
        data.fill_(value)
        replay()
        np.testing.assert_array_equal(settled(torch, result), padded(value, 2))
    assert window.tolist() == pytest.approx([0, 0.5, 1, 0.5])
    assert all((array == -1).all() for array in bystanders)


def test_a_graph_that_has_gone_gives_its_memory_back(torch, cupy, record):
    pool, large = cupy.get_default_memory_pool(), 1 << 26
    before = pool.used_bytes()
    for _ in range(6):
        _, replay = record(lambda: kernels.constant_of_shape([large], True).shape)
        assert pool.used_bytes() >= large
        del replay
        gc.collect()
        torch.cuda.synchronize()
        time.sleep(0.02)  # The driver tells of it from a thread of its own.
    assert pool.used_bytes() - before <= 2 * large


def test_a_refusal_leaves_the_capture_whole(torch, cupy, record):
    data = torch.ones(LENGTH, device="cuda")
    on_device = [(data, torch.tensor([1, 1], device="cuda")), (cupy.ones(3), cupy.asarray([1, 1]))]

    def work():
        for arguments in on_device:
            with pytest.raises(CaptureError, match="pads cannot be read from the device"):
                kernels.pad(*arguments)
        return kernels.pad(data, [1, 1])

    result, replay = record(work)
    replay()
    np.testing.assert_array_equal(settled(torch, result), padded(1))


class Foreign:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("maker", ["jax", "torch", "cupy"])
def test_dlpack_arrays_are_handed_over_during_capture(request, torch, cupy, record, maker):
    if maker == "jax":
        data = request.getfixturevalue("jnp").full(LENGTH, 5.0)
    else:
        plain = cupy.full(LENGTH, 5, np.float32)
        data = Foreign(plain if maker == "cupy" else torch.from_dlpack(plain))
    torch.cuda.synchronize()
    result, replay = record(lambda: kernels.pad(data, [1, 1]))
    replay()
    np.testing.assert_array_equal(settled(torch, result), padded(5))


def test_a_processs_first_call_may_be_captured():
    pytest.importorskip("torch")
    script = """
import torch, kernelproof.torch
from kernelproof import kernels
data, graph = torch.zeros(2, device="cuda"), torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    result = kernels.pad(torch.ops.kernelproof.pad(data, [1, 0], 7), [0, 1], mode="wrap")
data.fill_(3)
graph.replay()
print(result.tolist())
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[7.0, 3.0, 3.0, 7.0]"
    )
