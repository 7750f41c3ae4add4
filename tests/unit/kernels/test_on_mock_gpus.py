"""The rules for streams, capture and several GPUs. `test_streams_on_gpu.py` tries them on a real one."""

import itertools
import sys

import numpy as np
import pytest
from mock_gpus import MockGpus, TorchTensor
from onnx import helper

from kernelproof import backend, kernels
from kernelproof.devices import Program
from kernelproof.devices.plan import OUTPUT, BoundPlan, KernelLaunch, LaunchPlan, TensorSpec
from kernelproof.kernels import CaptureError, DeviceUnavailable, InvalidInput, open_device

CUPYS, TORCHS = 0xC0, 0x70
STREAMS = list(itertools.product((0, CUPYS), (0, TORCHS)))
PAD = helper.make_node("Pad", ["data", "pads"], ["out"])


@pytest.fixture
def gpus(monkeypatch):
    gpus = MockGpus(monkeypatch)
    yield gpus
    gpus.finished.set()


class Foreign:
    length = 3

    def __dlpack_device__(self):
        return 2, 0


def array_of(gpus, library, length):
    if library == "tensor":
        return open_device("cuda").empty((length,), 1)
    return library and {"cupy": gpus.array, "torch": TorchTensor}[library](length)


@pytest.mark.parametrize(("cupys", "torchs"), STREAMS)
@pytest.mark.parametrize("source", ["cupy", "torch", "tensor", None])
@pytest.mark.parametrize("target", ["cupy", "torch", None])
def test_a_call_is_in_order_with_each_library_that_takes_part(gpus, cupys, torchs, source, target):
    gpus.choose_streams(cupys, torchs)
    data, out = array_of(gpus, source, 3), array_of(gpus, target, 5)
    taking_part = {cupys} if cupys or source in ("cupy", "tensor") or target != "torch" else set()
    taking_part |= {torchs} if torchs or "torch" in (source, target) else set()
    for _ in ("cold", "warm"):
        before = {stream: gpus.work(stream) for stream in (0, CUPYS, TORCHS)}
        kernels.pad(data, [1, 1], out=out) if source else kernels.hann_window(5, out=out)
        launch = gpus.launches.pop()
        assert launch.stream == (torchs or cupys)
        assert {stream for stream, work in before.items() if work in launch.after} == taking_part
        assert {stream for stream in before if launch in gpus.work(stream).after} == taking_part
        assert gpus.cupy_streams[0].ptr == cupys


def test_a_warm_launch_has_this_calls_addresses_and_stream(gpus):
    first, second = ((gpus.array(3), gpus.array(5)) for _ in range(2))
    for (data, out), stream in ((first, 0), (first, CUPYS), (second, CUPYS), (second, CUPYS), (first, 0)):
        gpus.choose_streams(stream, 0)
        kernels.pad(data, [1, 1], out=out)
        assert (gpus.launches[-1].first_argument, gpus.launches[-1].stream) == (out.data.ptr, stream)


def test_torch_is_not_asked_before_it_has_started_cuda(gpus, monkeypatch):
    monkeypatch.setattr(sys.modules["torch.cuda"], "is_initialized", lambda: False)
    gpus.choose_streams(0, TORCHS)
    kernels.hann_window(5)
    monkeypatch.setattr(sys.modules["torch.cuda"], "is_initialized", lambda: True)
    kernels.hann_window(5)
    assert [launch.stream for launch in gpus.launches] == [0, TORCHS]


@pytest.mark.parametrize(("cupys", "torchs"), STREAMS)
def test_dlpack_hands_over_to_the_launchs_stream_and_outlasts_the_launch(gpus, cupys, torchs):
    gpus.choose_streams(cupys, torchs)
    kernels.pad(Foreign(), [1, 1], out=TorchTensor(5))
    assert gpus.handed_over == [gpus.launches[0].stream]
    assert len(gpus.memory) == 1
    gpus.finished.set()
    open_device("cuda")._waiter.shutdown()
    assert not gpus.memory


CAPTURES = [(0, TORCHS, TORCHS), (CUPYS, TORCHS, TORCHS), (CUPYS, TORCHS, CUPYS), (CUPYS, 0, CUPYS)]


@pytest.mark.parametrize(("cupys", "torchs", "captured"), CAPTURES)
def test_a_first_call_without_out_is_captured_and_its_graph_keeps_the_memory(gpus, cupys, torchs, captured):
    gpus.choose_streams(cupys, torchs)
    with gpus.capturing(captured) as graph:
        kernels.pad(kernels.pad(TorchTensor(3), [1, 1]), [1, 1])
        kernels.pad(Foreign(), [1, 1])
        with pytest.raises(CaptureError, match="pads cannot be read"):
            kernels.pad(gpus.array(3), open_device("cuda").empty((2,), 7))
    assert [launch.capture for launch in gpus.launches] == [graph] * 3
    kept = set(gpus.memory)
    assert len(kept) == 5

    with gpus.capturing(captured):
        kernels.hann_window(5)
        assert kept <= set(gpus.memory)
        graph.destroy()
        kernels.hann_window(5)
        assert not kept & set(gpus.memory)


