"""As much of CuPy, PyTorch and the driver as the `cuda` device calls, over GPUs that compute nothing.

It keeps what a GPU would promise: which work is in order with which, and what ruins a capture.
"""

import ctypes
import itertools
import math
import sys
import threading
import weakref
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace as Space

import numpy as np

from kernelproof.devices import cuda, cuda_capture, cuda_launch, nvrtc, open_device
from kernelproof.kernels import calls

CARDS = [
    {"capability": "90", "MultiProcessorCount": 132, "MaxSharedMemoryPerBlockOptin": 232448},
    {"capability": "75", "MultiProcessorCount": 40, "MaxSharedMemoryPerBlockOptin": 65536},
    {"capability": "121", "MultiProcessorCount": 48, "MaxSharedMemoryPerBlockOptin": 101376},
]
_handles = itertools.count(1 << 40, 1 << 32)


@dataclass(eq=False)
class Work:
    gpu: int
    stream: int
    after: frozenset
    capture: object
    architecture: int = 0
    starts_early: bool = False
    first_argument: int = 0


@dataclass(eq=False)
class Capture:
    number: int = field(default_factory=lambda: next(_handles))
    destructors: list = field(default_factory=list)

    def destroy(self):
        for pointer, function in self.destructors:
            ctypes.CFUNCTYPE(None, ctypes.c_void_p)(function)(pointer)


class Memory:
    def __init__(self, gpu):
        self.ptr, self.device_id = next(_handles), gpu


class CupyArray:
    _c_contiguous = True

    def __init__(self, shape, dtype, data):
        self.shape, self.dtype, self.data = shape, np.dtype(dtype), data
        self.strides = tuple(self.dtype.itemsize * math.prod(shape[n + 1 :]) for n in range(len(shape)))


class TorchTensor:
    is_cuda, is_nested, layout, dtype = True, False, "torch.strided", "torch.float32"

    def __init__(self, length, gpu=0):
        pointer, self.shape = next(_handles), (length,)
        self.data_ptr, self.get_device, self.stride = lambda: pointer, lambda: gpu, lambda: (1,)
        self.is_conj = self.is_neg = lambda: False
        self.is_contiguous = lambda: True


