"""What the front does with strides and scratch memory. The conformance suite judges the values."""

from dataclasses import replace

import numpy as np
import pytest
from onnx import helper

from kernelproof import kernels
from kernelproof.kernels import InvalidInput, Tuning, Unsupported, calls

SAMPLE = helper.make_node("GridSample", ["X", "grid"], ["Y"])


def view(memory, first, shape, strides=None):
    """Of float32 elements."""
    return replace(memory, pointer=memory.pointer + 4 * first, shape=shape, strides=strides)


@pytest.fixture
def memory(device):
    return device.upload(np.arange(16, dtype=np.float32))


def test_views_of_one_shape_do_not_share_a_plan(device, memory):
    for first, strides, expected in [
        (0, None, [0, 1, 2]),
        (0, (2,), [0, 2, 4]),
        (9, (-3,), [9, 6, 3]),
        (5, (0,), [5, 5, 5]),
    ]:
        result = kernels.pad(view(memory, first, (3,), strides), [1, 0], -1)
        assert device.download(result).tolist() == [-1, *expected]


@pytest.mark.parametrize(("first", "stride"), [(4, 3), (10, -3)])
def test_overlap_goes_by_all_that_a_view_spans(memory, first, stride):
    data = view(memory, first, (3,), (stride,))  # Elements 4 to 10.
    for clear in (1, 11):
        kernels.pad(data, [0, 0], out=view(memory, clear, (3,)))
    for touching in (2, 10):
        with pytest.raises(InvalidInput, match="out must not overlap data"):
            kernels.pad(data, [0, 0], out=view(memory, touching, (3,)))


def test_other_strided_arguments_are_refused(device, memory):
    with pytest.raises(Unsupported, match="out must be contiguous or channels-last"):
        kernels.pad(view(memory, 0, (2,)), [0, 0], out=view(memory, 4, (2,), (2,)))
    with pytest.raises(Unsupported, match="values must be contiguous"):
        kernels.one_hot(view(memory, 0, (2,)), 2, view(memory, 4, (2,), (2,)))
    with pytest.raises(Unsupported, match="pads must be contiguous"):
        kernels.pad(memory, replace(device.upload(np.zeros(4, np.int64)), shape=(2,), strides=(2,)))


class Sampling:
    """A small call, forced onto a path that takes scratch memory."""

    def __init__(self, device):
        random = np.random.default_rng(0)
        self.device = device
        arrays = (random.uniform(-1, 1, shape).astype(np.float32) for shape in ((1, 8, 5, 6), (1, 7, 9, 2)))
        self.inputs = list(map(device.upload, arrays))
        self.expected = device.download(kernels.grid_sample(*self.inputs))
        self.out = device.empty(self.expected.shape, self.inputs[0].dtype)
        forced = (kernels.create(SAMPLE, 22, device=device, tuning=Tuning(path=n)) for n in range(1, 20))
        self.kernel = next(kernel for kernel in forced if kernel.workspace_bytes(self.inputs, self.out))
        self.nbytes = self.kernel.workspace_bytes(self.inputs, self.out)

    def check(self, result):
        np.testing.assert_allclose(self.device.download(result), self.expected, atol=1e-6)


@pytest.fixture
def sampling(device):
    return Sampling(device)


@pytest.mark.parametrize(("spare", "is_used"), [(0, True), (64, True), (-1, False)])
def test_a_workspace_is_used_if_it_is_large_enough(device, sampling, monkeypatch, spare, is_used):
    workspace = device.upload(np.full(sampling.nbytes + spare, 0xEE, np.uint8))
    monkeypatch.setattr(device, "allocate", lambda nbytes: pytest.fail(f"allocated {nbytes} bytes"))
    sampling.check(sampling.kernel.execute(sampling.inputs, sampling.out, workspace))
    written = device.download(workspace) != 0xEE
    assert (written.any(), written[sampling.nbytes :].any()) == (is_used, False)
    sampling.check(sampling.kernel.execute(sampling.inputs, sampling.out))


def test_a_bad_workspace_is_named(device, sampling):
    good = device.allocate(sampling.nbytes + 16)
    sampling.kernel.execute(sampling.inputs, sampling.out, good)
    for workspace, error, words in [
        (replace(good, pointer=good.pointer + 4), Unsupported, "be aligned to 16 bytes"),
        (replace(good, pointer=sampling.inputs[0].pointer), InvalidInput, "not overlap X"),
        (replace(sampling.out), InvalidInput, "not overlap out"),
        (replace(good, shape=(8,), strides=(2,)), Unsupported, "be contiguous"),
        (np.empty(sampling.nbytes, np.uint8), InvalidInput, "be an array on the device"),
    ]:
        with pytest.raises(error, match=f"GridSample: workspace must {words}"):
            sampling.kernel.execute(sampling.inputs, sampling.out, workspace)


def test_a_call_does_without_scratch_memory_that_does_not_fit(device, sampling, monkeypatch):
    asked = []

    def refuse(nbytes):
        asked.append(nbytes)
        raise MemoryError

    monkeypatch.setattr(device, "lend_scratch", refuse)
    sampling.check(sampling.kernel.execute(sampling.inputs))
    assert asked == [sampling.nbytes]


def test_a_graph_keeps_the_scratch_memory_that_its_call_allocated(device, sampling):
    with device.new_stream():
        with device.capture() as graph:
            result = sampling.kernel.execute(sampling.inputs)
        bystanders = [device.upload(np.zeros(sampling.nbytes, np.uint8)) for _ in range(4)]
        graph.replay()
        sampling.check(result)
        assert not any(device.download(one).any() for one in bystanders)


def test_the_function_takes_a_workspace_and_tells_its_size(device, sampling, monkeypatch):
    assert kernels.grid_sample_workspace_bytes(*sampling.inputs) == 0
    monkeypatch.setattr(calls, "_known", calls._Known())
    monkeypatch.setattr(calls, "create", lambda *args, **kwargs: sampling.kernel)
    assert kernels.grid_sample_workspace_bytes(*sampling.inputs, out=sampling.out) == sampling.nbytes
    workspace = device.upload(np.full(sampling.nbytes, 0xEE, np.uint8))
    sampling.check(kernels.grid_sample(*sampling.inputs, out=sampling.out, workspace=workspace))
    assert (device.download(workspace) != 0xEE).any()


def test_a_tensor_needs_a_stride_for_each_axis():
    with pytest.raises(ValueError, match="a stride for each axis"):
        kernels.Tensor(kernels.open_device("host"), 0, (2, 3), 1, strides=(1,))