def test_each_gpu_has_its_own_limits_and_builds(gpus):
    first, second = open_device("cuda"), open_device("cuda:1")
    assert first is open_device("cuda:0")
    assert [(one.multiprocessors, one.max_shared_bytes) for one in (first, second)] == [
        (132, 232448),
        (40, 65536),
    ]
    kernel = kernels.create(PAD, 22)
    for gpu in (1, 0, 1):
        assert kernels.pad(gpus.array(3, gpu), [1, 1]).data.device_id == gpu
        assert kernels.pad(TorchTensor(3, gpu), [1, 1]).data.device_id == gpu
        tensor = kernel.execute([open_device(f"cuda:{gpu}").empty((3,), 1), [1, 1]])
        assert tensor.device.index == tensor.owner.device_id == gpu
        assert {(launch.gpu, launch.architecture) for launch in gpus.launches[-3:]} == {(gpu, (90, 75)[gpu])}
        assert gpus.gpu == 0


def test_a_call_without_arrays_follows_the_current_gpu_unless_one_is_named(gpus):
    kernel = kernels.create(helper.make_node("HannWindow", ["size"], ["out"]), 22)
    for gpus.gpu in (0, 1, 0, 1):
        assert kernels.hann_window(5).data.device_id == kernel.execute([5]).device.index == gpus.gpu
        assert kernels.hann_window(5, device="cuda:1").data.device_id == 1
        assert [launch.gpu for launch in gpus.launches[-3:]] == [gpus.gpu, gpus.gpu, 1]


def test_arrays_of_another_gpu_are_refused(gpus):
    here, there = (open_device(f"cuda:{gpu}").empty((3,), 1) for gpu in (0, 1))
    pinned = kernels.create(PAD, 22, device="cuda:0")
    pinned.execute([here, [0, 0]])
    with pytest.raises(InvalidInput, match="data must be on GPU 0, where this call runs, not on GPU 1"):
        pinned.execute([there, [0, 0]])
    for data, out in ((here, there), (gpus.array(3), TorchTensor(3, 1)), (TorchTensor(3), gpus.array(3, 1))):
        with pytest.raises(InvalidInput, match="out must be on GPU 0"):
            kernels.pad(data, [0, 0], out=out)
    assert len(gpus.launches) == 1


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("CUDA:2", "NVRTC 12.8 cannot build for sm_121, so GPU 2 cannot be used"),
        ("CUDA:3", "there is no GPU 3"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_named(gpus, name, words):
    assert not backend.supports_device(name)
    with pytest.raises(DeviceUnavailable, match=words):
        backend.run_node(PAD, [np.ones(3, np.float32), np.array([0, 0])], name, opset_version=22)


def test_the_backend_runs_on_the_gpu_that_it_is_given(gpus):
    assert backend.supports_device("CUDA:1")
    assert not backend.supports_device("CUDA:one")
    backend.run_node(
        helper.make_node("Pad", ["x"], ["y"], pads=[1, 1]), [np.ones(3)], "CUDA:1", opset_version=2
    )
    assert [launch.gpu for launch in gpus.launches] == [1]


@pytest.mark.parametrize(
    ("gpu", "waits_itself", "early"), [(0, True, True), (0, False, False), (1, True, False)]
)
def test_a_launch_starts_early_only_where_the_kernel_and_the_gpu_allow(gpus, gpu, waits_itself, early):
    program = Program("empty.cu", "__global__ void empty(float*) {}", ("empty",))
    launch = KernelLaunch(program, "empty", (1, 1, 1), (1, 1, 1), (OUTPUT,), waits_itself=waits_itself)
    BoundPlan(LaunchPlan([TensorSpec((1,), 1)], [launch]), open_device(f"cuda:{gpu}"), 0).run([256])
    assert gpus.launches[0].starts_early == early


def test_a_missing_pytorch_gets_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "kernelproof.torch", raising=False)
    with pytest.raises(ImportError, match="needs PyTorch, which is not installed: pip install torch"):
        __import__("kernelproof.torch")


def test_a_destroyed_graph_lets_go_of_its_dlpack_arguments(gpus):
    gpus.choose_streams(CUPYS, 0)
    out, held = gpus.array(5), []
    for _ in range(3):
        with gpus.capturing(CUPYS) as graph:
            kernels.pad(Foreign(), [1, 1], out=out)
        graph.destroy()
        held.append(len(gpus.memory))
    assert held[0] == held[-1]