class MockGpus:
    def __init__(self, monkeypatch):
        self.launches, self.handed_over = [], []
        self.gpu, self.torch_stream, self.cupy_streams = 0, 0, {}
        self.memory = weakref.WeakValueDictionary()
        self.finished = threading.Event()
        """What a wait for an event, in any thread, waits for."""
        self._done, self._captures, self._events = {}, {}, {}
        self._modes = threading.local()
        cupy = self._cupy()
        streams = Space(_cuda_getCurrentRawStream=lambda gpu: self.torch_stream)
        monkeypatch.setitem(sys.modules, "cupy", cupy)
        monkeypatch.setitem(sys.modules, "torch", Space(Tensor=TorchTensor, _C=streams))
        monkeypatch.setitem(sys.modules, "torch.cuda", Space(is_initialized=lambda: True))
        monkeypatch.setattr(cuda, "_cupy", lambda: cupy)
        monkeypatch.setattr(cuda, "_opened", {})
        monkeypatch.setattr(cuda, "compile_entry", _compile)
        monkeypatch.setattr(nvrtc, "_toolchain", lambda: Space(version="12.8", architectures=(75, 90, 120)))
        monkeypatch.setattr(cuda_capture, "_driver", self._driver)
        monkeypatch.setattr(cuda_launch, "_launch_kernel", lambda: self._launch)
        monkeypatch.setattr(calls, "_known", calls._Known())

    def array(self, length, gpu=0):
        return CupyArray((length,), np.float32, Memory(gpu))

    def work(self, stream):
        """Something that a library queues."""
        done = self._done.setdefault((self.gpu, stream), set())
        work = Work(self.gpu, stream, frozenset(done), self._captures.get(stream))
        done.add(work)
        return work

    def choose_streams(self, cupys, torchs):
        self.cupy_streams[self.gpu], self.torch_stream = self._stream(cupys), torchs

    @contextmanager
    def capturing(self, stream):
        capture = self._captures[stream] = Capture()
        yield capture
        del self._captures[stream]

    def _unsafe(self, what):
        assert not self._captures or getattr(self._modes, "mode", "") == "relaxed", f"{what} ruins a capture"

    def _stream(self, pointer):
        stream = Space(ptr=pointer, synchronize=lambda: self._synchronize(pointer))
        stream.use = lambda: self.cupy_streams.update({self.gpu: stream})
        return stream

    def _current_stream(self, gpu):
        return self.cupy_streams.get(gpu) or self._stream(0)

    def _synchronize(self, stream):
        assert stream not in self._captures, "a synchronisation ruins a capture"
        self._unsafe("a synchronisation")

    def _record(self, event, stream):
        self._events[event] = set(self._done.get((self.gpu, stream), ())), self._captures.get(stream)

    def _wait(self, stream, event):
        done, capture = self._events[event]
        assert capture is self._captures.get(stream), "a wait across the edge of a capture ruins it"
        self._done.setdefault((self.gpu, stream), set()).update(done)

    def _allocate(self, nbytes):
        self._unsafe("an allocation")
        memory = Memory(self.gpu)
        self.memory[memory.ptr] = memory
        return memory

    def _launch(self, reference, function, table, extra):
        configuration = reference._obj
        work = self.work(configuration.stream or 0)
        work.architecture, work.starts_early = function.value, bool(configuration.attribute_count)
        work.first_argument = ctypes.c_uint64.from_address(table._obj[0]).value
        self.launches.append(work)
        return 0

    def _load(self, path):
        self._unsafe("loading a module")
        sizes = {"max_dynamic_shared_size_bytes": 49152, "shared_size_bytes": 0}
        return Space(get_function=lambda name: Space(kernel=Space(ptr=int(path)), **sizes))

    def _from_dlpack(self, foreign):
        stream = self._current_stream(self.gpu).ptr
        assert stream not in self._captures, "a producer's event ruins a capture"
        self.handed_over.append(stream)
        return CupyArray((foreign.length,), np.float32, self._allocate(0))

    def _cupy(self):
        world = self

        class Gpu:
            def __init__(self, index):
                self.index, self.attributes, self.before = index, CARDS[index], []
                self.compute_capability = CARDS[index]["capability"]

            def __enter__(self):
                self.before.append(world.gpu)
                world.gpu = self.index

            def __exit__(self, *error):
                world.gpu = self.before.pop()

        def new_stream(non_blocking):
            return self._stream(next(_handles))

        new_stream.from_external = lambda foreign: self._stream(foreign.__cuda_stream__()[1])
        runtime = Space(
            getDevice=lambda: self.gpu,
            setDevice=lambda gpu: None,  # Only another thread calls it.
            getDeviceCount=lambda: len(CARDS),
            driverGetVersion=lambda: 12080,
            streamIsCapturing=lambda stream: stream in self._captures,
            streamSynchronize=self._synchronize,
            eventRecord=self._record,
            streamWaitEvent=self._wait,
            memcpyAsync=lambda *arguments: None,
            memcpyHostToDevice=1,
            memcpyDeviceToHost=2,
            CUDARuntimeError=OSError,
        )
        below = Space(
            runtime=runtime,
            Device=Gpu,
            Stream=new_stream,
            Event=lambda **flags: Space(ptr=next(_handles), synchronize=self.finished.wait),
            get_current_stream=self._current_stream,
            alloc=self._allocate,
        )
        return _Module(
            cuda=below,
            ndarray=CupyArray,
            RawModule=self._load,
            from_dlpack=self._from_dlpack,
            get_default_memory_pool=lambda: Space(malloc=self._allocate),
        )

    def _driver(self):
        def exchange(mode):
            before, self._modes.mode = getattr(self._modes, "mode", "global"), mode
            return 0, before

        return Space(
            CUstreamCaptureMode=Space(CU_STREAM_CAPTURE_MODE_RELAXED="relaxed"),
            CUuserObject_flags=Space(CU_USER_OBJECT_NO_DESTRUCTOR_SYNC=1),
            CUuserObjectRetain_flags=Space(CU_GRAPH_USER_OBJECT_MOVE=1),
            CUhostFn=int,
            cuThreadExchangeStreamCaptureMode=exchange,
            cuStreamGetCaptureInfo=lambda stream: (
                0,
                1,
                self._captures[stream].number,
                self._captures[stream],
            ),
            cuUserObjectCreate=lambda pointer, function, count, flags: (0, (pointer, function)),
            cuGraphRetainUserObject=lambda graph, held, count, flags: (graph.destructors.append(held),),
        )


class _Module(Space):
    __hash__, __eq__ = object.__hash__, object.__eq__


def _compile(program, entry, architecture):
    """The architecture goes by way of the path into the function's handle, for a launch to show."""
    parameters = open_device("host").function(program, entry).parameters
    return Space(path=architecture, lowered_name=entry, parameters=parameters)
