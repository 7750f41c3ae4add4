import threading
from contextlib import contextmanager

import numpy as np
import pytest
from host_launching import launch, program_of

from kernelproof.devices import Program
from kernelproof.devices.host import HostDevice, Parameter
from kernelproof.kernels import CannotRunOnHost, CaptureError, CompileError, DeviceUnavailable

ADD = Program(
    "add.cu",
    "template <class T, int N> __global__ void __launch_bounds__(64) add(T* out, T amount) {"
    "*out += N * amount; }",
    ("add<int, 1>", "add<float, 4>"),
)
ONE = (1, 1, 1)


@pytest.fixture
def host():
    return HostDevice()


def add(device, tensor, amount, grid=ONE, block=ONE, shared=0):
    function = device.function(ADD, "add<int, 1>")
    device.launch(function, grid, block, (np.uint64(tensor.pointer), np.int32(amount)), shared)


def test_name_expressions_and_their_parameters(host):
    assert launch(host, ADD, "add<float, 4>", np.ones(1, np.float32), np.float32(2)) == 9
    assert host.function(ADD, "add<float, 4>").parameters == (Parameter(8, "p"), Parameter(4, "f"))


@pytest.mark.parametrize("rest", [(), (np.int64(1),), (np.int32(1), np.int32(1)), (1,)])
def test_wrong_arguments_name_the_entry(host, rest):
    with pytest.raises(TypeError, match=r"add<int, 1> of add\.cu"):
        launch(host, ADD, "add<int, 1>", np.zeros(1, np.int32), *rest)


@pytest.mark.parametrize(
    "shape",
    [
        {"grid": (0, 1, 1)},
        {"grid": (2**31, 1, 1)},
        {"grid": (1, 65536, 1)},
        {"block": (33, 32, 1)},
        {"block": (1, 1, 65)},
        {"shared": 227 * 1024 + 1},
    ],
)
def test_launch_limits(host, shape):
    with pytest.raises(RuntimeError, match="cannot launch add"):
        add(host, host.upload(np.zeros(1, np.int32)), 1, **shape)


def test_capture_records_by_value_and_replays(host):
    total, seen = host.upload(np.zeros(1, np.int32)), []
    host.on_launch = seen.append
    with host.new_stream():
        with host.capture() as graph:
            add(host, total, 5)
            for copy in (lambda: host.download(total), lambda: host.upload(np.zeros(1))):
                with pytest.raises(CaptureError):
                    copy()
            add(host, total, 2)
        assert host.download(total) == 0
        graph.replay()
        graph.replay()
    assert host.download(total) == 14
    assert seen == ["add<int, 1>"] * 2


def test_synchronising_invalidates_a_capture(host):
    with host.new_stream():
        with (
            pytest.raises(RuntimeError, match="invalidated"),
            host.capture() as graph,
            pytest.raises(RuntimeError, match="synchronise"),
        ):
            host.synchronize()
        assert not host.is_capturing()
        with pytest.raises(CaptureError):
            graph.replay()


def test_other_streams_and_threads_are_not_captured(host):
    total = host.upload(np.zeros(1, np.int32))
    with pytest.raises(CaptureError, match="new_stream"), host.capture():
        pass
    with host.new_stream(), host.capture():
        with host.new_stream():
            add(host, total, 1)
        thread = threading.Thread(target=add, args=(host, total, 10))
        thread.start()
        thread.join()
    assert host.download(total) == 11


def test_allocation(host):
    assert all(host.allocate(size).pointer % 256 == 0 for size in (0, 1, 1000, 3 << 20))
    for size in (4 << 40, 1 << 70):
        with pytest.raises(MemoryError, match=f"{size:,} bytes"):
            host.allocate(size)
    freed = host.upload(np.zeros(16, np.uint8)).pointer
    assert host.read(freed, 16).all()


def test_builds_are_cached_by_content_headers_included(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELPROOF_CACHE", str(tmp_path / "cache"))
    text = '\ufeff#include "n.cuh"\r\nextern "C" __global__ void get(int* out) { *out = n(); }'
    builds = []

    @contextmanager
    def building():
        builds.append(None)
        yield

    def run(value):
        (tmp_path / "n.cuh").write_text(f"__device__ int n() {{ __shared__ int x; return x = {value}; }}")
        host = HostDevice()
        host.while_building = building
        builds.clear()
        return launch(host, Program("get.cu", text, ("get",), tmp_path), "get", np.zeros(1, np.int32))[
            0
        ], len(builds)

    assert [run(1), run(1), run(2)] == [(1, 2), (1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("top", "body", "reason"),
    [
        ("", 'asm volatile("mov.u32 %0, %laneid;" : "=r"(*out));', "inline PTX"),
        ("", "cudaTextureObject_t texture;", "textures"),
        ("#include <cub/block/block_reduce.cuh>", "cub::BlockReduce<int, 32> sum;", "cub"),
    ],
)
def test_what_the_host_lacks_is_not_a_compile_error(host, top, body, reason):
    program = program_of(f'{top} /* */\nextern "C" __global__ void k(int* out) {{ {body} }}')
    with pytest.raises(CannotRunOnHost, match=rf"test\.cu:2 uses .*{reason}"):
        host.function(program, "k")


def test_ptx_in_comments_and_unused_branches_is_harmless(host):
    text = """#include <cuda_runtime.h>
    #include <stdint.h>
    extern "C" __global__ void k(int32_t* out) {  // No asm, no __shared__ here;
    #if __CUDA_ARCH__ >= 800
        asm("trap;");
    #endif
        *out = sizeof "asm";
    }"""
    assert launch(host, program_of(text), "k", np.zeros(1, np.int32)) == 4


@pytest.mark.parametrize(
    ("body", "entry", "message"),
    [
        ("\n__syncthread();", "k", r"test\.cu:2:.*__syncthread"),
        ("", "absent", r"test\.cu, entry point absent"),
    ],
)
def test_compile_errors_name_the_place(host, body, entry, message):
    with pytest.raises(CompileError, match=message):
        host.function(Program("test.cu", f"__global__ void k() {{ {body} }}", (entry,)), entry)


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_a_missing_compiler_says_what_to_do(monkeypatch, compiler):
    monkeypatch.setenv("CXX", compiler)
    with pytest.raises(DeviceUnavailable, match=rf"{compiler}.*install g\+\+"):
        HostDevice()
